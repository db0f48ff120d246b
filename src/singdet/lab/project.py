"""Making a project, and setting its budget."""

import io
import shutil
import subprocess
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from singdet.errors import SettingsError
from singdet.files import write_text
from singdet.lab import config, layout
from singdet.lab.provenance import PACKAGE

# The repository's own files, which the wheel carries in `template`.
TEMPLATE = PACKAGE / "template" if (PACKAGE / "template").is_dir() else PACKAGE.parents[1]
FILES = (
    "dvc.yaml params.yaml .gitignore .dvcignore .dvc/config .dvc/.gitignore "
    "data/demo/demo.json mlruns/README.md"
).split()
IGNORED, TRACKABLE = 0, 1  # what `git check-ignore` answers inside a repository

OURS = {
    "train.protocol": "valid",
    "train.dropout_after": "pools",
    "train.average_epochs": 1.0,
    "features.stft.log": True,
    "models.clstm.dropout": 0.1,
}
PRESETS: dict[str, dict[str, Any]] = {
    "demo": OURS
    | {"train.trials": 2, "train.epochs": 6, "train.batch_size": 16, "tune.trials": 4, "tune.minutes": None},
    "cpu": OURS
    | {"train.trials": 2, "train.epochs": 25, "train.batch_size": 64, "tune.trials": 40, "tune.minutes": 12},
    "paper": {
        "train.protocol": "paper",
        "train.dropout_after": "layers",
        "train.average_epochs": 0,
        "features.stft.log": False,
        "models.clstm.dropout": 0.5,
        "train.trials": 10,
        "train.epochs": 200,
        "train.batch_size": 150,
        "tune.trials": 100,
        "tune.minutes": None,
    },
}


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


def set_values(values: dict[str, Any], path: Path = layout.PARAMS) -> None:
    """Set dotted keys in a settings file, keeping its comments. Entries that a user removed stay removed."""
    yaml = YAML()
    yaml.width = 4096
    yaml.representer.add_representer(
        type(None), lambda r, _: r.represent_scalar("tag:yaml.org,2002:null", "null")
    )
    content = yaml.load(path.read_bytes())
    for key, value in values.items():
        *parents, last = key.split(".")
        section = content
        for parent in parents:
            section = section.get(parent, {})
        section[last] = value
    text = io.StringIO()
    yaml.dump(content, text)
    write_text(path, text.getvalue())


def apply_preset(name: str) -> None:
    config.load()
    set_values(PRESETS[name])
