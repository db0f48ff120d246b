"""Linear prediction coefficients, by the autocorrelation method: `a[1..order]` of `1 + a[1]/z + ...`."""

from dataclasses import dataclass

import numpy as np

from singdet.features._prediction import levinson
from singdet.features._spectrum import Spectral
from singdet.timeline import Array


@dataclass(frozen=True)
class Lpc(Spectral):
    fft_samples: int = 512
    hop_samples: int = 320
    order: int = 12

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 0 < self.order <= self.fft_samples // 8:
            raise ValueError("order must be from 1 to an eighth of fft_samples")

    def __call__(self, samples: Array) -> Array:
        return levinson(np.square(self.magnitude(samples)), self.order)[0].astype(np.float32)
