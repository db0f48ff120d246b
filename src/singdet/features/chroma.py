"""The power of the twelve pitch classes from C, over that of the strongest."""

from dataclasses import dataclass

import numpy as np
from librosa.filters import chroma

from singdet.features._spectrum import Spectral
from singdet.timeline import SAMPLE_RATE, Array


@dataclass(frozen=True)
class Chroma(Spectral):
    def __call__(self, samples: Array) -> Array:
        filters = chroma(sr=SAMPLE_RATE, n_fft=self.fft_samples)
        classes = np.square(self.magnitude(samples)) @ filters.T
        return np.asarray(classes / (classes.max(axis=-1, keepdims=True) + 1e-12))
