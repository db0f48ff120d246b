"""A run that params.yaml asks for, with its parents."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from singdet.lab import layout
from singdet.lab.methods import Method
from singdet.lab.parts.combiners import Ensemble
from singdet.lab.project.sections import Baseline

# Each group has its stages in dvc.yaml.
Group = Literal["models", "holdout", "tuned", "cross", "fusion", "students", "ensembles"]


@dataclass(frozen=True)
class PlannedRun:
    name: str
    group: Group
    entry: Method | Ensemble | Baseline  # for a tuned run, before its search has changed it
    method: str  # in the results, where `scnn_on_mir1k` is `scnn` with other training data
    corpus: str = layout.MAIN  # the folder of the corpus that it trains and validates on
    holdout: float = 0  # the share of the training songs that it leaves out
    members: tuple[str, ...] = ()
    teacher: str | None = None
    search: str | None = None  # the model whose search chooses its settings

    @property
    def parents(self) -> tuple[str, ...]:
        """The runs that must finish before it."""
        return (*self.members, self.teacher) if self.teacher else self.members

    @property
    def is_trained(self) -> bool:
        return isinstance(self.entry, Method)

    @property
    def is_baseline(self) -> bool:
        return isinstance(self.entry, Baseline)

    @property
    def is_scored(self) -> bool:
        return self.group != "holdout"

    @property
    def folder(self) -> Path:
        """Of its record, and of its trials' models."""
        homes = {"students": layout.STUDENTS, "ensembles": layout.ENSEMBLES}
        return homes.get(self.group, layout.MODELS) / self.name

    @property
    def predictions(self) -> Path:
        return self.folder if self.group == "ensembles" else layout.PREDICTIONS / self.group / self.name
