"""Where a project keeps its files. Stages run in the project's folder."""

import os
from pathlib import Path

from singdet.fingerprints import PACKAGE

PARAMS = Path("params.yaml")
VERSION = Path("singdet.json")
PLUGINS = Path("plugins")
SPLITS = Path("splits")
PLAN = Path("build/plan")  # the settings and code of each stage
KEYS = Path("build/keys")  # what each run learns from
TEACHERS = Path("build/teachers")  # a file for each teacher, through which DVC orders the students
CORPORA = Path("build/corpora")
FEATURES = Path("build/features")
SEPARATOR = Path("build/separator")
MODELS = Path("build/models")
STUDENTS = Path("build/students")
SEARCHES = Path("build/searches")
PREDICTIONS = Path("build/predictions")
ENSEMBLES = Path("build/ensembles")
EVALUATION = Path("build/evaluation")
BUNDLES = Path("build/bundles")
REPORTS = Path("reports")
WORK = Path(".singdet/work")  # checkpoints lie outside the stages' outputs, which DVC deletes before each run
TRACKED = Path(".singdet/tracked")
MAIN = "main"  # the folder, in CORPORA, of the corpus that `data` names
MODEL = "model.keras"
CLASSIFIER = "classifier.skops"
SEPARATION = "separator.json"
TEACHING = "teacher_outputs.npz"
CHANGES = "changes.diff"  # what a run's commit lacks of its settings and code
BEST = "best.json"  # the settings that a search chose
IMPORTANCE = "importance.json"
STOP = "stop"  # a file of this name in its folder prunes a trial


def home() -> Path:
    """The project's real folder, which `dvc exp run --temp` leaves for a copy."""
    return Path(os.environ.get("DVC_ROOT", ".")).resolve()


def feature_cache() -> Path:
    """Experiments share it."""
    return home() / ".singdet/features"


def in_experiment() -> bool:
    return "DVC_EXP_BASELINE_REV" in os.environ


def is_source_checkout() -> bool:
    """Whether the project is a clone of singdet itself, whose source git holds beside the settings."""
    return PACKAGE.resolve().parents[1] in (home(), Path.cwd().resolve()) and PACKAGE.parent.name == "src"
