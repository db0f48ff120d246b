"""Methods, one a file. Each defines one subclass of `Network`, whose fields are its settings.

Keras is imported inside the functions that need it: every stage reads these settings, and few
have to pay for loading TensorFlow.
"""

from collections.abc import Callable
from typing import Any, ClassVar, Literal

from pydantic import field_validator

from singdet import plugins
from singdet.detection.sliding import CLIP_WINDOW, Window
from singdet.lab.settings import Amount, Augment, Count, Name, Positive, Rate, Settings, Train

Tensor = Any  # Keras has no type annotations


class Network(Settings):
    """The defaults are those of You et al. 2018."""

    paper: ClassVar[str] = "You et al. 2018"
    # What Optuna may vary: for each setting a list of choices, or {low, high, log}.
    space: ClassVar[dict[str, Any]] = {
        "dropout": {"low": 0.0, "high": 0.5},
        "weight_decay": [0.0, 0.01, 0.1],
        "augment": [False, True],
        "optimizer": ["adadelta", "adam"],
        "learning_rate": {"low": 0.3, "high": 3.0, "log": True},
    }
    gains_from_bfloat16: ClassVar[bool] = True  # on a CPU; decides `train.precision: auto`

    method: Name
    features: Name
    dropout: Rate = 0.5
    optimizer: Literal["adadelta", "adam"] = "adadelta"
    learning_rate: Positive = 1.0  # a multiple of the optimiser's usual rate
    schedule: Literal["constant", "cosine"] = "constant"
    weight_decay: Amount = 0.0
    augment: Augment | None = None
    train_on: dict[Name, Positive] = {}  # further corpora, each with its weight beside `data`'s 1
    batch_size: Count | None = None  # in place of train.batch_size

    @field_validator("augment", mode="before")
    @classmethod
    def _switch(cls, value: Any) -> Any:
        return ({} if value else None) if isinstance(value, bool) else value

    def build(self, plane: Tensor, train: Train) -> Tensor:
        """Map a standardised plane `(batch, frames, bins)` to scores for non-vocal and vocal.

        The scores are `(batch, 2)`, or `(batch, outputs, 2)` for a dense window.
        """
        raise NotImplementedError

    def check(self, features: dict[str, Any]) -> None:
        """Raise `ValueError` if the network cannot read this feature set."""

    def window(self) -> Window:
        return CLIP_WINDOW

    def excerpt_samples(self) -> int:
        """The length of a training example."""
        window = self.window()
        return window.before_samples + window.hop_samples + window.after_samples

    def epochs(self, train: Train) -> int:
        return train.epochs

    def feature_names(self) -> list[str]:
        return [self.features]

    def loss(self) -> str | Callable[[Tensor, Tensor], Tensor]:
        return "categorical_crossentropy"

    def connect(self, planes: dict[str, Tensor], train: Train, trial: int) -> Tensor:
        """`build`, for a network that takes several planes or starts from trained weights."""
        return self.build(planes[self.features], train)


def find(name: str) -> type[Network]:
    found: type[Network] = plugins.subclass_in(plugins.load(__name__, name), Network)
    return found


def parse(settings: dict[str, Any]) -> Network:
    return find(str(settings.get("method"))).model_validate(settings)
