"""Reading the settings and results of the workspace, a git revision or a DVC experiment."""

import itertools
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from singdet.errors import SettingsError, SingdetError
from singdet.lab import layout
from singdet.lab.evaluation import results
from singdet.lab.settings import Splits
from singdet.lab.tracking.shown import flat

WORKSPACE = "workspace"
FILES = (layout.PARAMS, results.TABLE, results.SONGS)


class Unknown(SettingsError):
    """No revision or experiment has this name."""


@dataclass(frozen=True, eq=False)
class Revision:
    name: str
    settings: dict[str, Any]  # by dotted names
    results: pd.DataFrame  # on the main corpus
    songs: pd.DataFrame  # `n` and `right` for each run, trial, task and group of its test split


def fold_name(name: str, fold: int) -> str:
    return f"{name}-fold{fold}"


def read(name: str) -> list[Revision]:
    """One revision, or all the folds of the cross-validation of this name."""
    if name == WORKSPACE:
        if absent := [path for path in FILES if not path.exists()]:
            raise SingdetError(f"the workspace has no {absent[0]} yet; run `dvc repro` or `dvc pull`")
        return [_from_files(name, Path())]
    try:
        return [_stored(name)]
    except Unknown:
        folds = []
        with suppress(Unknown):
            for fold in itertools.count():
                folds.append(_stored(fold_name(name, fold)))
        if not folds:
            raise
        return folds


def _stored(name: str) -> Revision:
    from dvc.api import DVCFileSystem
    from dvc.exceptions import DvcException
    from dvc.scm import RevError

    try:
        files = DVCFileSystem(rev=name)
        files.repo  # noqa: B018  (it is opened on first use)
    except RevError:
        raise Unknown(
            f"{name!r} is no git revision, DVC experiment or cross-validation; `dvc exp list -A` lists them"
        ) from None
    except DvcException as error:
        raise SettingsError(f"cannot read {name!r}, which takes a project that git keeps: {error}") from None
    with TemporaryDirectory() as folder:
        for path in FILES:
            Path(folder, path).parent.mkdir(parents=True, exist_ok=True)
            try:
                Path(folder, path).write_bytes(files.read_bytes(path.as_posix()))
            except (OSError, DvcException):
                raise SingdetError(
                    f"{name} has no {path.as_posix()}: either it was committed before `dvc repro`, or its "
                    "files are in neither DVC's cache nor its remote"
                ) from None
        return _from_files(name, Path(folder))


def _from_files(name: str, folder: Path) -> Revision:
    """The settings are not validated, because an earlier revision can have some that no longer exist."""
    try:
        content = YAML(typ="safe", pure=True).load((folder / layout.PARAMS).read_bytes())
        corpus = content["data"]["name"]
    except (YAMLError, KeyError, TypeError):
        raise SettingsError(f"the {layout.PARAMS} of {name} is damaged, or lacks data.name") from None
    for section in ("compute", "export", "stress"):  # they change no score, and `compute` can hold passwords
        content.pop(section, None)
    content["data"] = Splits().model_dump() | content["data"]
    settings = {key: _portable(key, value) for key, value in flat(content).items()}
    table, songs = results.read(folder / results.TABLE), pd.read_parquet(folder / results.SONGS)
    if corpus not in set(table["test_data"]):
        raise SingdetError(
            f"{name} has no results on {corpus}, which its {layout.PARAMS} names; run `dvc repro`"
        )
    by_group = songs[songs["test_data"] == corpus].groupby(["run", "trial", "task", "group"], as_index=False)
    return Revision(name, settings, table[table["test_data"] == corpus], by_group[["n", "right"]].sum())


def _portable(key: str, value: Any) -> Any:
    """An experiment in a temporary copy names the project's own folders by their absolute paths."""
    if key.endswith((".root", ".source")) and Path(str(value)).is_relative_to(layout.home()):
        return Path(value).relative_to(layout.home()).as_posix()
    return value
