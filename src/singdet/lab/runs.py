"""All the trials of one recipe: their identity, and training them side by side."""

import shutil
import sys
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path
from typing import Any

from singdet import progress
from singdet.lab import duplicates, layout, provenance, tracking
from singdet.lab.config import Config
from singdet.lab.corpus import Corpus
from singdet.lab.jobs import Pool, gather
from singdet.lab.methods import Network
from singdet.lab.recipe import Recipe
from singdet.lab.records import Run, Trial, trials_in

TRAINER = "singdet.lab.training.trial"
WARMER, MOST_SHARES = "singdet.lab.training.passages:warm", 64


def describe(config: Config, recipe: Recipe, kind: Any, *identity: Any) -> Run:
    """The record of a run. Its key covers the recipe, the data, the code and any further `identity`."""
    network = recipe.network
    corpora = {name: Corpus(layout.CORPORA / name) for name in config.corpus_folders()}
    learned = [corpora[name] for name in (recipe.corpus, *network.train_on)]
    duplicates.refuse_leaks(learned[1:], list(corpora.values()))
    modules = [
        TRAINER,
        "singdet.lab.stages.train",
        network.trainer,
        type(network).__module__,
    ]
    libraries = ["keras", "tensorflow"] if isinstance(network, Network) else ["scikit-learn", "hmmlearn"]
    planes = [provenance.features_hash(extract) for extract in recipe.feature_sets().values()]
    settings = recipe.model_dump(mode="json")
    data = [(corpus.name, corpus.hash) for corpus in (learned if recipe.blind else corpora.values())]
    return Run(
        name=recipe.name,
        kind=kind,
        key=provenance.digest(settings, data, provenance.code_hash(modules, libraries), planes, identity),
        settings=settings,
        trials=recipe.train.trials,
        epochs=recipe.train.epochs,
        protocol=recipe.train.protocol,
        train_data="+".join(corpus.name for corpus in learned),
        data_hash=provenance.digest([corpus.hash for corpus in learned]),
        synthetic=learned[0].synthetic,
        commit=provenance.commit(),
    )


def begin(run: Run) -> Path:
    """The run's working folder. A resumed run keeps its first record, and so its commit."""
    if not (run.work_folder / Run.file).exists():
        run.save(run.work_folder)
    return run.work_folder


def submit(pool: Pool, config: Config, recipe: Recipe, number: int, folder: Path) -> Future[Any]:
    if not (folder / str(number) / Trial.file).exists():
        Trial(number=number, seed=recipe.seed(number)).save(folder / str(number))
    job = {"recipe": recipe.model_dump(mode="json"), "corpora": config.corpus_folders()}
    return pool.submit(f"{TRAINER}:run", **job, folder=str(folder / str(number)))


def warm(config: Config, recipe: Recipe) -> None:
    """Compute songwise features on every core, before the trials each take one."""
    if not recipe.songwise:
        return
    job = {"recipe": recipe.model_dump(mode="json"), "corpora": config.corpus_folders()}
    with Pool(MOST_SHARES, limit=config.compute.jobs, scheduler=config.compute.scheduler) as pool:
        print(f"{recipe.name}: computing features that are not yet cached", file=sys.stderr)
        shares = range(pool.slots)
        gather([pool.submit(WARMER, **job, first=n, step=len(shares)) for n in shares])


def train(
    config: Config,
    recipe: Recipe,
    *,
    members: list[str] | None = None,
    identity: Any = None,
    into: Path = layout.MODELS,
    prepare: Callable[[Path], None] | None = None,
) -> None:
    """Train what is left of every trial. `members` are runs that it starts, or learns, from.

    `prepare` is called with the working folder before any training.
    """
    layout.prune(layout.MODELS, config.run_names())
    parents = [layout.MODELS / member for member in members or []]
    kind = "holdout" if recipe.holdout else "model"
    run = describe(config, recipe, kind, [Run.load(parent).key for parent in parents], identity)
    if (into / run.name / Run.file).exists() and Run.load(into / run.name).key == run.key:
        return
    folder, numbers = begin(run), recipe.trial_numbers()
    for parent in parents:
        for trial in trials_in(parent):
            if trial.status != "ok":
                reason = f"its member {parent.name} diverged"
                Trial(
                    number=trial.number, seed=recipe.seed(trial.number), status="diverged", reason=reason
                ).save(folder / str(trial.number))
    if prepare:
        prepare(folder)
    warm(config, recipe)
    on_gpu = isinstance(recipe.network, Network)
    pool = Pool(len(numbers), limit=config.compute.jobs, scheduler=config.compute.scheduler, on_gpu=on_gpu)
    with pool, progress.meter(run.name, len(numbers) * run.epochs, "epochs") as update:
        futures = [submit(pool, config, recipe, number, folder) for number in numbers]
        with tracking.following(folder) as publish:

            def tick() -> None:
                update(
                    sum(len(t.history) if t.status == "running" else run.epochs for t in trials_in(folder))
                )
                publish()

            gather(futures, tick)
    shutil.rmtree(into / run.name, ignore_errors=True)
    shutil.copytree(folder, into / run.name, ignore=shutil.ignore_patterns("*.lock", ".*", Run.file))
    Run.load(folder).save(into / run.name)  # last, because it marks the copy as whole
    for trial in trials_in(folder):
        outcome = f"diverged: {trial.reason}"
        if trial.status == "ok":
            valid, test = trial.scores["valid_accuracy"], trial.scores["accuracy"]
            outcome = f"epoch {trial.chosen_epoch}, valid {valid:.1%}, test {test:.1%}"
        print(
            f"{run.name} trial {trial.number}{' (synthetic data)' * run.synthetic}: {outcome}",
            file=sys.stderr,
        )
