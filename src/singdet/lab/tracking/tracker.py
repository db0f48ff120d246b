"""Publishing run folders to MLflow. Publishing a folder twice adds nothing.

One function serves live curves, resumed runs and runs that arrived by `dvc pull`, and workers
never need to reach MLflow.
"""

import os
import socket
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd
import psutil

from singdet.errors import SingdetError
from singdet.lab import layout
from singdet.lab.tracking import connection, shown
from singdet.lab.tracking.connection import KEY, optional
from singdet.lab.training.records import Run, trials_in

PROCESS = "singdet.process"


@contextmanager
def following(folder: Path) -> Iterator[Callable[[], None]]:
    """Yield a function that publishes what is new in a running run's folder."""
    tracker: Tracker | None = None
    works = True

    def publish(parent_status: str = "RUNNING") -> None:
        nonlocal tracker, works
        if works:
            with optional():
                try:
                    tracker = tracker or Tracker()
                    tracker.publish(folder, parent_status=parent_status)
                except Exception:
                    works = False
                    raise

    try:
        yield publish
    except BaseException:
        publish("KILLED")
        raise
    publish("FINISHED")


class Tracker:
    def __init__(self) -> None:
        self.client = connection.connect()
        self._seen: dict[str, Any] = {}
        experiments = [experiment.experiment_id for experiment in self.client.search_experiments()]
        for run in self.client.search_runs(experiments, "attributes.status = 'RUNNING'"):
            host, _, pid = run.data.tags.get(PROCESS, "").rpartition(":")
            if host == socket.gethostname() and not psutil.pid_exists(int(pid)):
                self.client.set_terminated(run.info.run_id, "KILLED")

    def publish(
        self, folder: Path, results: pd.DataFrame | None = None, *, parent_status: str = "FINISHED"
    ) -> str:
        """Bring a run's parent and children up to date with the `results`. Returns the parent."""
        run, trials = Run.load(folder), trials_in(folder)
        scores = {} if results is None or run.kind == "search" else shown.scores_in(results, run)
        name = f"{run.name} search" if run.kind == "search" else run.name
        summary = shown.summary(run, trials, scores) if parent_status == "FINISHED" else {}
        parent = self._sync(run, folder, run.key, name, {}, {}, [], summary, parent_status)
        for trial in trials:
            tags = {"mlflow.parentRunId": parent, "status": trial.status, "trial": str(trial.number)}
            tags |= {"reason": trial.reason} if trial.reason else {}
            label = f"{name} #{trial.number}"
            if run.kind == "search":
                tags["optuna_trial"] = str(trial.number)
            elif trial.number >= run.trials:
                label = f"{name} (chooses thresholds)"
            final = (
                {}
                if trial.status == "running"
                else shown.final_scores(run, trial, scores.get(trial.number, {}))
            )
            states = {"running": parent_status, "diverged": "FAILED", "failed": "FAILED"}
            key, status = f"{run.key}/{trial.number}", states.get(trial.status, "FINISHED")
            facts = {"seed": trial.seed} | trial.facts
            self._sync(run, folder, key, label, tags, facts, shown.curves(run, trial), final, status)
        return parent

    def _sync(
        self,
        run: Run,
        folder: Path,
        key: str,
        name: str,
        tags: dict[str, str],
        facts: dict[str, Any],
        history: list[dict[str, float]],
        scores: dict[str, float],
        status: str,
    ) -> str:
        from mlflow.entities import Metric, Param, RunTag

        state = len(history), len(facts), scores, status
        if key in self._seen and self._seen[key][1] == state:
            return str(self._seen[key][0])
        found = self._find(run, folder, key, name, tags)
        run_id = str(found.info.run_id)
        self._seen[key] = run_id, state
        if found.info.lifecycle_stage == "deleted":  # by its user, so it stays deleted
            return run_id
        now = round(time.time() * 1000)
        logged = len(self.client.get_metric_history(run_id, "epoch_seconds")) if history else 0
        metrics = [
            Metric(metric, value, now, epoch)
            for epoch, row in enumerate(history[logged:], start=logged + 1)
            for metric, value in row.items()
        ]
        metrics += [
            Metric(metric, value, now, 0)
            for metric, value in scores.items()
            if found.data.metrics.get(metric) != value
        ]
        params = [
            Param(k, ", ".join(map(str, v)) if isinstance(v, list) else str(v))
            for k, v in shown.parameters(run, facts).items()
            if k not in found.data.params
        ]
        tags = tags | ({PROCESS: f"{socket.gethostname()}:{os.getpid()}"} if status == "RUNNING" else {})
        self.client.log_batch(
            run_id,
            metrics,
            params,
            [RunTag(*tag) for tag in tags.items() if tag not in found.data.tags.items()],
        )
        if status != found.info.status:
            if status == "RUNNING":
                self.client.update_run(run_id, status)
            else:
                self.client.set_terminated(run_id, status)
        return run_id

    def _find(self, run: Run, folder: Path, key: str, name: str, tags: dict[str, str]) -> Any:
        from mlflow.entities import Dataset, DatasetInput, ViewType

        if key in self._seen:
            return self.client.get_run(self._seen[key][0])
        with connection.lock():
            experiment = self._experiment(run)
            if found := self.client.search_runs([experiment], f"tags.`{KEY}` = '{key}'", ViewType.ALL):
                return found[0]
            about = {
                KEY: key,
                "method": run.name,
                "kind": run.kind,
                "data_hash": run.data_hash,
                "synthetic": str(run.synthetic).lower(),
                "mlflow.source.name": "dvc.yaml",
                "mlflow.source.git.commit": run.commit,
                "singdet_version": run.singdet,
                "dvc_experiment": os.environ.get("DVC_EXP_NAME"),
                PROCESS: f"{socket.gethostname()}:{os.getpid()}",
            }
            created = self.client.create_run(
                experiment, tags={k: v for k, v in about.items() if v} | tags, run_name=name
            )
        data = Dataset(run.train_data + " (synthetic)" * run.synthetic, run.data_hash, "code", "{}")
        self.client.log_inputs(created.info.run_id, [DatasetInput(data)])
        if (folder / layout.CHANGES).exists():
            self.client.log_artifact(created.info.run_id, str(folder / layout.CHANGES))
        return created

    def _experiment(self, run: Run) -> str:
        """One for each main corpus."""
        name = f"{run.main_data} (synthetic)" if run.synthetic else run.main_data
        if experiment := self.client.get_experiment_by_name(name):
            if experiment.lifecycle_stage == "deleted":
                raise SingdetError(
                    f"MLflow's experiment {name!r} is deleted; restore it, or purge it with `mlflow gc`"
                )
            if "/.dvc/tmp/" not in experiment.artifact_location:
                return str(experiment.experiment_id)
            # singdet 0.2 could place its artifacts in a temporary copy, and MLflow cannot move them.
            self.client.rename_experiment(experiment.experiment_id, f"{name}, without artifacts")
        root = connection.artifact_root()
        location = root and (root / run.main_data).as_uri()
        # Without this tag the UI opens on its pages for language models.
        return str(
            self.client.create_experiment(
                name, location, {"mlflow.experimentKind": "custom_model_development"}
            )
        )
