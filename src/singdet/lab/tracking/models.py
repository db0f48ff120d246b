"""A trial's model as an MLflow logged model."""

import hashlib
import os
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from singdet.lab import layout
from singdet.lab.tracking.markdown import Place


def file_in(folder: Path) -> Path | None:
    return next(
        (folder / name for name in (layout.MODEL, layout.CLASSIFIER) if (folder / name).exists()), None
    )


def log(client: Any, place: Place, name: str, file: Path) -> str:
    """Returns the model's id. A server gets the file once; on this disk it is a hard link, not a copy."""
    from mlflow.entities import LoggedModelOutput
    from mlflow.models import Model
    from mlflow.utils.file_utils import local_file_uri_to_path

    kind = "keras" if file.name == layout.MODEL else "skops"
    logged = client.create_logged_model(place.experiment_id, name, place.run_id, model_type=kind)
    about = Model(run_id=place.run_id, model_id=logged.model_id, flavors={"singdet": {"file": file.name}})

    def fill(folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        about.save(folder / "MLmodel")
        _link(file, folder / file.name)

    if logged.artifact_location.startswith(("file:", "/")):
        fill(Path(local_file_uri_to_path(logged.artifact_location)))
    else:
        with TemporaryDirectory() as folder:
            fill(Path(folder))
            client.log_model_artifacts(logged.model_id, folder)
    client.finalize_logged_model(logged.model_id, "READY")
    client.log_outputs(place.run_id, [LoggedModelOutput(logged.model_id, 0)])
    return str(logged.model_id)


def _link(file: Path, target: Path) -> None:
    """To the file in DVC's cache if it is there, because that one stays when the run is trained again."""
    with file.open("rb") as stream:
        md5 = hashlib.file_digest(stream, lambda: hashlib.md5(usedforsecurity=False)).hexdigest()
    cached = layout.home() / ".dvc/cache/files/md5" / md5[:2] / md5[2:]
    try:
        os.link(cached if cached.exists() else file.resolve(), target)
    except OSError:  # another disk, or one without hard links
        shutil.copyfile(file, target)
