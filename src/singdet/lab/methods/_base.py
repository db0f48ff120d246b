"""The classes that every method derives from."""

import math
from collections.abc import Callable
from typing import Any, ClassVar, Literal, Self

from pydantic import Field, field_validator

from singdet.detection.sliding import CLIP_WINDOW, Window
from singdet.lab.parts.smoothers import Smoother
from singdet.lab.settings import Amount, Augment, Count, Name, Positive, Rate, Settings, Teacher, Train, Whole

Tensor = Any  # Keras has no type annotations


class Method(Settings):
    paper: ClassVar[str] = "You et al. 2018"
    trainer: ClassVar[str]  # the module that fits it and loads it
    # What Optuna may vary: for each setting a list of choices, or {low, high, log}.
    space: ClassVar[dict[str, Any]] = {}

    method: Name
    features: Name
    augment: Augment | None = None
    train_on: dict[Name, Positive] = {}  # further corpora, each with its weight beside `data`'s 1
    train_share: Positive = Field(1.0, le=1)  # of the training songs; each seed and trial draws its own
    seed: Whole = 0  # with train.seed and the trial's number, it seeds all that is random
    smooth: list[Smoother] = []  # applied to its probabilities, in this order

    @field_validator("augment", mode="before")
    @classmethod
    def _switch(cls, value: Any) -> Any:
        return ({} if value else None) if isinstance(value, bool) else value

    def check(self, features: dict[str, Any]) -> None:
        """Raise `ValueError` if the method cannot read this feature set."""

    def reading(self, features: dict[str, Any]) -> Self:
        """This method, with whatever settings follow from its feature set."""
        return self

    def search_space(self) -> dict[str, Any]:
        return self.space

    def window(self) -> Window:
        return CLIP_WINDOW

    def epochs(self, train: Train) -> int:
        return 1

    def feature_names(self) -> list[str]:
        return [self.features]


class Network(Method):
    """The defaults are those of You et al. 2018."""

    trainer = "singdet.lab.training.fit"
    space: ClassVar[dict[str, Any]] = {
        "dropout": {"low": 0.0, "high": 0.5},
        "weight_decay": [0.0, 0.01, 0.1],
        "augment": [False, True],
        "optimizer": ["adadelta", "adam"],
        "learning_rate": {"low": 0.3, "high": 3.0, "log": True},
    }
    gains_from_bfloat16: ClassVar[bool] = True  # on a CPU; decides `train.precision: auto`

    dropout: Rate = 0.5
    optimizer: Literal["adadelta", "adam"] = "adadelta"
    learning_rate: Positive = 1.0  # a multiple of the optimiser's usual rate
    schedule: Literal["constant", "cosine"] = "constant"
    weight_decay: Amount = 0.0
    batch_size: Count | None = None  # in place of train.batch_size
    epoch_share: Positive = 1.0  # of train.epochs
    calibrate: bool = False  # fit the last layer's scale and offset on valid
    teacher: Teacher | None = None  # for entries of `students`

    def build(self, plane: Tensor, train: Train) -> Tensor:
        """Map a standardised plane `(batch, frames, bins)` to scores for non-vocal and vocal.

        The scores are `(batch, 2)`, or `(batch, outputs, 2)` for a dense window.
        """
        raise NotImplementedError

    def excerpt_samples(self) -> int:
        """The length of a training example."""
        window = self.window()
        return window.before_samples + window.hop_samples + window.after_samples

    def epochs(self, train: Train) -> int:
        return math.ceil(train.epochs * self.epoch_share)

    def loss(self) -> str | Callable[[Tensor, Tensor], Tensor]:
        return "categorical_crossentropy"

    def connect(self, planes: dict[str, Tensor], train: Train, trained: Callable[[str], Any]) -> Tensor:
        """`build`, for a network with several planes or with members, whose models `trained` loads."""
        return self.build(planes[self.features], train)
