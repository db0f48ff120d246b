"""What a run leaves on disk: `run.json`, and a numbered folder with `trial.json` for each trial.

These files are the truth. MLflow and the report are views of them.
"""

from pathlib import Path
from typing import Any, ClassVar, Literal, Self

from pydantic import BaseModel

from singdet.errors import SingdetError
from singdet.files import read_document, write_document
from singdet.lab import layout
from singdet.lab.recipe import Recipe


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
    scores: dict[str, float] = {}  # of the chosen epoch
    facts: dict[str, Any] = {}  # such as the devices, or a search trial's settings

    @property
    def seconds(self) -> float:
        return sum(epoch["seconds"] for epoch in self.history)


class Run(Record):
    file = "run.json"

    name: str
    kind: Literal["model", "holdout", "ensemble", "search"]
    key: str  # a hash of the settings, data and code
    settings: dict[str, Any]
    trials: int  # those that are scored; under the paper's protocol one more chooses thresholds
    epochs: int
    protocol: str
    train_data: str
    data_hash: str
    synthetic: bool
    commit: str

    def recipe(self) -> Recipe:
        """Of a trained run; an ensemble has none."""
        return Recipe.model_validate(self.settings)

    @property
    def work_folder(self) -> Path:
        """Where this very run, and no other, keeps its checkpoints."""
        return layout.work() / f"{self.name}-{self.key}"

    @property
    def method(self) -> str:
        """The name in the results, where `scnn_on_mir1k` is `scnn` with other training data."""
        return self.name.removesuffix(f"_on_{self.corpus}")

    @property
    def corpus(self) -> str:
        """The folder of the corpus that it was validated on."""
        return str(self.settings.get("corpus", layout.MAIN))


def trials_in(folder: Path) -> list[Trial]:
    return sorted(
        (Trial.load(path.parent) for path in folder.glob(f"*/{Trial.file}")), key=lambda t: t.number
    )


def best_of(trials: list[Trial]) -> Trial:
    """The winner of a search."""
    complete = [trial for trial in trials if trial.status == "ok"]
    if not complete:
        raise SingdetError(f"no trial of the search finished; the first stopped because: {trials[0].reason}")
    return max(complete, key=lambda trial: trial.scores["valid_accuracy"])
