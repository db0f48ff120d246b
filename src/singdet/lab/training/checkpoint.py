"""A trial's whole state after an epoch, in one file, so that a resumed trial ends as if never stopped."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from singdet.files import FORMAT_VERSION, replacing
from singdet.lab.training.records import Trial
from singdet.timeline import Array

FILE = "checkpoint.npz"
GROUPS = ("live", "average", "best")


@dataclass
class Checkpoint:
    trial: Trial
    live: list[Array]  # every variable of the model and its optimiser, dropout seeds included
    average: list[Array]  # the running average of the weights, which is what gets scored
    best: list[Array]  # that average at the chosen epoch

    def save(self, folder: Path) -> None:
        arrays: dict[str, Any] = {f"{g}/{i}": a for g in GROUPS for i, a in enumerate(getattr(self, g))}
        with replacing(folder / FILE) as path:
            np.savez(path, format_version=FORMAT_VERSION, trial=self.trial.model_dump_json(), **arrays)
        self.trial.save(folder)

    @classmethod
    def load(cls, folder: Path) -> Self | None:
        if not (folder / FILE).exists():
            return None
        with np.load(folder / FILE) as arrays:
            groups = ([arrays[key] for key in arrays if key.startswith(f"{g}/")] for g in GROUPS)
            return cls(Trial.model_validate_json(str(arrays["trial"])), *groups)
