"""Where a project keeps its files. Stages run in the project's folder."""

import os
import shutil
from collections.abc import Collection
from pathlib import Path

PARAMS = Path("params.yaml")
CORPORA = Path("build/corpora")
FEATURES = Path("build/features")
MODELS = Path("build/models")
STUDENTS = Path("build/students")
SEPARATOR = Path("build/separator")
SEARCHES = Path("build/searches")
ENSEMBLES = Path("build/ensembles")
EVALUATION = Path("build/evaluation")
BUNDLES = Path("build/bundles")
REPORTS = Path("reports")
TRACKED = Path(".singdet/tracked")
MAIN = "main"  # the folder, in CORPORA, of the corpus that `data` names
MODEL = "model.keras"
CLASSIFIER = "classifier.skops"
SEPARATION = "separator.json"
LESSONS = "lessons.npz"
BEST = "best.json"  # the settings that a search chose
IMPORTANCE = "importance.json"
STOP = "stop"  # a file of this name in its folder prunes a trial


def home() -> Path:
    """The project's real folder, which `dvc exp run --temp` leaves for a copy."""
    return Path(os.environ.get("DVC_ROOT", ".")).resolve()


def work() -> Path:
    """Checkpoints. They lie outside the stages' outputs, which DVC deletes before each run."""
    return Path(".singdet/work")


def planes() -> Path:
    """The cache of songwise features, which experiments share."""
    return home() / ".singdet/planes"


def trained(name: str) -> Path:
    """The folder of a trained model or student."""
    return MODELS / name if (MODELS / name).exists() else STUDENTS / name


def prune(folder: Path, keep: Collection[str]) -> None:
    """Remove the outputs of stages that no longer exist.

    Other stages depend on the whole folder, so a leftover would give it a hash that no one who
    pulls the project can reproduce.
    """
    for path in folder.glob("*/"):
        if path.name not in keep:
            shutil.rmtree(path)
