"""The files behind `dvc plots`: learning curves, ROC and precision-recall curves, and confusion matrices.

DVC's own templates draw one line for each file, and want a row for each example of a confusion matrix. So
these files come with Vega-Lite templates, which dvc.yaml names.
"""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import precision_recall_curve, roc_curve

from singdet.files import write_text
from singdet.lab import layout
from singdet.lab.corpora.corpus import Corpus
from singdet.lab.evaluation import results, scores
from singdet.lab.evaluation.predictions import Predictions
from singdet.lab.evaluation.rows import current_history
from singdet.lab.project.config import Config
from singdet.lab.training.records import Run, Trial
from singdet.metrics import Counts
from singdet.timeline import Array

CURVES = layout.REPORTS / "curves"
FOLDER = layout.REPORTS / "plots"
ROC, PRECISION_RECALL, CONFUSION = (
    FOLDER / f"{name}.csv" for name in ("roc", "precision_recall", "confusion")
)
COLUMNS = {
    ROC: ["false_vocal_rate", "recall"],
    PRECISION_RECALL: ["recall", "precision"],
    CONFUSION: ["truth", "prediction", "count"],
}
MOST_POINTS = 80  # of one curve


def write_curves(run: Run, trials: list[Trial], corpus: Corpus) -> None:
    """The mean over the trials that converged."""
    histories = [current_history(run, trial, corpus) for trial in trials if trial.status == "ok"]
    if rows := [{"epoch": n, **row} for history in histories for n, row in enumerate(history, start=1)]:
        means = pd.DataFrame(rows).groupby("epoch").mean().assign(task=run.curve_task)
        path = CURVES / f"{run.name}{'-synthetic' * run.synthetic}.csv"
        write_text(path, means.to_csv(float_format="%.4f"))


def write(config: Config, corpus: Corpus) -> None:
    """For each method's best trial on valid, on this corpus's test split."""
    table = results.read()
    scored = set(table[(table["status"] == "ok") & (table["test_data"] == corpus.name)]["run"])
    rows: dict[Any, list[tuple[Any, ...]]] = {path: [] for path in COLUMNS}
    for run in (run for run in config.scored_runs() if run.name in scored and run.group != "cross"):
        trial = results.best_trial(table, run.name)
        predictions = Predictions.load(run.predictions / str(trial))
        decision = results.decision_of(run.name, trial)
        for task in results.TASKS:
            about = (run.name, trial, f"{corpus.name}{' (synthetic)' * corpus.synthetic}", task)
            scored_task = scores.score(corpus, "test", task, predictions, decision)
            rows[CONFUSION] += [(*about, *cell) for cell in _cells(scored_task.counts)]
            truth, values = scores.probabilities(corpus, "test", task, predictions, decision)
            if 0 < truth.sum() < len(truth):
                false_rate, recall, _ = roc_curve(truth, values)
                rows[ROC] += [(*about, *point) for point in thinned(false_rate, recall)]
                precision, recall, _ = precision_recall_curve(truth, values)
                # Its last point stands for no threshold: the precision there is 0/0.
                points = thinned(recall[-2::-1], precision[-2::-1])
                rows[PRECISION_RECALL] += [(*about, *point) for point in points]
    for path, columns in COLUMNS.items():
        frame = pd.DataFrame(rows[path], columns=["run", "trial", "data", "task", *columns])
        write_text(path, frame.to_csv(index_label="row", float_format="%.4f", lineterminator="\n"))
    if not any(CURVES.glob("*.csv")):  # DVC needs the folder, but `dvc plots` warns of any other file in it
        write_text(CURVES / ".keep", "Each network's mean curves, for `dvc plots`.\n")
    for name, template in _templates().items():
        write_text(FOLDER / f"{name}.template", json.dumps(template, indent=1) + "\n")


def thinned(x: Array, y: Array) -> list[tuple[float, float]]:
    """At most `MOST_POINTS` of a curve's own points, evenly spread along it, with both its ends."""
    along = np.concatenate([[0], np.cumsum(np.hypot(np.diff(x), np.diff(y)))])
    kept = np.unique(np.searchsorted(along, np.linspace(0, along[-1], MOST_POINTS)))
    return list(zip(x[kept].tolist(), y[kept].tolist(), strict=True))


def _cells(counts: Counts) -> Iterator[tuple[str, str, int]]:
    yield from (("vocal", "vocal", counts.tp), ("vocal", "no vocal", counts.fn))
    yield from (("no vocal", "vocal", counts.fp), ("no vocal", "no vocal", counts.tn))


def _templates() -> dict[str, dict[str, Any]]:
    """DVC fills in the angle brackets, adds the revision as `rev`, and gives all cells as text."""

    def template(heading: str, columns: int, panel: dict[str, Any], *transforms: Any) -> dict[str, Any]:
        return {
            "$schema": "https://vega.github.io/schema/vega-lite/v5.json",
            "data": {"values": "<DVC_METRIC_DATA>"},
            "title": "<DVC_METRIC_TITLE>",
            "transform": [{"calculate": heading, "as": "heading"}, *transforms],
            "facet": {"field": "heading", "title": None},
            "columns": columns,
            "spec": panel,
        }

    def number(field: str) -> dict[str, Any]:
        return {"field": field, "type": "quantitative", "scale": {"zero": False}}

    by_epoch = {
        "mark": {"type": "line", "point": True},  # a method that is no network has one epoch
        "encoding": {
            "x": number("epoch"),
            "y": number("accuracy"),
            "color": {"field": "rev"},
            "strokeDash": {"field": "split"},
        },
    }
    by_threshold = {
        "mark": {"type": "line", "tooltip": True},
        "encoding": {
            "x": number("<DVC_METRIC_X>"),
            "y": number("<DVC_METRIC_Y>"),
            "order": {"field": "row", "type": "quantitative"},
            "color": {"field": "run", "scale": {"scheme": "category20"}, "legend": {"symbolLimit": 0}},
            "strokeDash": {"field": "run"},
        },
    }
    count = {"field": "count", "type": "quantitative"}
    matrix = {
        "width": 220,
        "height": 80,
        "encoding": {"x": {"field": "prediction", "axis": {"labelAngle": 0}}, "y": {"field": "truth"}},
        "layer": [
            {"mark": {"type": "rect", "opacity": 0.6}, "encoding": {"color": number("share")}},
            {"mark": "text", "encoding": {"text": count}},
        ],
    }
    splits = [f"{split}_accuracy" for split in ("train", "valid", "test")]
    place = "datum.task + 's of ' + datum.data + ', ' + datum.rev"
    return {
        "epochs": template(
            "'on ' + datum.task + 's'",
            2,
            by_epoch,
            {"fold": splits, "as": ["split", "accuracy"]},
            {"filter": "datum.accuracy !== ''"},  # a test curve of another test split is blank
        ),
        "thresholds": template(place, 2, by_threshold, {"calculate": "toNumber(datum.row)", "as": "row"}),
        "confusion": template(
            f"datum.run + ': ' + {place}",
            4,
            matrix,
            {
                "joinaggregate": [{"op": "sum", "field": "count", "as": "all"}],
                "groupby": ["heading", "truth"],
            },
            {"calculate": "datum.count / datum.all", "as": "share"},
        ),
    }
