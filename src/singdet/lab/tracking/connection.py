"""Reaching MLflow: its address, its failures, and the paths that it stores."""

import logging
import os
import sqlite3
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock

from singdet.errors import SingdetError, without_credentials
from singdet.lab import layout

QUIET = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",  # the address can hold a password
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "2",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
}
KEY = "singdet.key"  # the tag by which a run or a registered version is found again
PARENT = "mlflow.parentRunId"
PATH_COLUMNS = (
    ("experiments", "artifact_location"),
    ("runs", "artifact_uri"),
    ("logged_models", "artifact_location"),
    ("model_versions", "source"),
    ("model_versions", "storage_location"),
)


def address() -> str:
    return os.environ.get("MLFLOW_TRACKING_URI") or f"sqlite:///{own_database().as_posix()}"


def own_database() -> Path:
    return layout.home() / "mlflow.db"


def uses_own_database() -> bool:
    return address().startswith("sqlite:///") and Path(address()[10:]).resolve() == own_database()


def artifact_root() -> Path | None:
    """A server has its own. With a database, MLflow would take the current folder, which can be temporary."""
    return None if address().startswith(("http", "databricks")) else layout.home() / "mlruns"


def experiment_name(corpus: str, *, synthetic: bool) -> str:
    """Each main corpus has an experiment. A dataset is named in the same way."""
    return f"{corpus} (synthetic)" if synthetic else corpus


def lock() -> FileLock:
    return FileLock(layout.home() / ".singdet/mlflow.lock")


def connect() -> Any:
    for name, value in QUIET.items():
        os.environ.setdefault(name, value)
    from mlflow import MlflowClient

    logging.getLogger("mlflow").setLevel(logging.ERROR)
    with lock():  # processes that create the database together crash
        client = MlflowClient(address(), address())
        client.search_experiments(max_results=1)
        if uses_own_database():
            _mend_paths()
    return client


def all_pages(search: Callable[..., Any], *arguments: Any, **options: Any) -> Iterator[Any]:
    """Everything that one of the client's searches finds. A single call gives at most one page."""
    page = search(*arguments, **options)
    yield from page
    while page.token:
        page = search(*arguments, page_token=page.token, **options)
        yield from page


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


def replace_path(old: str, new: str, columns: tuple[tuple[str, str], ...] = PATH_COLUMNS) -> None:
    """Wherever a path in the project's own database starts with `old`. MLflow has no call for this."""
    with closing(sqlite3.connect(own_database(), timeout=60)) as database, database:
        for table, column in columns:
            database.execute(
                f"UPDATE {table} SET {column} = :new || substr({column}, length(:old) + 1) "
                f"WHERE instr({column}, :old) = 1",
                {"old": old, "new": new},
            )


def _mend_paths() -> None:
    """MLflow stores absolute paths, which break when the project's folder moves."""
    new = (layout.home() / "mlruns").as_uri() + "/"
    with closing(sqlite3.connect(own_database(), timeout=60)) as database:
        locations = [row[0] for row in database.execute("SELECT artifact_location FROM experiments")]
    for old in {place.rpartition("/")[0] + "/" for place in locations if place.startswith(("file:", "/"))}:
        if old.endswith("/mlruns/") and old != new:
            replace_path(old, new)
