"""Bootstrapping: a second classifier learns the song from the frames that the first is sure of."""

import numpy as np

from singdet.lab.parts.classifiers import Classifier
from singdet.lab.settings import Positive, Settings, Share
from singdet.timeline import Array, Series


class Adaptation(Settings):
    classifier: Classifier
    keep: Share = 0.6  # the surest share of the frames of each class
    least_s: Positive = 8.0  # with less than this of either class, the first answer stands
    weight: Share = 0.5  # of the second answer

    def __call__(self, frames: Array, first: Series, seed: int) -> Array:
        steady = first.median(1).values
        vocal = steady > 0.5
        if self.keep * min(vocal.sum(), (~vocal).sum()) * first.hop_s < self.least_s:
            return first.values
        low, high = np.quantile(steady[~vocal], self.keep), np.quantile(steady[vocal], 1 - self.keep)
        sure = (steady <= low) | (steady >= high)
        second = self.classifier.probabilities(
            self.classifier.fit([(frames[sure], vocal[sure])], seed), frames
        )
        return np.asarray((1 - self.weight) * first.values + self.weight * second)
