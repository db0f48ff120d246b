"""Perceptual linear prediction (Hermansky 1990): cepstra 1 to `order`, then the log of the residual.

With `rasta`, each band's log power is band-passed over time (Hermansky and Morgan 1994), which
removes any fixed filter. That filter's constants are for a hop of 10 ms.
"""

from dataclasses import dataclass

import numpy as np
from scipy.signal import lfilter

from singdet.features._prediction import cepstrum, levinson
from singdet.features._spectrum import Spectral
from singdet.timeline import Array

BANDS = 21
RASTA = [0.2, 0.1, 0, -0.1, -0.2], [1, -0.94]


@dataclass(frozen=True)
class Plp(Spectral):
    fft_samples: int = 400
    hop_samples: int = 160
    order: int = 12
    rasta: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 0 < self.order < BANDS:
            raise ValueError(f"order must be from 1 to {BANDS - 1}")

    def __call__(self, samples: Array) -> Array:
        barks = 6 * np.arcsinh(self.bins_hz / 600)
        centres = np.linspace(0, barks[-1], BANDS, dtype=np.float32)
        offsets = barks[:, None] - centres
        masking = 10 ** np.minimum(0, np.minimum(offsets + 0.5, -2.5 * (offsets - 0.5))).clip(-10)
        bands = np.square(self.magnitude(samples)) @ masking + 1e-10
        if self.rasta:
            logs = np.log(bands)
            bands = np.exp(lfilter(*RASTA, logs - logs[..., :1, :], axis=-2))
        squared_hz = np.square(600 * np.sinh(centres / 6))
        hearing = (squared_hz / (squared_hz + 1.6e5)) ** 2 * (squared_hz + 1.44e6) / (squared_hz + 9.61e6)
        loudness = np.cbrt(bands * hearing)
        loudness[..., [0, -1]] = loudness[..., [1, -2]]  # the outer bands are half empty
        a, residual = levinson(loudness, self.order)
        return np.concatenate([cepstrum(a), np.log(residual)[..., None]], axis=-1, dtype=np.float32)
