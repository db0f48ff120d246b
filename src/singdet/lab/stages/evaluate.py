"""Score every trial on the test split of every corpus, on clips and on frames."""

from dataclasses import asdict

import pandas as pd

from singdet.detection.smoothing import Decision
from singdet.files import read_document, write_document, write_text
from singdet.lab import layout
from singdet.lab.corpora.corpus import Corpus
from singdet.lab.evaluation import comparison, headline, plots, results, scores
from singdet.lab.evaluation.predictions import Predictions
from singdet.lab.evaluation.rows import Row, rows_of
from singdet.lab.project.config import Config
from singdet.lab.project.planned import PlannedRun
from singdet.lab.project.sections import Baseline
from singdet.lab.runs import baselines
from singdet.lab.training import separator
from singdet.lab.training.records import Run, Trial, trials_in
from singdet.text import printable

SONG_COLUMNS = "run trial test_data task song group n right vocal vocal_missed false_vocal".split()


def main(config: Config) -> None:
    corpora = {name: Corpus(layout.CORPORA / name) for name in config.corpus_folders()}
    rows: list[Row] = []
    decisions, keys = {}, {}  # the keys make the stages after this one follow any new model
    for planned in config.scored_runs():
        run, trials, own = Run.load(planned.folder), trials_in(planned.folder), corpora[planned.corpus]
        chosen, keys[run.name] = _decisions(planned, run, trials, own), run.key
        decisions[run.name] = {number: asdict(decision) for number, decision in chosen.items()}
        for trial in trials[: run.trials]:
            rows += rows_of(planned, run, trial, corpora, chosen[trial.number])
        plots.write_curves(run, trials[: run.trials], own)
    write_document(results.DECISIONS, {"runs": decisions, "keys": keys})
    by_song = _by_song(rows)
    by_song.to_parquet(results.SONGS)
    results.write(results.TABLE, pd.DataFrame(rows))
    pairs = comparison.all_pairs(by_song).assign(synthetic=corpora[layout.MAIN].synthetic)
    write_text(layout.REPORTS / "comparisons.csv", pairs.to_csv(index=False, float_format="%.4g"))
    headline.write(corpora[layout.MAIN])
    plots.write(config, corpora[layout.MAIN])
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


def _by_song(rows: list[Row]) -> pd.DataFrame:
    """The counts of each trial on each test song, which is given by its number in its corpus."""
    records = [
        (
            *(row[key] for key in ("run", "trial", "test_data", "task")),
            song.number,
            printable(song.group),
            *(counts.n, counts.tp + counts.tn, counts.tp + counts.fn, counts.fn, counts.fp),
        )
        for row in rows
        for song, counts in row.pop("by_song", {}).items()
    ]
    return pd.DataFrame(records, columns=SONG_COLUMNS)


def _score_separator(corpora: dict[str, Corpus]) -> None:
    if record := read_document(layout.SEPARATOR / layout.SEPARATION):
        stems = corpora[record["stems"]]
        record = {
            "corpus": stems.name,
            "epochs": record["epochs"],
            **separator.scores(layout.SEPARATOR, stems),
        }
    write_document(results.SEPARATION, record)
