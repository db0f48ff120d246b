"""Making a project."""

import shutil
import subprocess
from pathlib import Path

from singdet.errors import SettingsError
from singdet.files import write_text
from singdet.lab.provenance import PACKAGE

# The repository's own files, which the wheel carries in `template`.
TEMPLATE = PACKAGE / "template" if (PACKAGE / "template").is_dir() else PACKAGE.parents[1]
FILES = (
    "dvc.yaml params.yaml .gitignore .dvcignore .dvc/config .dvc/.gitignore "
    "data/demo/demo.json mlruns/README.md"
).split()
IGNORED, TRACKABLE = 0, 1  # what `git check-ignore` answers inside a repository


def create(folder: Path) -> None:
    """The pipeline with its own copy of the source, which gives every colleague the same hashes."""
    if clashes := [name for name in (*FILES, "src/singdet") if (folder / name).exists()]:
        raise SettingsError(f"{folder} already has {', '.join(clashes)}; choose a new or empty folder")
    for name in FILES:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(TEMPLATE / name, folder / name)
    shutil.copytree(PACKAGE, folder / "src/singdet", ignore=shutil.ignore_patterns("__pycache__", "template"))
    status = _git(folder, "check-ignore", "dvc.yaml") if shutil.which("git") else IGNORED
    if status == IGNORED:  # DVC has to be told that git will not keep its files
        write_text(folder / ".dvc/config.local", "[core]\n    no_scm = true\n")
    elif status != TRACKABLE:
        _git(folder, "init")


def _git(folder: Path, *arguments: str) -> int:
    return subprocess.run(["git", *arguments], cwd=folder, capture_output=True, check=False).returncode
