"""The sections of params.yaml that say what to run and where. `checks` holds them against each other."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from singdet import plugins
from singdet.lab import datasets
from singdet.lab.settings import Amount, Count, Name, Positive, Rate, Settings, Splits, Whole


class Data(Splits):
    name: Name
    root: Path
    reader: Name | None = None  # by default the reader of that name
    bridge_s: Amount = 0  # shorter gaps between vocals count as vocal, to match another corpus's labels

    @model_validator(mode="after")
    def _check(self) -> Self:
        plugins.require(datasets.__name__, self.reader or self.name)  # importing it would slow every stage
        return self

    @property
    def labelled(self) -> bool:
        return (self.reader or self.name) != "unlabelled"


class BundleBaseline(Settings):
    """A shipped or exported bundle, with its own threshold and smoothing."""

    method: Literal["bundle"]
    source: str  # fast, accurate or a bundle's folder


class LabelsBaseline(Settings):
    """Another tool's label files."""

    method: Literal["labels"]
    root: Path


class MajorityBaseline(Settings):
    """Always the commoner class of the training songs."""

    method: Literal["majority"] = "majority"


Baseline = BundleBaseline | LabelsBaseline | MajorityBaseline
BASELINES: dict[str, type[Baseline]] = {
    "bundle": BundleBaseline,
    "labels": LabelsBaseline,
    "majority": MajorityBaseline,
}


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
    """Where work runs. These enter no plan, so they stay out of dvc.lock."""

    jobs: Count | None = None
    scheduler: str | None = None
    optuna_storage: str | None = None
