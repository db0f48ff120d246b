"""Models that are named by their address in MLflow's registry. Only these need the lab."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

from singdet.errors import SettingsError


def is_address(model: str | Path) -> bool:
    return str(model).startswith("models:/")


@contextmanager
def fetched(model: str | Path) -> Iterator[str | Path]:
    """A temporary folder with the bundle that an address names. Any other model is yielded as it is."""
    if not is_address(model):
        yield model
        return
    if not find_spec("mlflow"):
        raise SettingsError(f'{model} needs the lab: in singdet\'s source folder, run pip install ".[lab]"')
    from singdet.lab import tracking

    with tracking.registered_bundle(str(model)) as folder:
        yield folder
