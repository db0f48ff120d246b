"""The job that trains one trial of any method."""

import importlib
from pathlib import Path
from typing import Any

from filelock import FileLock

from singdet.lab import layout
from singdet.lab.recipe import Recipe
from singdet.lab.records import Trial
from singdet.lab.training import checkpoint
from singdet.lab.training.predict import Diverged


def run(recipe: dict[str, Any], folder: str, corpora: list[str]) -> None:
    """It carries on from the folder's checkpoint, if there is one."""
    path, parsed = Path(folder), Recipe.model_validate(recipe)
    with FileLock(path.with_suffix(".lock")):
        trial = Trial.load(path)
        if trial.status == "running":
            try:
                importlib.import_module(parsed.network.trainer).fit(parsed, trial, path, corpora)
                trial.status = "ok" if len(trial.history) == parsed.train.epochs else "pruned"
            except Diverged as cause:
                trial.status, trial.reason = "diverged", str(cause)
            trial.save(path)
        for spent in (checkpoint.FILE, layout.LESSONS):
            (path / spent).unlink(missing_ok=True)
