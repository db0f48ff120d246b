"""A bundle as an MLflow model, which `mlflow models serve` can serve in an environment of its own."""

import re
import shutil
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import metadata
from pathlib import Path
from tempfile import TemporaryDirectory

from singdet import fingerprints, plugins
from singdet.detection.bundle import Bundle, plugin_code

BUNDLE = "bundle"


@contextmanager
def packaged(bundle: Path) -> Iterator[Path]:
    """The model's folder. It is saved as source code, not as a pickle.

    singdet is not on PyPI, so the detector's source goes with it, and so do any plug-ins that it needs.
    """
    loaded = Bundle.load(bundle)
    # MLflow asks for type hints and an example, which the signature makes needless.
    with TemporaryDirectory() as folder, warnings.catch_warnings(record=True):
        from mlflow import pyfunc
        from mlflow.models import ModelSignature
        from mlflow.types import ColSpec, Schema

        needless = shutil.ignore_patterns("__pycache__", "lab", "models", "template")
        source = shutil.copytree(fingerprints.PACKAGE, Path(folder, "singdet"), ignore=needless)
        artifacts = {BUNDLE: shutil.copytree(bundle, Path(folder, BUNDLE))}
        if (own := plugins.folder()) and plugin_code(loaded.features):
            cached = shutil.ignore_patterns("__pycache__")
            artifacts[plugins.PACKAGE] = shutil.copytree(own, Path(folder, plugins.PACKAGE), ignore=cached)
        pyfunc.save_model(
            Path(folder, "model"),
            python_model=str(Path(__file__).with_name("served_model.py")),
            artifacts={name: str(path) for name, path in artifacts.items()},
            code_paths=[str(source)],
            signature=ModelSignature(Schema([ColSpec("binary", "audio")])),
            pip_requirements=_requirements(loaded),
        )
        yield Path(folder, "model")


def _requirements(bundle: Bundle) -> list[str]:
    """MLflow, the base install's libraries and those that its features import, as they are installed."""
    base = [
        re.split(r"[^\w-]", line)[0] for line in metadata.requires("singdet") or [] if "extra" not in line
    ]
    modules = [module for extract in bundle.features.values() for module in extract.modules()]
    imported = set(fingerprints.by_module(modules)) - sys.stdlib_module_names
    providers = metadata.packages_distributions()
    names = {"mlflow", *base, *(name for module in imported for name in providers.get(module, []))}
    return sorted({f"{metadata.metadata(name)['Name']}=={metadata.version(name)}" for name in names})
