"""Counts of right and wrong decisions, and the scores derived from them.

Vocal is the positive class. Scores are fractions; one whose denominator is zero is 0.
"""

from dataclasses import astuple, dataclass
from typing import Self

import numpy as np

from singdet.timeline import Array


@dataclass(frozen=True)
class Counts:
    tp: int = 0
    fp: int = 0
    tn: int = 0
    fn: int = 0

    @classmethod
    def of(cls, truth: Array, estimate: Array) -> Self:
        """Compare two boolean arrays of one shape."""
        tp = int(np.count_nonzero(truth & estimate))
        fp = int(np.count_nonzero(estimate)) - tp
        fn = int(np.count_nonzero(truth)) - tp
        return cls(tp=tp, fp=fp, tn=truth.size - tp - fp - fn, fn=fn)

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(*(a + b for a, b in zip(astuple(self), astuple(other), strict=True)))

    @property
    def n(self) -> int:
        return self.tp + self.fp + self.tn + self.fn

    @property
    def accuracy(self) -> float:
        return (self.tp + self.tn) / max(self.n, 1)

    def scores(self) -> dict[str, float]:
        return {
            "n": self.n,
            "accuracy": self.accuracy,
            "precision": self.tp / max(self.tp + self.fp, 1),
            "recall": self.tp / max(self.tp + self.fn, 1),
            "f1": 2 * self.tp / max(2 * self.tp + self.fp + self.fn, 1),
            "vocal_missed": self.fn,
            "false_vocal": self.fp,
        }
