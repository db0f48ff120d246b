"""Training all the trials of a run side by side, and predicting with them."""

import shutil
import sys
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from importlib import metadata
from pathlib import Path
from typing import Any

from singdet import progress
from singdet.features import FeatureSet
from singdet.files import write_document
from singdet.fingerprints import digest
from singdet.lab import layout, provenance, tracking
from singdet.lab.corpora import cache
from singdet.lab.corpora.corpus import Corpus, Song
from singdet.lab.evaluation import predicting
from singdet.lab.jobs import Pool, gather
from singdet.lab.methods import Network
from singdet.lab.parts.combiners import Ensemble
from singdet.lab.project import version
from singdet.lab.project.config import Config
from singdet.lab.project.sections import Baseline
from singdet.lab.runs import baselines, keys
from singdet.lab.training import distillation, passages
from singdet.lab.training import trial as trainer
from singdet.lab.training.recipe import Recipe
from singdet.lab.training.records import Run, Trial, trials_in

MOST_SHARES = 64


def pool(config: Config, n_jobs: int, *, on_gpu: bool = False) -> Pool:
    return Pool(n_jobs, limit=config.compute.jobs, scheduler=config.compute.scheduler, on_gpu=on_gpu)


def in_shares(config: Config, job: Callable[[int, int], Any]) -> list[Any]:
    """Call `job(first, step)` on every core."""
    with pool(config, MOST_SHARES) as workers:
        return gather([workers.submit(job, first, workers.slots) for first in range(workers.slots)])


def record(config: Config, name: str, **particulars: Any) -> Run:
    """What every kind of run records, with the `particulars` of this one."""
    planned = config.runs[name]
    corpus = Corpus(layout.CORPORA / planned.corpus)
    common = {
        "name": name,
        "trials": config.train.trials,
        "protocol": config.train.protocol,
        "main_data": corpus.name,
        "synthetic": corpus.synthetic,
        "commit": "",
        "singdet": version.INSTALLED,
        "definition": keys.definition(config, name),
        "members": planned.members,
        "teacher": planned.teacher,
        "search": planned.search,
    }
    return Run.model_validate(common | particulars)


def describe(config: Config, recipe: Recipe, kind: str, *identity: Any) -> Run:
    """The record of a trained run. Unlike a stage's key, its key also tells libraries' versions apart."""
    libraries = (
        ["keras", "tensorflow"] if isinstance(recipe.network, Network) else ["scikit-learn", "hmmlearn"]
    )
    key = keys.key(config, recipe, keys.parent_keys(config, recipe.name))
    learned = keys.learned(recipe)
    return record(
        config,
        recipe.name,
        kind=kind,
        key=digest(recipe.name, key, [metadata.version(library) for library in libraries], identity),
        settings=recipe.model_dump(mode="json"),
        trials=recipe.train.trials,
        epochs=recipe.train.epochs,
        protocol=recipe.train.protocol,
        train_data="+".join(name for name, _ in learned),
        data_hash=digest(learned),
        curve_task=recipe.task,
        test_hash="" if recipe.for_search else Corpus(layout.CORPORA / recipe.corpus).hash_of("test"),
    )


def save(run: Run, folder: Path) -> None:
    """With the commit, and whatever that lacks."""
    revision = provenance.revision()
    revision.save_changes(folder)
    run.model_copy(update={"commit": revision.commit}).save(folder)


def begin(run: Run) -> Path:
    """The run's working folder. A resumed run keeps its first record, and so its commit."""
    if not (run.work_folder / Run.file).exists():
        save(run, run.work_folder)
    return run.work_folder


def submit(
    workers: Pool, recipe: Recipe, number: int, folder: Path, members: dict[str, Path] | None = None
) -> Future[None]:
    if not (folder / str(number) / Trial.file).exists():
        Trial(number=number, seed=recipe.seed(number)).save(folder / str(number))
    return workers.submit(trainer.train, recipe, folder / str(number), members or {})


def cache_clips(config: Config, extract: FeatureSet, songs: list[Song]) -> None:
    """Compute on every core what the cache lacks."""
    held = cache.FeatureCache(extract)
    if not (lacking := [song for song in songs if held.lacks_clips(song)]):
        return
    extract.fetch()
    with pool(config, len(lacking)) as workers, progress.meter("features", len(lacking), "songs") as update:
        shares = [lacking[first :: workers.slots] for first in range(workers.slots)]
        futures = [workers.submit(cache.store_clips, extract, share) for share in shares]
        gather(futures, lambda: update(sum(not held.lacks_clips(song) for song in lacking)))


def cache_features(config: Config, recipe: Recipe) -> None:
    """Compute a recipe's features on every core, before the trials each take one."""
    corpus = Corpus(layout.CORPORA / recipe.corpus)
    for extract in recipe.feature_sets().values():
        extract.fetch()
        if not recipe.songwise:
            cache_clips(config, extract, corpus.songs_in("train", "valid"))
    if recipe.songwise:
        print(f"{recipe.name}: computing features that are not yet cached", file=sys.stderr)
        in_shares(config, partial(passages.cache_share, recipe))


def train(config: Config, recipe: Recipe) -> None:
    """Train what is left of every trial."""
    planned = config.runs[recipe.name]
    run = describe(config, recipe, "holdout" if recipe.holdout else "model")
    folder, numbers = begin(run), recipe.trial_numbers()
    parents = {member.name: member.folder for name in planned.parents for member in config.networks_of(name)}
    for name, parent in parents.items():
        for trial in (trial for trial in trials_in(parent) if trial.status != "ok"):
            reason = f"its {'teacher' if recipe.teacher else 'member'} {name} diverged"
            failed = Trial(
                number=trial.number, seed=recipe.seed(trial.number), status="diverged", reason=reason
            )
            failed.save(folder / str(trial.number))
    if recipe.teacher:
        _run_teacher(config, recipe, list(parents.values()), folder)
    cache_features(config, recipe)
    workers = pool(config, len(numbers), on_gpu=isinstance(recipe.network, Network))
    with workers, progress.meter(run.name, len(numbers) * run.epochs, "epochs") as update:
        futures = [submit(workers, recipe, number, folder, parents) for number in numbers]
        with tracking.following(folder) as publish:

            def tick() -> None:
                update(
                    sum(len(t.history) if t.status == "running" else run.epochs for t in trials_in(folder))
                )
                publish()

            gather(futures, tick)
    shutil.rmtree(planned.folder, ignore_errors=True)
    shutil.copytree(folder, planned.folder, ignore=shutil.ignore_patterns("*.lock", ".*"))
    if planned.group == "students":
        write_document(layout.TEACHERS / f"{run.name}.json", {"key": run.key})
    for trial in trials_in(folder):
        outcome = f"diverged: {trial.reason}"
        if trial.status == "ok":
            outcome = (
                f"epoch {trial.chosen_epoch}, {trial.scores['valid_accuracy']:.1%} of valid {recipe.task}s"
            )
        print(
            f"{run.name} trial {trial.number}{' (synthetic data)' * run.synthetic}: {outcome}",
            file=sys.stderr,
        )


def register_baseline(config: Config, name: str, baseline: Baseline) -> None:
    """It has a record and one trial, like a run that trains."""
    main, folder = Corpus(layout.CORPORA / layout.MAIN), config.runs[name].folder
    data_hash = main.hash_of("train")
    run = record(
        config,
        name,
        kind="baseline",
        key=digest(name, keys.definition(config, name), data_hash),
        settings=baseline.model_dump(mode="json"),
        trials=1,
        epochs=0,
        train_data=baselines.train_data(baseline, main),
        data_hash=data_hash,
    )
    save(run, folder)
    Trial(number=0, seed=0, status="ok").save(folder / "0")


def predict(config: Config, name: str) -> None:
    """Run each converged trial on every corpus."""
    planned, folders = config.runs[name], config.corpus_folders()
    corpora, run = [Corpus(layout.CORPORA / folder) for folder in folders], Run.load(planned.folder)
    write_document(planned.predictions / "source.json", {"run": name, "key": run.key})
    if isinstance(planned.entry, Baseline):
        answer = partial(baselines.answer_share, planned.entry, folders)
        shares = in_shares(config, answer) if planned.entry.method == "bundle" else [answer(0, 1)]
        baselines.gathered(shares, corpora).save(planned.predictions / "0")
        return
    recipe, numbers = (
        run.recipe(),
        [trial.number for trial in trials_in(planned.folder) if trial.status == "ok"],
    )
    if not numbers:
        return
    if recipe.songwise:
        in_shares(config, partial(predicting.cache_share, recipe, folders))
    for extract in recipe.feature_sets().values() if not recipe.songwise else []:
        cache_clips(config, extract, [s for c in corpora for s in predicting.scored_songs(c, recipe.corpus)])
    with pool(config, len(numbers), on_gpu=isinstance(recipe.network, Network)) as workers:
        places = planned.folder, folders, planned.predictions
        gather([workers.submit(predicting.write, recipe, number, *places) for number in numbers])


def _run_teacher(config: Config, student: Recipe, teachers: list[Path], folder: Path) -> None:
    assert student.teacher
    over = {trial.number for trial in trials_in(folder) if trial.status != "running"}
    waiting = [
        n
        for n in student.trial_numbers()
        if n not in over and not (folder / str(n) / layout.TEACHING).exists()
    ]
    if not waiting:
        return
    recipes = [Run.load(teacher).recipe() for teacher in teachers]
    if songwise := [recipe for recipe in recipes if recipe.songwise]:
        in_shares(config, partial(distillation.cache_share, student, songwise))
    entry = config.runs[student.teacher.name].entry
    ensemble = entry if isinstance(entry, Ensemble) else None
    with pool(config, len(waiting), on_gpu=True) as workers:
        write = partial(distillation.write, student, teachers, ensemble)
        gather([workers.submit(write, number, folder / str(number)) for number in waiting])
