"""Vocal variance (Lehner et al. 2014): the variance of the first MFCCs over neighbouring frames.

Singers change the shape of their spectrum from sound to sound, and most instruments do not.
"""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import uniform_filter1d

from singdet.features.mfcc import Mfcc
from singdet.timeline import Array


@dataclass(frozen=True)
class VocalVariance(Mfcc):
    hop_samples: int = 1600
    bands: int = 30
    coefficients: int = 5
    span_frames: int = 11

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.span_frames < 2:
            raise ValueError("span_frames must be at least 2")

    def __call__(self, samples: Array) -> Array:
        mfcc = super().__call__(samples).astype(float)
        mean, square = (uniform_filter1d(x, self.span_frames, axis=-2) for x in (mfcc, mfcc * mfcc))
        return np.asarray(np.maximum(square - mean * mean, 0), np.float32)
