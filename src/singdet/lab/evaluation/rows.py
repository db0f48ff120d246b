"""A trial's rows in the results: one for each corpus and task."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from singdet.detection.smoothing import Decision
from singdet.lab.corpora.corpus import Corpus
from singdet.lab.evaluation import comparison, results, scores
from singdet.lab.evaluation.predictions import Predictions
from singdet.lab.project.planned import PlannedRun
from singdet.lab.training.records import Run, Trial

Row = dict[str, Any]


def rows_of(
    planned: PlannedRun, run: Run, trial: Trial, corpora: dict[str, Corpus], decision: Decision
) -> Iterator[Row]:
    """Each also has `by_song`, its counts for each song, unless the trial diverged."""
    predictions = Predictions.load(planned.predictions / str(trial.number)) if trial.status == "ok" else None
    own = corpora[planned.corpus]
    for corpus in corpora.values():
        tested = corpus.songs_in("test")
        # Another tool's labels need not cover every corpus.
        if predictions and not predictions.covers(tested):
            continue
        for task in results.TASKS:
            if not len(corpus.clips_of(tested) if task == "clip" else tested):
                continue
            row: Row = {
                "run": run.name,
                "method": planned.method,
                "trial": trial.number,
                "status": trial.status,
                "test_data": corpus.name,
                "task": task,
                **run.model_dump(include={"train_data", "epochs", "commit", "protocol"}),
                "synthetic": run.synthetic or corpus.synthetic,
            }
            if predictions:
                row |= _test_scores(corpus, task, predictions, decision)
                if run.protocol != "paper" and predictions.covers(own.songs_in("valid")):
                    on_valid = scores.score(own, "valid", task, predictions, decision)
                    row["valid_accuracy"] = on_valid.counts.accuracy
            if predictions and trial.history:
                row |= {"chosen_epoch": trial.chosen_epoch, "train_seconds": round(trial.seconds, 1)}
                if corpus is own and task == run.curve_task:
                    row["best_test_accuracy"] = max(
                        e["test_accuracy"] for e in current_history(run, trial, own)
                    )
            yield row


def current_history(run: Run, trial: Trial, corpus: Corpus) -> list[dict[str, float]]:
    """A changed test split trains nothing again, so the test curve is then of other songs, and is blanked."""
    if run.test_hash == corpus.hash_of("test"):
        return trial.history
    return [epoch | {"test_accuracy": np.nan} for epoch in trial.history]


def _test_scores(corpus: Corpus, task: str, predictions: Predictions, decision: Decision) -> Row:
    scored = scores.score(corpus, "test", task, predictions, decision)
    right, totals = np.array([(c.tp + c.tn, c.n) for c in scored.by_group.values()]).T
    low, high = comparison.interval(right, totals)
    rule = (
        {"threshold": decision.threshold, "median_s": decision.median_s}
        if task == "frame"
        else {"threshold": 0.5}
    )
    more = {"accuracy_low": low, "accuracy_high": high, "speed": predictions.speed}
    return scores.defined_scores(scored.counts) | vars(scored) | rule | more
