"""Bundles in MLflow's model registry, and the alias `champion`."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

from singdet.detection.bundle import MANIFEST, Bundle, identity_of
from singdet.errors import SettingsError
from singdet.files import read_document
from singdet.fingerprints import digest
from singdet.lab import layout
from singdet.lab.export import serving
from singdet.lab.tracking import connection, descriptions, shown
from singdet.lab.tracking.connection import KEY
from singdet.lab.tracking.markdown import Place, paragraphs, text
from singdet.lab.tracking.tracker import Tracker
from singdet.lab.tracking.writer import WRITTEN
from singdet.lab.training.records import Run

ALIAS = "champion"
PLACED = "singdet.champion"  # the version that singdet gave the alias to; on any other, the user put it
SCORES = ("valid_accuracy", "frame_valid_accuracy", "accuracy", "frame_accuracy", "frame_f1")


def register(tracker: Tracker, folder: Path, results: pd.DataFrame) -> None:
    """Add a bundle, once. Outside an experiment it gets the alias, unless the user has moved that.

    The tracker must have published the run that it was exported from.
    """
    client, name, bundle = tracker.client, folder.name, Bundle.load(folder)
    key, trial = bundle.behaviour, tracker.place_of(name, bundle.provenance["trial"])
    with connection.lock():
        if not client.search_registered_models(f"name = '{name}'"):
            client.create_registered_model(name, description=f"Use it: {_usage(f'{name}@{ALIAS}')}")
        versions = list(connection.all_pages(client.search_model_versions, f"name = '{name}'"))
        model = client.get_registered_model(name)
        if not (placed := model.tags.get(PLACED)):  # singdet 0.2 gave it to each new version
            placed = str(max((int(version.version) for version in versions), default=0))
            client.set_registered_model_tag(name, PLACED, placed)
        version = next((v for v in versions if v.tags.get(KEY) == key), None) or _add(
            client, folder, trial, key
        )
        _describe(client, version, bundle.provenance, trial, results)
        if not layout.in_experiment() and str(model.aliases.get(ALIAS, placed)) == placed:
            client.set_registered_model_alias(name, ALIAS, version.version)
            client.set_registered_model_tag(name, PLACED, str(version.version))


def _add(client: Any, folder: Path, trial: Place, key: str) -> Any:
    """Its files are a logged model's. A run's own artifacts would go with the run, in `mlflow gc`."""
    logged = client.create_logged_model(trial.experiment_id, folder.name, trial.run_id, model_type="bundle")
    with serving.packaged(folder) as packaged:
        client.log_model_artifacts(logged.model_id, str(packaged))
    client.finalize_logged_model(logged.model_id, "READY")
    return client.create_model_version(
        folder.name, logged.artifact_location, trial.run_id, tags={KEY: key}, model_id=logged.model_id
    )


def _describe(
    client: Any, version: Any, provenance: dict[str, Any], trial: Place, results: pd.DataFrame
) -> None:
    """A version outlives its run, so it has that trial's scores and data itself."""
    run = Run.model_validate(provenance | {"kind": "model", "trials": 1})  # all else of its record is there
    number = provenance["trial"]
    rows = results[(results["run"] == run.name) & (results["trial"] == number)].to_dict("records")
    scores = shown.columns(run, rows)[0]
    description = paragraphs(
        f"Exported from {trial.link(f'{run.name} #{number}')}, which learned from {text(run.train_data)}. "
        + descriptions.accuracies(run, scores),
        f"Use it: {_usage(f'{version.name}/{version.version}')}",
    )
    tags = {name: f"{scores[name]:g}" for name in SCORES if name in scores}
    tags |= {
        "data": connection.experiment_name(run.train_data, synthetic=run.synthetic),
        "trial": str(number),
    }
    if digest(version.description or "") == version.tags.get(WRITTEN, digest("")):
        tags[WRITTEN] = digest(description)
        if description != version.description:
            client.update_model_version(version.name, version.version, description)
    for name, value in tags.items() - version.tags.items():
        client.set_model_version_tag(version.name, version.version, name, value)


def _usage(model: str) -> str:
    return f"`singdet detect song.mp3 --model models:/{model}`"


def describe_earlier(tracker: Tracker, results: pd.DataFrame) -> None:
    """singdet 0.2's versions say nothing of themselves. Those whose bundle is still at hand can."""
    for version in list(connection.all_pages(tracker.client.search_model_versions)):
        folder = layout.BUNDLES / version.name
        if (folder / MANIFEST).exists() and version.tags.get(KEY) == identity_of(folder):
            provenance = read_document(folder / MANIFEST)["provenance"]
            trial = tracker.place_of(version.name, provenance["trial"])
            _describe(tracker.client, version, provenance, trial, results)


def move_out_of_runs(client: Any) -> None:
    """singdet 0.2 kept a version's files among its run's artifacts, which `mlflow gc` can delete."""
    from mlflow.utils.file_utils import local_file_uri_to_path

    if not connection.uses_own_database():
        return
    for version in list(connection.all_pages(client.search_model_versions)):
        old, key = Path(local_file_uri_to_path(version.source)), version.tags.get(KEY)
        if old.name == f"bundle-{key}" and old.is_dir():
            new = shutil.copytree(old, layout.home() / "mlruns/bundles" / key, dirs_exist_ok=True)
            connection.replace_path(version.source, new.as_uri(), connection.PATH_COLUMNS[-2:])


@contextmanager
def registered_bundle(uri: str) -> Iterator[Path]:
    """A temporary copy of the bundle that `models:/NAME@ALIAS` names."""
    if not os.environ.get("MLFLOW_TRACKING_URI") and not connection.own_database().exists():
        raise SettingsError(f"{uri} needs a registry; run this in the project, or set MLFLOW_TRACKING_URI")
    with TemporaryDirectory() as folder:
        with connection.explained():
            connection.connect()
            from mlflow.artifacts import download_artifacts

            address = connection.address()
            model = download_artifacts(uri, dst_path=folder, tracking_uri=address, registry_uri=address)
        yield Path(model, "artifacts", serving.BUNDLE)
