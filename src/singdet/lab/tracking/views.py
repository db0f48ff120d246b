"""Saved views of MLflow's list of runs. Each is a tag of its experiment, in the form that the UI writes."""

import json
from collections.abc import Sequence
from typing import Any

from singdet.lab.tracking import shown, standing
from singdet.lab.tracking.markdown import FOR_TRAINING
from singdet.lab.tracking.standing import ROLE, STANDING

TAG = "mlflow.sharedViewState."
METHODS, EXPERIMENTS, CURVES, SEARCHES = "methods", "experiments", "curves", "searches"
NOT_PAST = f"tags.{STANDING} != 'superseded' AND tags.{STANDING} != 'removed'"
SCORES = (
    "valid_accuracy_mean valid_accuracy_std frame_valid_accuracy_mean frame_valid_accuracy_std "
    "accuracy_mean accuracy_std frame_accuracy_mean frame_accuracy_std vocal_missed_mean "
    "false_vocal_mean train_seconds_mean"
).split()
State = dict[str, Any]


def search_view(study: str) -> str:
    return f"search-{study}"


def page(experiment_id: str, view: str) -> str:
    """Its address within the UI."""
    charts = "&compareRunsMode=CHART" * (view == CURVES)
    return f"#/experiments/{experiment_id}/runs?{FOR_TRAINING}&viewStateShareKey={view}{charts}"


def first_view(client: Any, experiment_id: str) -> str:
    """The current methods or, in a project that has none yet, what there is to see."""
    methods = [run.data.tags for run in standing.parents_in(client, experiment_id)]
    standings = {tags.get(STANDING) for tags in methods if tags.get(ROLE) == "method"}
    if "current" in standings:
        return METHODS
    return EXPERIMENTS if "experiment" in standings else CURVES if standings else SEARCHES


def save(client: Any, experiment: Any) -> None:
    """A view that the user has saved over stays as it is."""
    if not (parents := standing.parents_in(client, experiment.experiment_id)):
        return
    for view, (name, state) in _views(parents).items():
        time = experiment.creation_time or 0
        saved = json.dumps({"name": name, "createdAt": time, "updatedAt": time, "state": json.dumps(state)})
        found = experiment.tags.get(TAG + view)
        if found is None or (found != saved and json.loads(found).get("updatedAt") == time):
            client.set_experiment_tag(experiment.experiment_id, TAG + view, saved)


def _views(parents: list[Any]) -> dict[str, tuple[str, State]]:
    current = [run.data.metrics for run in parents if run.data.tags.get(STANDING) == "current"]
    scores = SCORES
    if any(shown.UNSEEN_VALID in metrics for metrics in current):  # the paper's protocol
        scores = [shown.UNSEEN_VALID, *(name for name in SCORES if "valid" not in name)]
    methods = f"tags.{ROLE} = 'method' AND "
    curves = [
        _chart("LINE", metricKey=name, selectedMetricKeys=[name])
        for prefix in ("", "frame_")
        for name in (f"{prefix}valid_accuracy", f"{prefix}train_accuracy")
    ]
    curves.append(_chart("LINE", metricKey="train_loss", selectedMetricKeys=["train_loss"]))
    best = ["valid_best_accuracy", "frame_valid_best_accuracy"]
    found = {
        METHODS: ("Methods", _state(f"{methods}tags.{STANDING} = 'current'", scores)),
        EXPERIMENTS: ("Methods and experiments", _state(methods + NOT_PAST, scores, tags=["dvc_experiment"])),
        CURVES: (
            "Curves",
            _state(
                f"tags.{ROLE} = 'trial' AND metrics.epoch_seconds > 0 AND {NOT_PAST}",
                ["chosen_valid_accuracy", "chosen_epoch", "last_epoch"],
                charts=curves,
            ),
        ),
        SEARCHES: (
            "Searches",
            _state(
                f"tags.{ROLE} = 'search' AND {NOT_PAST}",
                [*best, "trials_ok", "trials_pruned", "trials_diverged", "trials_failed"],
                tags=["winner", "study", "searched"],
            ),
        ),
    }
    for search in (run for run in parents if "objective" in run.data.tags):
        tags = search.data.tags
        if tags.get(STANDING) not in ("superseded", "removed"):
            found[search_view(tags["study"])] = f"Trials of {search.info.run_name}", _search_state(search)
    return found


def _search_state(search: Any) -> State:
    objective, searched = search.data.tags["objective"], search.data.tags["searched"].split(", ")
    charts = [
        _chart("PARALLEL", selectedParams=searched, selectedMetrics=["pruned", objective], showAllRuns=True),
        *(
            _chart("SCATTER", xaxis={"key": x, "type": "METRIC"}, yaxis={"key": objective, "type": "METRIC"})
            for x in ("trial_number", "last_epoch")
        ),
    ]
    query = f"tags.`mlflow.parentRunId` = '{search.info.run_id}'"
    return _state(query, [objective, "pruned", "last_epoch"], searched, charts=charts) | {
        "runsHiddenMode": "SHOW_ALL"
    }


def _state(
    query: str,
    metrics: list[str],
    parameters: Sequence[str] = (),
    tags: Sequence[str] = (),
    charts: Sequence[State] = (),
) -> State:
    """It is sorted on the first of its `metrics`, which also keeps the UI from nesting trials in parents."""
    kinds = {"metrics": metrics, "params": parameters, "tags": tags}
    columns = [f"{kind}.`{name}`" for kind, names in kinds.items() for name in names]
    widths = {column: 7 * len(column.partition(".")[2]) + 30 for column in columns}  # in pixels
    state = {
        "searchFilter": query,
        "orderByKey": columns[0],
        "orderByAsc": False,
        "selectedColumns": columns,
        "columnOrder": columns,
        "columnWidths": {"attributes.`Run Name`": 280} | widths,
    }
    if charts:
        state["compareRunCharts"] = [chart | {"uuid": f"chart-{n}"} for n, chart in enumerate(charts)]
        state["compareRunSections"] = [
            {"uuid": "singdet", "name": "singdet", "display": True, "isReordered": True}
        ]
    return state


def _chart(kind: str, **settings: Any) -> State:
    common = {"type": kind, "metricSectionId": "singdet", "isGenerated": False, "deleted": False}
    line = {"xAxisKey": "step", "yAxisKey": "metric", "scaleType": "linear", "lineSmoothness": 0, "range": {}}
    return common | {"runsCountToCompare": 100} | (line if kind == "LINE" else {}) | settings
