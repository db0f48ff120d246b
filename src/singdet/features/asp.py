"""What MPEG-7's audio spectrum projection projects: the normalised spectrum envelope, then its norm.

The envelope is the power in dB of quarter-octave bands from 62.5 Hz to 8 kHz, and of the band below.
The basis is learned from the training songs, so it belongs to the method: see `Classical.projection`.
"""

from dataclasses import dataclass

import numpy as np

from singdet.features._spectrum import Spectral, band_filters
from singdet.timeline import Array

EDGES_HZ = np.array([0, *np.geomspace(62.5, 8000, 29)])


@dataclass(frozen=True)
class Asp(Spectral):
    fft_samples: int = 1024
    hop_samples: int = 320

    def __call__(self, samples: Array) -> Array:
        power = np.square(self.magnitude(samples) / self.fft_samples) @ band_filters(self.bins_hz, EDGES_HZ)
        decibels = 10 * np.log10(power + 1e-12)
        norm = np.linalg.norm(decibels, axis=-1, keepdims=True)
        return np.concatenate([decibels / norm, norm], axis=-1)
