"""A bundle as an MLflow model, which `mlflow models serve` can serve."""

import shutil
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

BUNDLE = "bundle"


@contextmanager
def packaged(bundle: Path) -> Iterator[Path]:
    """The model's folder. It is saved as source code, not as a pickle."""
    # MLflow asks for type hints and an example, which the signature makes needless.
    with TemporaryDirectory() as folder, warnings.catch_warnings(record=True):
        from mlflow import pyfunc
        from mlflow.models import ModelSignature
        from mlflow.types import ColSpec, Schema

        pyfunc.save_model(
            Path(folder, "model"),
            python_model=str(Path(__file__).with_name("served_model.py")),
            artifacts={BUNDLE: str(shutil.copytree(bundle, Path(folder, BUNDLE)))},
            signature=ModelSignature(Schema([ColSpec("binary", "audio")])),
            # singdet is not on PyPI, so it is served where it is installed.
            pip_requirements=[f"mlflow=={version('mlflow')}"],
        )
        yield Path(folder, "model")
