"""The sections of params.yaml that say what to run and where. `config` checks them against each other."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from singdet.lab import datasets
from singdet.lab.settings import Amount, Count, Name, Positive, Rate, Settings, Splits, Whole


class Data(Splits):
    name: Name
    root: Path
    reader: Name | None = None  # by default the reader of that name
    bridge_s: Amount = 0  # shorter gaps between vocals count as vocal, to match another corpus's labels

    @model_validator(mode="after")
    def _check(self) -> Self:
        datasets.find(self.reader or self.name)
        return self

    @property
    def labelled(self) -> bool:
        return (self.reader or self.name) != "unlabelled"


class Ensemble(Settings):
    kind: Literal["vote", "post"]
    members: Annotated[list[Name], Field(min_length=2)]
    soft: bool = False  # a vote that averages probabilities
    fit_on: Literal["train", "holdout"] = "train"  # a post-classifier's approach 1, or 2
    hidden_units: Whole = 0

    @model_validator(mode="after")
    def _check(self) -> Self:
        if len(set(self.members)) < len(self.members):
            raise ValueError("a member is listed twice")
        if self.kind == "vote" and not self.soft and len(self.members) % 2 == 0:
            raise ValueError("a majority needs an odd number of members; add one, or set soft: true")
        return self

    def member_runs(self) -> list[str]:
        held_out = self.kind == "post" and self.fit_on == "holdout"
        return [f"{member}_holdout" if held_out else member for member in self.members]


class Holdout(Settings):
    share: Annotated[Rate, Field(gt=0)] = 0.1
    models: list[Name] = []


class Search(Settings):
    space: dict[str, Any] = {}  # narrows the method's own
    known: dict[str, Any] = {}  # settings found before: tried second, or used as they are if trials is 0


class Tune(Settings):
    trials: Whole = 20
    minutes: Positive | None = None
    epoch_share: Positive = 0.4  # of train.epochs
    models: dict[Name, Search] = {}


class Cross(Settings):
    """Each of these models is also trained on each of these corpora."""

    models: list[Name] = []
    corpora: list[Name] = []


class Stress(Settings):
    models: list[Name] = []
    minutes: Positive = 10  # of test audio for each condition


class Export(Settings):
    models: list[Name] = []


class Compute(Settings):
    """Where work runs. No stage lists these, so they stay out of dvc.lock."""

    jobs: Count | None = None
    scheduler: str | None = None
    optuna_storage: str | None = None
