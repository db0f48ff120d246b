"""The magnitude spectrogram of You et al. 2018: 63 x 1024 for a clip."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from singdet.features._spectrum import HAMMING, Spectral
from singdet.timeline import Array

FLOOR = 0.01  # just above the rounding noise of 16-bit audio, and the holes that codecs leave


@dataclass(frozen=True)
class Stft(Spectral):
    """Hamming window, without the Nyquist bin. The paper's magnitudes are linear."""

    log: bool = True
    taper: ClassVar[float] = HAMMING

    def __call__(self, samples: Array) -> Array:
        return self.magnitude(
            samples, lambda block: np.log(block[:, :-1] + FLOOR) if self.log else block[:, :-1]
        )
