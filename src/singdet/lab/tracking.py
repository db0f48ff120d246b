"""MLflow as a view of the run folders. Publishing a folder twice adds nothing.

One function serves live curves, resumed runs and runs that arrived by `dvc pull`, and workers
never need to reach MLflow.
"""

import logging
import os
import socket
import sqlite3
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import psutil
from filelock import FileLock

from singdet.detection.bundle import Bundle
from singdet.errors import SettingsError, SingdetError, without_credentials
from singdet.lab import layout, serving, tracked
from singdet.lab.records import Run, trials_in

QUIET = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",  # the address can hold a password
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "2",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
}
KEY, PROCESS = "singdet.key", "singdet.process"


def address() -> str:
    return os.environ.get("MLFLOW_TRACKING_URI") or f"sqlite:///{(layout.home() / 'mlflow.db').as_posix()}"


@contextmanager
def explained() -> Iterator[None]:
    """Turn any failure of MLflow, whose stores raise errors of many kinds, into a safe message."""
    try:
        yield
    except SingdetError:
        raise
    except Exception as error:
        raise SingdetError(without_credentials(f"MLflow at {address()} failed: {error}", address())) from None


@contextmanager
def optional() -> Iterator[None]:
    """Work goes on if MLflow fails; the `track` stage fills in what was missed."""
    try:
        with explained():
            yield
    except SingdetError as error:
        print(f"warning: {error}; going on without it", file=sys.stderr)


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


@contextmanager
def registered_bundle(uri: str) -> Iterator[Path]:
    """A temporary copy of the bundle that `models:/NAME@ALIAS` names."""
    if not os.environ.get("MLFLOW_TRACKING_URI") and not (layout.home() / "mlflow.db").exists():
        raise SettingsError(f"{uri} needs a registry; run this in the project, or set MLFLOW_TRACKING_URI")
    with TemporaryDirectory() as folder:
        with explained():
            Tracker()
            import mlflow

            mlflow.set_tracking_uri(address())
            model = mlflow.artifacts.download_artifacts(uri, dst_path=folder)
        yield Path(model, "artifacts", serving.BUNDLE)


class Tracker:
    def __init__(self) -> None:
        for name, value in QUIET.items():
            os.environ.setdefault(name, value)
        from mlflow import MlflowClient

        logging.getLogger("mlflow").setLevel(logging.ERROR)
        self._is_local = not os.environ.get("MLFLOW_TRACKING_URI")
        self._artifacts = layout.home() / "mlruns"
        self._lock = FileLock(layout.home() / ".singdet/mlflow.lock")
        self._seen: dict[str, Any] = {}
        with self._lock:  # processes that create the database together crash
            self.client = MlflowClient(address(), address())
            experiments = [experiment.experiment_id for experiment in self.client.search_experiments()]
            if self._is_local:
                self._mend_paths()
        for run in self.client.search_runs(experiments, "attributes.status = 'RUNNING'"):
            host, _, pid = run.data.tags.get(PROCESS, "").rpartition(":")
            if host == socket.gethostname() and not psutil.pid_exists(int(pid)):
                self.client.set_terminated(run.info.run_id, "KILLED")

    def publish(
        self, folder: Path, *, more: tracked.Scores | None = None, parent_status: str = "FINISHED"
    ) -> None:
        """Bring a run's parent and children up to date, with `more` scores."""
        run, trials = Run.load(folder), trials_in(folder)
        scores = {t.number: t.scores | (more or {}).get(t.number, {}) for t in trials}
        name = f"{run.name} search" if run.kind == "search" else run.name
        summary = tracked.summary(run, trials, scores) if parent_status == "FINISHED" else {}
        parent = self._sync(run, run.key, name, {}, {}, [], summary, parent_status)
        for trial in trials:
            tags = {"mlflow.parentRunId": parent, "status": trial.status, "trial": str(trial.number)}
            tags |= {"reason": trial.reason} if trial.reason else {}
            label = f"{name} #{trial.number}"
            if run.kind == "search":
                tags["optuna_trial"] = str(trial.number)
            elif trial.number >= run.trials:
                label = f"{name} (chooses thresholds)"
            final = {} if trial.status == "running" else tracked.final_scores(trial, scores[trial.number])
            status = {"running": parent_status, "diverged": "FAILED", "failed": "FAILED"}.get(
                trial.status, "FINISHED"
            )
            facts = {"seed": trial.seed} | {k: v for k, v in trial.facts.items() if k != "speed"}
            self._sync(run, f"{run.key}/{trial.number}", label, tags, facts, trial.history, final, status)

    def register(self, bundle: Path, run_folder: Path) -> None:
        """Add a bundle to the registry, once, as the `champion` version of its method's model."""
        name, key, run_id = bundle.name, Bundle.load(bundle).identity, self._parent(run_folder)
        versions = self.client.search_model_versions(f"name = '{name}'")
        version = next((v for v in versions if v.tags.get(KEY) == key), None)
        if not version:  # an alias that its user has moved since stays moved
            if not self.client.search_registered_models(f"name = '{name}'"):
                self.client.create_registered_model(name)
            with serving.packaged(bundle) as folder:
                self.client.log_artifacts(run_id, str(folder), f"bundle-{key}")
            source = f"{self.client.get_run(run_id).info.artifact_uri}/bundle-{key}"
            version = self.client.create_model_version(name, source, run_id, tags={KEY: key})
            self.client.set_registered_model_alias(name, "champion", version.version)

    def _parent(self, folder: Path) -> str:
        run = Run.load(folder)
        if run.key not in self._seen:
            self.publish(folder)
        return str(self._seen[run.key][0])

    def _sync(
        self,
        run: Run,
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
        found = self._find(run, key, name, tags)
        run_id = str(found.info.run_id)
        self._seen[key] = run_id, state
        if found.info.lifecycle_stage == "deleted":  # by its user, so it stays deleted
            return run_id
        now = round(time.time() * 1000)
        logged = len(self.client.get_metric_history(run_id, "valid_accuracy")) if history else 0
        metrics = [
            Metric("epoch_seconds" if metric == "seconds" else metric, value, now, epoch)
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
            for k, v in tracked.parameters(run, facts).items()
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

    def _find(self, run: Run, key: str, name: str, tags: dict[str, str]) -> Any:
        from mlflow.entities import Dataset, DatasetInput, ViewType

        if key in self._seen:
            return self.client.get_run(self._seen[key][0])
        with self._lock:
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
                "dvc_experiment": os.environ.get("DVC_EXP_NAME"),
                PROCESS: f"{socket.gethostname()}:{os.getpid()}",
            }
            created = self.client.create_run(
                experiment, tags={k: v for k, v in about.items() if v} | tags, run_name=name
            )
        data = Dataset(run.train_data + " (synthetic)" * run.synthetic, run.data_hash, "code", "{}")
        self.client.log_inputs(created.info.run_id, [DatasetInput(data)])
        return created

    def _experiment(self, run: Run) -> str:
        """One for each main corpus."""
        corpus = run.train_data.partition("+")[0]
        name = f"{corpus} (synthetic)" if run.synthetic else corpus
        if experiment := self.client.get_experiment_by_name(name):
            if experiment.lifecycle_stage == "deleted":
                raise SingdetError(
                    f"MLflow's experiment {name!r} is deleted; restore it, or purge it with `mlflow gc`"
                )
            return str(experiment.experiment_id)
        location = (self._artifacts / corpus).as_uri() if self._is_local else None
        # Without this tag the UI opens on its pages for language models.
        return str(
            self.client.create_experiment(
                name, location, {"mlflow.experimentKind": "custom_model_development"}
            )
        )

    def _mend_paths(self) -> None:
        """MLflow stores absolute paths, which break when the project's folder moves."""
        columns = [
            ("experiments", "artifact_location"),
            ("runs", "artifact_uri"),
            ("model_versions", "source"),
            ("model_versions", "storage_location"),
        ]
        new = self._artifacts.as_uri() + "/"
        with closing(sqlite3.connect(layout.home() / "mlflow.db", timeout=60)) as database, database:
            locations = [row[0] for row in database.execute("SELECT artifact_location FROM experiments")]
            roots = {
                place.rpartition("/")[0] + "/" for place in locations if place.startswith(("file:", "/"))
            }
            for old in (root for root in roots if root.endswith("/mlruns/") and root != new):
                for table, column in columns:
                    database.execute(
                        f"UPDATE {table} SET {column} = :new || substr({column}, length(:old) + 1) "
                        f"WHERE instr({column}, :old) = 1",
                        {"old": old, "new": new},
                    )
