"""Bundles in MLflow's model registry, and the alias `champion`."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from singdet.detection.bundle import Bundle
from singdet.errors import SettingsError
from singdet.lab import layout
from singdet.lab.export import serving
from singdet.lab.tracking import connection
from singdet.lab.tracking.connection import KEY

ALIAS = "champion"
PLACED = "singdet.champion"  # the version that singdet gave the alias to; on any other, the user put it


def register(client: Any, bundle: Path, run_id: str) -> None:
    """Add a bundle, once. Outside an experiment it gets the alias, unless the user has moved that."""
    name, key = bundle.name, Bundle.load(bundle).behaviour
    with connection.lock():
        if not client.search_registered_models(f"name = '{name}'"):
            client.create_registered_model(name)
        versions, model = client.search_model_versions(f"name = '{name}'"), client.get_registered_model(name)
        if not (placed := model.tags.get(PLACED)):  # singdet 0.2 gave it to each new version
            placed = str(max((int(version.version) for version in versions), default=0))
            client.set_registered_model_tag(name, PLACED, placed)
        version = next((v for v in versions if v.tags.get(KEY) == key), None) or _add(
            client, bundle, run_id, key
        )
        if not layout.in_experiment() and str(model.aliases.get(ALIAS, placed)) == placed:
            client.set_registered_model_alias(name, ALIAS, version.version)
            client.set_registered_model_tag(name, PLACED, str(version.version))


def _add(client: Any, bundle: Path, run_id: str, key: str) -> Any:
    """Its files are a logged model's. A run's own artifacts would go with the run, in `mlflow gc`."""
    experiment = client.get_run(run_id).info.experiment_id
    logged = client.create_logged_model(experiment, bundle.name, source_run_id=run_id)
    with serving.packaged(bundle) as folder:
        client.log_model_artifacts(logged.model_id, str(folder))
    client.finalize_logged_model(logged.model_id, "READY")
    return client.create_model_version(
        bundle.name, logged.artifact_location, run_id, tags={KEY: key}, model_id=logged.model_id
    )


def move_out_of_runs(client: Any) -> None:
    """singdet 0.2 kept a version's files among its run's artifacts, which `mlflow gc` can delete."""
    from mlflow.utils.file_utils import local_file_uri_to_path

    for version in client.search_model_versions() if connection.uses_own_database() else []:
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
