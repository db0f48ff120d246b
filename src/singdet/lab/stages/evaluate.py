"""Score every trial on the test split of every corpus, on clips and on frames."""

from dataclasses import asdict

import pandas as pd

from singdet.detection.smoothing import Decision
from singdet.files import read_document, write_document, write_text
from singdet.lab import layout
from singdet.lab.corpora.corpus import Corpus
from singdet.lab.evaluation import comparison, headline, results, scores
from singdet.lab.evaluation.predictions import Predictions
from singdet.lab.evaluation.rows import Row, current_history, rows_of
from singdet.lab.project.config import Config
from singdet.lab.project.planned import PlannedRun
from singdet.lab.project.sections import Baseline
from singdet.lab.runs import baselines
from singdet.lab.training import separator
from singdet.lab.training.records import Run, Trial, trials_in

SONG_COLUMNS = ["run", "trial", "test_data", "task", "group", "n", "right"]


def main(config: Config) -> None:
    corpora = {name: Corpus(layout.CORPORA / name) for name in config.corpus_folders()}
    rows: list[Row] = []
    decisions, keys = {}, {}  # the keys make the stages after this one follow any new model
    write_text(layout.REPORTS / "curves/.keep", "Each network's mean curves, for `dvc plots`.\n")
    for planned in config.scored_runs():
        run, trials, own = Run.load(planned.folder), trials_in(planned.folder), corpora[planned.corpus]
        chosen, keys[run.name] = _decisions(planned, run, trials, own), run.key
        decisions[run.name] = {number: asdict(decision) for number, decision in chosen.items()}
        for trial in trials[: run.trials]:
            rows += rows_of(planned, run, trial, corpora, chosen[trial.number])
        _write_curves(run, trials[: run.trials], own)
    write_document(results.DECISIONS, {"runs": decisions, "keys": keys})
    groups = [(row, name, counts) for row in rows for name, counts in row.pop("by_group", {}).items()]
    by_song = pd.DataFrame(
        [
            row | {"group": name, "n": counts.n, "right": counts.tp + counts.tn}
            for row, name, counts in groups
        ],
        columns=SONG_COLUMNS,
    )
    by_song.to_parquet(results.SONGS)
    results.write(results.TABLE, pd.DataFrame(rows))
    pairs = comparison.all_pairs(by_song).assign(synthetic=corpora[layout.MAIN].synthetic)
    write_text(layout.REPORTS / "comparisons.csv", pairs.to_csv(index=False, float_format="%.4g"))
    headline.write(corpora[layout.MAIN])
    _score_separator(corpora)


def _decisions(planned: PlannedRun, run: Run, trials: list[Trial], corpus: Corpus) -> dict[int, Decision]:
    """Each trial's own or, under the paper's protocol, that of the trial that left valid unseen."""
    if isinstance(planned.entry, Baseline):
        return {0: baselines.decision(planned.entry)}
    chosen = {
        trial.number: scores.choose_decision(
            corpus, Predictions.load(planned.predictions / str(trial.number))
        )
        for trial in (trials[-1:] if run.protocol == "paper" else trials)
        if trial.status == "ok"
    }
    return {
        n: chosen.get(run.trials if run.protocol == "paper" else n, Decision()) for n in range(run.trials)
    }


def _write_curves(run: Run, trials: list[Trial], corpus: Corpus) -> None:
    """For `dvc plots`: the mean over the trials that converged."""
    histories = [current_history(run, trial, corpus) for trial in trials if trial.status == "ok"]
    if rows := [{"epoch": n, **row} for history in histories for n, row in enumerate(history, start=1)]:
        path = layout.REPORTS / "curves" / f"{run.name}{'-synthetic' * run.synthetic}.csv"
        write_text(path, pd.DataFrame(rows).groupby("epoch").mean().to_csv(float_format="%.4f"))


def _score_separator(corpora: dict[str, Corpus]) -> None:
    if record := read_document(layout.SEPARATOR / layout.SEPARATION):
        stems = corpora[record["stems"]]
        record = {
            "corpus": stems.name,
            "epochs": record["epochs"],
            **separator.scores(layout.SEPARATOR, stems),
        }
    write_document(results.SEPARATION, record)
