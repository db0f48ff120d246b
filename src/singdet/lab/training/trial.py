"""The job that trains one trial of any method."""

import importlib
from pathlib import Path

from filelock import FileLock

from singdet.lab import layout
from singdet.lab.training import checkpoint
from singdet.lab.training.predict import Diverged
from singdet.lab.training.recipe import Recipe
from singdet.lab.training.records import Trial


def train(recipe: Recipe, folder: Path, members: dict[str, Path]) -> None:
    """It carries on from the folder's checkpoint, if there is one."""
    with FileLock(folder.with_suffix(".lock")):
        trial = Trial.load(folder)
        if trial.status == "running":
            try:
                importlib.import_module(recipe.network.trainer).fit(recipe, trial, folder, members)
                trial.status = "ok" if len(trial.history) == recipe.train.epochs else "pruned"
            except Diverged as cause:
                trial.status, trial.reason = "diverged", str(cause)
            trial.save(folder)
        for spent in (checkpoint.FILE, layout.TEACHING):
            (folder / spent).unlink(missing_ok=True)
