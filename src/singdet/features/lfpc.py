"""Log frequency power coefficients (Nwe et al. 2004): the mean power, in dB, of bands from 130 Hz up.

With `attenuation_db`, the notes of the recording's key are turned down first: instruments sit on them
more exactly than a voice does. Reconstructed: the key is the seven strongest pitch classes, and the
attenuation falls off linearly to nothing half a semitone away.
"""

from dataclasses import dataclass

import numpy as np

from singdet.features._spectrum import Spectral, band_filters
from singdet.timeline import Array


@dataclass(frozen=True)
class Lfpc(Spectral):
    hop_samples: int = 320
    bands: int = 12
    attenuation_db: float = 0.0

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.bands < 1 or self.attenuation_db < 0:
            raise ValueError("bands must be at least 1, and attenuation_db not negative")

    def __call__(self, samples: Array) -> Array:
        power = np.square(self.magnitude(samples))
        if self.attenuation_db:
            semitones = 12 * np.log2(np.maximum(self.bins_hz, 1) / 440)
            nearness = np.maximum(1 - 2 * abs((semitones[:, None] - np.arange(12) + 6) % 12 - 6), 0)
            strength = power.sum(axis=-2) @ (nearness * (self.bins_hz[:, None] > 130))
            key = strength >= np.sort(strength)[..., -7:-6]
            power *= 10 ** (key @ nearness.T * -self.attenuation_db / 10)[..., None, :]
        filters = band_filters(self.bins_hz, np.geomspace(130, 8000, self.bands + 1))
        return np.asarray(10 * np.log10(power @ (filters / filters.sum(axis=0)) + 1e-10))
