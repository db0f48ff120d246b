"""Mel-frequency cepstral coefficients without the 0th: 63 x 80 for a clip (You et al. 2018)."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from singdet.features._spectrum import MelSpectral
from singdet.timeline import Array


@dataclass(frozen=True)
class Mfcc(MelSpectral):
    coefficients: int = 80

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 0 < self.coefficients < self.bands:
            raise ValueError("coefficients must be at least 1, and fewer than bands")

    def __call__(self, samples: Array) -> Array:
        decibels = 10 * np.log10(np.maximum(self.mel_power(samples), 1e-10))
        decibels = np.maximum(decibels, decibels.max(axis=(-2, -1), keepdims=True) - 80)
        return np.asarray(decibels @ _cosines(self.bands, self.coefficients))


@cache
def _cosines(bands: int, coefficients: int) -> Array:
    """The orthonormal DCT-II from its first coefficient on. Importing SciPy's would double start-up time."""
    angles = np.outer(np.arange(bands) + 0.5, np.arange(1, coefficients + 1)) * (np.pi / bands)
    return np.asarray(np.cos(angles) * np.sqrt(2 / bands), np.float32)
