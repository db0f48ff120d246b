"""Score the best trial, by valid, of each method in `stress.models` under each stress condition."""

from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from singdet import progress
from singdet.files import write_text
from singdet.lab import layout
from singdet.lab.corpora.corpus import Corpus
from singdet.lab.evaluation import results, stress
from singdet.lab.evaluation.predictions import Predictions
from singdet.lab.jobs import gather
from singdet.lab.project.config import Config
from singdet.lab.runs import ensembles, launch
from singdet.lab.training.predict import load
from singdet.metrics import Counts

COLUMNS = "method trial test value test_data n accuracy vocal_missed false_vocal synthetic".split()


def main(config: Config) -> None:
    table, corpora = results.read(), config.corpus_folders()
    converged = results.converged(table)
    trials = {name: results.best_trial(table, name) for name in config.stress.models if name in converged}
    members = {name: [run.name for run in config.networks_of(name)] for name in trials}
    needed = sorted({(member, trials[name]) for name in trials for member in members[name]})
    layout.WORK.mkdir(parents=True, exist_ok=True)
    pool = launch.pool(config, len(needed), on_gpu=True)
    with (
        TemporaryDirectory(dir=layout.WORK) as work,
        pool,
        progress.meter("stress", len(needed), "networks") as update,
    ):
        futures = [
            pool.submit(
                predict,
                corpora,
                config.stress.minutes,
                config.runs[run].folder / str(n),
                Path(work, f"{run}-{n}"),
            )
            for run, n in needed
        ]
        gather(futures, lambda: update(sum(future.done() for future in futures)))
        outputs = {(run, n): Predictions.load(Path(f"{work}/{run}-{n}")) for run, n in needed}
    rows, synthetic = [], Corpus(layout.CORPORA / layout.MAIN).synthetic
    for name, trial in trials.items():
        predictions, *others = (outputs[member, trial] for member in members[name])
        if others:
            predictions = ensembles.combined([predictions, *others], ensembles.rule(config, name, trial))
        decision = results.decision_of(name, trial)
        counts: dict[tuple[str, float, str], Counts] = defaultdict(Counts)
        for number, case in enumerate(_cases(corpora, config.stress.minutes)):
            estimate = decision.segments(predictions.songs["stress", number], case.vocals.duration_s)
            counts[case.test, case.value, case.data] += Counts.of(case.vocals.frames(), estimate.frames())
        rows += [(name, trial, *key, c.n, c.accuracy, c.fn, c.fp, synthetic) for key, c in counts.items()]
    write_text(
        layout.REPORTS / "stress.csv",
        pd.DataFrame(rows, columns=COLUMNS).to_csv(index=False, float_format="%.6g"),
    )


def predict(corpora: list[str], minutes: float, trial_folder: Path, folder: Path) -> None:
    """The job: one network's probabilities for every case."""
    predictor = load(trial_folder)
    songs = {
        ("stress", n): predictor.along(case.samples()) for n, case in enumerate(_cases(corpora, minutes))
    }
    Predictions(songs=songs).save(folder)


def _cases(corpora: list[str], minutes: float) -> list[stress.Case]:
    return list(stress.cases([Corpus(layout.CORPORA / name) for name in corpora], minutes))
