"""Combining trained members (You et al. 2018): by vote, or by a post-classifier on their outputs."""

import warnings
from collections.abc import Callable
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from singdet.errors import SingdetError
from singdet.lab.settings import Name, Settings, Whole
from singdet.timeline import Array, Series

Combine = Callable[[Array], Array]  # (examples, members) to (examples,)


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

    @property
    def uses_holdout(self) -> bool:
        return self.kind == "post" and self.fit_on == "holdout"


def vote(*, soft: bool) -> Combine:
    """The share of members that say vocal or, if `soft`, the mean of their probabilities."""
    return lambda outputs: np.mean(outputs if soft else outputs > 0.5, axis=1)


def post_classifier(outputs: Array, truth: Array, *, hidden_units: int, seed: int) -> Combine:
    """One sigmoid layer, after a hidden one if it has units."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression
    from sklearn.neural_network import MLPClassifier

    if len(np.unique(truth)) < 2:
        raise SingdetError("the held-out songs lack one class of clip; raise holdout.share")
    classifier = LogisticRegression(C=10)
    if hidden_units:
        classifier = MLPClassifier((hidden_units,), "logistic", solver="lbfgs", alpha=0.1, random_state=seed)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        classifier.fit(outputs, truth)
    return lambda outputs: classifier.predict_proba(outputs)[:, 1]


def along(members: list[Series], combine: Combine) -> Series:
    """Along a song, members meet on the finest of their grids."""
    finest = min(members, key=lambda series: series.hop_s)
    outputs = np.column_stack([member.at(finest.times_s) for member in members])
    return Series(combine(outputs).astype(np.float32), finest.hop_s)
