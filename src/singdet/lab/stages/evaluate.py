"""Score every trial on the test split of every corpus, on clips and on frames."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from singdet.detection.smoothing import Decision
from singdet.files import write_document, write_text
from singdet.lab import comparison, evaluation, layout, results
from singdet.lab.config import Config
from singdet.lab.corpus import Corpus
from singdet.lab.predictions import Predictions
from singdet.lab.records import Run, Trial, trials_in

Row = dict[str, Any]


def main(config: Config) -> None:
    corpora = {name: Corpus(layout.CORPORA / name) for name in config.corpus_folders()}
    rows: list[Row] = []
    songs: list[Row] = []
    decisions = {}
    for name, folder in config.result_folders().items():
        run, trials = Run.load(folder), trials_in(folder)
        chosen = _decisions(run, trials, folder, corpora[run.corpus])
        decisions[name] = {number: asdict(decision) for number, decision in chosen.items()}
        for trial in trials[: run.trials]:
            predictions = Predictions.load(folder / str(trial.number)) if trial.status == "ok" else None
            for corpus in corpora.values():
                for task in ("clip", "frame"):
                    row = _score(
                        run, trial, corpora[run.corpus], corpus, task, predictions, chosen[trial.number]
                    )
                    if row:
                        identity = {key: row[key] for key in ("run", "trial", "test_data", "task")}
                        groups = row.pop("by_group", {}).items()
                        songs += [identity | {"group": g, "n": c.n, "right": c.tp + c.tn} for g, c in groups]
                        rows.append(row)
        _write_curves(run, trials[: run.trials])
    write_document(results.DECISIONS, {"runs": decisions})
    by_song = pd.DataFrame(songs, columns=["run", "trial", "test_data", "task", "group", "n", "right"])
    by_song.to_parquet(results.SONGS)
    results.write(results.TABLE, pd.DataFrame(rows))
    pairs = comparison.all_pairs(by_song).assign(synthetic=corpora[layout.MAIN].synthetic)
    write_text(layout.REPORTS / "comparisons.csv", pairs.to_csv(index=False, float_format="%.4g"))
    _write_metrics(corpora[layout.MAIN])


def _decisions(run: Run, trials: list[Trial], folder: Path, corpus: Corpus) -> dict[int, Decision]:
    """Each trial's own or, under the paper's protocol, that of the trial that left valid unseen."""
    chosen = {
        trial.number: evaluation.choose_decision(corpus, Predictions.load(folder / str(trial.number)))
        for trial in (trials[-1:] if run.protocol == "paper" else trials)
        if trial.status == "ok"
    }
    return {
        n: chosen.get(run.trials if run.protocol == "paper" else n, Decision()) for n in range(run.trials)
    }


def _score(
    run: Run,
    trial: Trial,
    own: Corpus,
    corpus: Corpus,
    task: str,
    predictions: Predictions | None,
    decision: Decision,
) -> Row:
    tested = corpus.songs_in("test")
    if not len(corpus.clips_of(tested) if task == "clip" else tested):
        return {}
    row: Row = {
        "run": run.name,
        "method": run.method,
        "trial": trial.number,
        "status": trial.status,
        "test_data": corpus.name,
        "task": task,
        **run.model_dump(include={"train_data", "epochs", "commit", "protocol"}),
        "synthetic": run.synthetic or corpus.synthetic,
    }
    if predictions is None:
        return row

    def score(corpus: Corpus, split: str) -> evaluation.Scored:
        if task == "clip":
            return evaluation.score_clips(corpus, split, predictions)
        return evaluation.score_frames(corpus, split, predictions, decision)

    scored = score(corpus, "test")
    right, totals = np.array([(c.tp + c.tn, c.n) for c in scored.by_group.values()]).T
    row |= scored.counts.scores() | vars(scored)
    row["accuracy_low"], row["accuracy_high"] = comparison.interval(right, totals)
    row |= (
        {"threshold": decision.threshold, "median_s": decision.median_s}
        if task == "frame"
        else {"threshold": 0.5}
    )
    if run.protocol != "paper":
        row["valid_accuracy"] = score(own, "valid").counts.accuracy
    if trial.history:
        row |= {"chosen_epoch": trial.chosen_epoch, "train_seconds": round(trial.seconds, 1)}
        row["speed"] = trial.facts.get("speed")
        if corpus is own and trial.scores["n"] == row["n"]:  # the curve is of this very task
            row["best_test_accuracy"] = max(epoch["test_accuracy"] for epoch in trial.history)
    return row


def _write_curves(run: Run, trials: list[Trial]) -> None:
    """For `dvc plots`: the mean over the trials that converged."""
    folder = layout.REPORTS / "curves"
    folder.mkdir(parents=True, exist_ok=True)
    rows = [
        {"epoch": n, **row} for t in trials if t.status == "ok" for n, row in enumerate(t.history, start=1)
    ]
    if rows:
        means = pd.DataFrame(rows).groupby("epoch").mean()
        write_text(
            folder / f"{run.name}{'-synthetic' * run.synthetic}.csv", means.to_csv(float_format="%.4f")
        )


def _write_metrics(corpus: Corpus) -> None:
    summary = results.summarise(results.read())
    metrics: dict[str, Any] = {"data": f"{corpus.name}{' (synthetic)' * corpus.synthetic}"}
    for row in summary[summary["test_data"] == corpus.name].to_dict("records"):
        entry = metrics.setdefault(str(row["run"]), {})
        entry |= {row["task"]: round(row["accuracy"], 4)} if row["trials"] else {}
        entry |= {"diverged": row["diverged"]} if row["diverged"] else {}
    write_text(layout.REPORTS / "metrics.json", json.dumps(metrics, indent=1) + "\n")
