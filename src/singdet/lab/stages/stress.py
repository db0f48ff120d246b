"""Score the best trial, by valid, of each method in `stress.models` under each stress condition."""

from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from singdet import progress
from singdet.files import write_text
from singdet.lab import ensembles, layout, results, stress
from singdet.lab.config import Config
from singdet.lab.corpus import Corpus
from singdet.lab.jobs import Pool, gather
from singdet.lab.predictions import Predictions
from singdet.lab.training.predict import load
from singdet.metrics import Counts

COLUMNS = "method trial test value test_data n accuracy vocal_missed false_vocal synthetic".split()


def main(config: Config) -> None:
    table, corpora = results.read(), config.corpus_folders()
    converged = set(table[table["status"] == "ok"]["run"])
    trials = {name: results.best_trial(table, name) for name in config.stress.models if name in converged}
    members = {
        name: config.ensembles[name].member_runs() if name in config.ensembles else [name] for name in trials
    }
    needed = sorted({(member, trials[name]) for name in trials for member in members[name]})
    layout.work().mkdir(parents=True, exist_ok=True)
    pool = Pool(len(needed), limit=config.compute.jobs, scheduler=config.compute.scheduler, on_gpu=True)
    with (
        TemporaryDirectory(dir=layout.work()) as work,
        pool,
        progress.meter("stress", len(needed), "networks") as update,
    ):
        job = {"corpora": corpora, "minutes": config.stress.minutes}
        futures = [
            pool.submit(f"{__name__}:predict", **job, run=run, trial=n, folder=f"{work}/{run}-{n}")
            for run, n in needed
        ]
        gather(futures, lambda: update(sum(future.done() for future in futures)))
        outputs = {(run, n): Predictions.load(Path(f"{work}/{run}-{n}")) for run, n in needed}
    rows, synthetic = [], Corpus(layout.CORPORA / layout.MAIN).synthetic
    for name, trial in trials.items():
        predictions, *others = (outputs[member, trial] for member in members[name])
        if others:
            predictions = ensembles.combined(
                [predictions, *others], ensembles.fit(config.ensembles[name], trial)
            )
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


def predict(corpora: list[str], minutes: float, run: str, trial: int, folder: str) -> None:
    """The job: one network's probabilities for every case."""
    predictor = load(run, trial)
    songs = {
        ("stress", n): predictor.along(case.samples()) for n, case in enumerate(_cases(corpora, minutes))
    }
    Predictions(songs=songs).save(Path(folder))


def _cases(corpora: list[str], minutes: float) -> list[stress.Case]:
    return list(stress.cases([Corpus(layout.CORPORA / name) for name in corpora], minutes))
