"""What a run leaves on disk: `run.json`, and a numbered folder with `trial.json` for each trial.

These files are the truth. MLflow and the report are views of them.
"""

from pathlib import Path
from typing import Any, ClassVar, Literal, Self

from pydantic import BaseModel, model_validator

from singdet.files import read_document, write_document
from singdet.lab import layout
from singdet.lab.training.recipe import Recipe


class Record(BaseModel):
    file: ClassVar[str]

    def save(self, folder: Path) -> None:
        write_document(folder / self.file, self.model_dump(mode="json"))

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls.model_validate(read_document(folder / cls.file))


class Trial(Record):
    file = "trial.json"

    number: int
    seed: int
    status: Literal["running", "ok", "diverged", "pruned", "failed"] = "running"
    reason: str = ""
    history: list[dict[str, float]] = []  # one entry for each finished epoch
    chosen_epoch: int = 0  # counted from 1
    scores: dict[str, float] = {}  # on valid, of the chosen epoch
    facts: dict[str, Any] = {}  # such as the devices, or a search trial's settings

    @property
    def seconds(self) -> float:
        return sum(epoch["seconds"] for epoch in self.history)


class Run(Record):
    file = "run.json"

    name: str
    kind: Literal["model", "holdout", "ensemble", "search", "baseline"]
    key: str  # a hash of the settings, data and code
    settings: dict[str, Any]
    trials: int  # those that are scored; under the paper's protocol one more chooses thresholds
    epochs: int
    protocol: str
    train_data: str
    data_hash: str
    synthetic: bool
    commit: str
    # Format 1 may lack the rest.
    singdet: str = ""  # its version
    definition: str = ""  # a hash of the settings and code alone
    main_data: str = ""  # the name of the corpus that it was validated on
    curve_task: str = ""  # clip or frame, if it has curves
    test_hash: str = ""  # of the test split that its test curve was scored on
    members: list[str] = []
    teacher: str | None = None
    search: str | None = None  # the model whose search chose its settings

    @model_validator(mode="after")
    def _complete(self) -> Self:
        self.main_data = self.main_data or self.train_data.partition("+")[0]
        return self

    def recipe(self) -> Recipe:
        """Of a trained run; an ensemble or a baseline has none."""
        return Recipe.model_validate(self.settings)

    @property
    def work_folder(self) -> Path:
        """Where this very run, and no other, keeps its checkpoints."""
        return layout.WORK / f"{self.name}-{self.key}"


def trials_in(folder: Path) -> list[Trial]:
    return sorted(
        (Trial.load(path.parent) for path in folder.glob(f"*/{Trial.file}")), key=lambda t: t.number
    )


def best_of(trials: list[Trial]) -> Trial | None:
    """The winner of a search, if any trial converged."""
    complete = [trial for trial in trials if trial.status == "ok"]
    return max(complete, key=lambda trial: trial.scores["valid_accuracy"], default=None)
