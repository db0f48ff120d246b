"""Bringing one MLflow run to a wanted state, by writing only what it lacks."""

import hashlib
import math
import os
import socket
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import psutil

from singdet.fingerprints import digest
from singdet.lab.tracking import artifacts, connection, models, standing
from singdet.lab.tracking.connection import all_pages
from singdet.lab.tracking.markdown import Place

PROCESS = "singdet.process"
NOTE = "mlflow.note.content"
WRITTEN = "singdet.note"  # a hash of the description that singdet wrote; any other is the user's, and stays
FILES = "singdet.files"  # a hash of the artifacts
MODEL = "singdet.model"
MODEL_SCORES = ("chosen_valid_accuracy", "frame_chosen_valid_accuracy", "accuracy", "frame_accuracy")


@dataclass
class Entry:
    """What a run should show."""

    status: str
    seconds: float  # of training
    tags: dict[str, str]
    parameters: dict[str, str]
    datasets: list[Any]
    scores: dict[str, float] = field(default_factory=dict)
    blanks: list[str] = field(default_factory=list)  # scores that it has no value for
    curves: list[dict[str, float]] = field(default_factory=list)
    description: str = ""
    files: dict[str, bytes] = field(default_factory=dict)
    model: tuple[str, Path] | None = None  # its name and file


def place_of(run: Any) -> Place:
    return Place(run.info.experiment_id, run.info.run_id)


def create(client: Any, experiment_id: str, tags: dict[str, str], seconds: float) -> Any:
    """MLflow shows the time from start to end as the duration, so a run starts before its training did."""
    tags = tags | standing.name_tags({}, tags) | {PROCESS: _process()}
    return client.create_run(experiment_id, round((time.time() - seconds) * 1000), tags)


def update(client: Any, run: Any, entry: Entry) -> None:
    from mlflow.entities import Metric, Param, RunTag

    if run.info.lifecycle_stage == "deleted":  # by its user, so it stays deleted
        return
    run_id, found, now = run.info.run_id, run.data, round(time.time() * 1000)
    tags = entry.tags | standing.name_tags(found.tags, entry.tags) | _attach(client, run, entry)
    if entry.description and digest(found.tags.get(NOTE, "")) == found.tags.get(WRITTEN, digest("")):
        tags |= {NOTE: entry.description, WRITTEN: digest(entry.description)}
    if entry.status == "RUNNING":
        tags[PROCESS] = _process()
    if "reason" in found.tags and "reason" not in tags:  # it failed once, and has carried on since
        client.delete_tag(run_id, "reason")
    logged = (
        len(client.get_metric_history(run_id, "epoch_seconds")) if "epoch_seconds" in found.metrics else 0
    )
    metrics = [
        Metric(name, value, now, epoch)
        for epoch, row in enumerate(entry.curves[logged:], start=logged + 1)
        for name, value in row.items()
    ]
    model = tags.get(MODEL, found.tags.get(MODEL))
    for name, value in entry.scores.items():
        of_model = model if name in MODEL_SCORES else None
        if found.metrics.get(name) != value or (of_model and MODEL in tags):
            metrics.append(Metric(name, value, now, 0, model_id=of_model))
    # MLflow cannot delete a metric, so one that the results have since lost becomes NaN.
    lost = [name for name in entry.blanks if not math.isnan(found.metrics.get(name, math.nan))]
    metrics += [Metric(name, math.nan, now, 0) for name in lost]
    parameters = [Param(*pair) for pair in entry.parameters.items() if pair[0] not in found.params]
    client.log_batch(run_id, metrics, parameters, [RunTag(*t) for t in tags.items() - found.tags.items()])
    end_time = run.info.start_time + round(entry.seconds * 1000)
    if entry.status == "RUNNING":
        if run.info.status != "RUNNING":
            client.update_run(run_id, "RUNNING")
    elif (run.info.status, run.info.end_time) != (entry.status, end_time):
        client.set_terminated(run_id, entry.status, end_time)


def close_abandoned(client: Any) -> None:
    """The runs of this machine's killed processes would stay RUNNING."""
    experiments = [experiment.experiment_id for experiment in all_pages(client.search_experiments)]
    for run in list(all_pages(client.search_runs, experiments, "attributes.status = 'RUNNING'")):
        host, _, pid = run.data.tags.get(PROCESS, "").rpartition(":")
        if host == socket.gethostname() and not psutil.pid_exists(int(pid)):
            client.set_terminated(run.info.run_id, "KILLED")


def _attach(client: Any, run: Any, entry: Entry) -> dict[str, str]:
    """Log the datasets, artifacts and model that it lacks. Returns the tags that record this."""
    tags: dict[str, str] = {}
    held = {(used.dataset.name, used.dataset.digest) for used in run.inputs.dataset_inputs}
    if lacking := [used for used in entry.datasets if (used.dataset.name, used.dataset.digest) not in held]:
        client.log_inputs(run.info.run_id, lacking)
    content = digest({name: hashlib.sha256(file).hexdigest() for name, file in entry.files.items()})
    if entry.files and run.data.tags.get(FILES) != content:
        artifacts.store(run.info.artifact_uri, connection.address(), entry.files)
        tags |= {FILES: content} | (artifacts.TABLE_TAG if artifacts.MISTAKES in entry.files else {})
    if entry.model and MODEL not in run.data.tags:
        tags[MODEL] = models.log(client, place_of(run), *entry.model)
    return tags


def _process() -> str:
    return f"{socket.gethostname()}:{os.getpid()}"
