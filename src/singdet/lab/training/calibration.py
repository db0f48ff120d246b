"""Platt scaling: a line that maps a method's log odds to calibrated ones."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from singdet.lab.corpora.draws import thinned
from singdet.timeline import Array

MOST_POINTS = 50_000


@dataclass(frozen=True)
class Line:
    slope: float = 1.0
    intercept: float = 0.0

    @classmethod
    def fit(cls, truth: Array, probabilities: Array) -> Self:
        """It changes nothing for a method that has learned nothing."""
        from scipy.special import logit
        from sklearn.linear_model import LogisticRegression

        truth, probabilities = thinned(truth, MOST_POINTS), thinned(probabilities, MOST_POINTS)
        odds = logit(probabilities.astype(float).clip(1e-6, 1 - 1e-6))
        if truth.all() or not truth.any():
            return cls()
        found = LogisticRegression().fit(odds[:, None], truth)
        return cls(found.coef_.item(), found.intercept_.item()) if found.coef_.item() > 0 else cls()

    @property
    def threshold(self) -> float:
        """The probability that becomes 0.5."""
        return float(0.5 - 0.5 * np.tanh(self.intercept / self.slope / 2))
