"""Check params.yaml, and write each stage's settings and code as a file for DVC to watch.

It runs every time, because nothing else tells DVC of a change in the installed package.
"""

import shutil
from collections.abc import Collection
from pathlib import Path
from typing import get_args

from singdet.files import write_document, write_text
from singdet.lab import layout
from singdet.lab.project import reading, version
from singdet.lab.project.config import Config
from singdet.lab.project.planned import Group
from singdet.lab.runs import plan

PLACEHOLDER = "DVC warns of an empty folder, and fails on an absent one.\n"


def main() -> None:
    version.require_installed(same_code=True)
    found = reading.read()
    reading.refuse(found.mistakes + plan.further_mistakes(found))
    for name, content in plan.documents(found.config).items():
        write_document(layout.PLAN / f"{name}.json", content)
    _tidy(found.config)


def _tidy(config: Config) -> None:
    """Give the folders that stages depend on the same content for everyone who has this params.yaml."""
    runs = config.runs.values()
    for folder in (layout.MODELS, layout.STUDENTS):
        _keep_only(folder, [run.name for run in runs if run.folder.parent == folder])
    for group in set(get_args(Group)) - {"ensembles"}:
        _keep_only(layout.PREDICTIONS / group, [run.name for run in runs if run.group == group])
    _keep_only(layout.CORPORA, config.corpus_folders())
    _keep_only(layout.FEATURES, config.features)
    _keep_only(layout.SEARCHES, config.tune.models)
    _provide(layout.BUNDLES)  # a user may keep earlier bundles there
    # A student depends on its teacher's file, which a teacher that is a student writes itself.
    for teacher in {run.teacher for run in runs if run.teacher} - set(config.students):
        write_document(layout.TEACHERS / f"{teacher}.json", {})


def _keep_only(folder: Path, names: Collection[str]) -> None:
    """The outputs of stages that no longer exist stay in DVC's cache."""
    for path in folder.glob("*/"):
        if path.is_dir() and path.name not in names:
            shutil.rmtree(path)
    _provide(folder)


def _provide(folder: Path) -> None:
    if not (folder / ".keep").exists():
        write_text(folder / ".keep", PLACEHOLDER)
