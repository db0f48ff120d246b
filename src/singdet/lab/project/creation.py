"""Making a project."""

import shutil
import subprocess
from collections.abc import Collection
from pathlib import Path
from tempfile import TemporaryDirectory

from ruamel.yaml import YAML

from singdet import plugins
from singdet.errors import SettingsError
from singdet.files import write_text
from singdet.fingerprints import PACKAGE
from singdet.lab import layout
from singdet.lab.project import edits, version

# The repository's own files, which the wheel carries in `template`.
TEMPLATE = PACKAGE / "template" if (PACKAGE / "template").is_dir() else PACKAGE.parents[1]
FILES = (
    "dvc.yaml params.yaml .gitignore .dvcignore .dvc/config .dvc/.gitignore "
    "data/demo/demo.json mlruns/README.md plugins/README.md"
).split()
IGNORED, TRACKABLE = 0, 1  # what `git check-ignore` answers inside a repository


def create(folder: Path, models: Collection[str] = ()) -> None:
    """With `models`, params.yaml has only those, and what they need."""
    if clashes := [name for name in (*FILES, str(layout.VERSION)) if (folder / name).exists()]:
        raise SettingsError(f"{folder} already has {', '.join(clashes)}; choose a new or empty folder")
    with TemporaryDirectory() as draft, plugins.using(None):  # so that an unknown name leaves nothing behind
        params = Path(shutil.copyfile(TEMPLATE / layout.PARAMS, Path(draft, layout.PARAMS)))
        if models:
            edits.keep_only(models, params)
        for name in FILES:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(params if name == params.name else TEMPLATE / name, folder / name)
    for subfolder in plugins.SUBFOLDERS.values():
        (folder / layout.PLUGINS / subfolder).mkdir(exist_ok=True)
    version.record(folder)
    status = _git(folder, "check-ignore", "dvc.yaml") if shutil.which("git") else IGNORED
    if status == IGNORED:  # DVC has to be told that git will not keep its files
        write_text(folder / ".dvc/config.local", "[core]\n    no_scm = true\n")
    elif status != TRACKABLE:
        _git(folder, "init")


def default_features() -> list[str]:
    """The feature sets that every new project has."""
    return list(YAML(typ="safe").load(TEMPLATE / layout.PARAMS)["features"])


def _git(folder: Path, *arguments: str) -> int:
    return subprocess.run(["git", *arguments], cwd=folder, capture_output=True, check=False).returncode
