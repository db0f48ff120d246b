"""Log mels of a two-stage harmonic-percussive separation (Leglaive et al. 2015).

A voice wavers, so it is percussive in a long window, and harmonic in a short one. The percussive part at
4096 samples is separated again at `fft_samples`. The columns are the harmonic part's bands, then the rest's.
"""

from dataclasses import dataclass

import librosa
import numpy as np
from scipy.ndimage import median_filter

from singdet.features._spectrum import MelSpectral
from singdet.timeline import Array

LONG_SAMPLES, MEDIAN_CELLS = 4096, 17


@dataclass(frozen=True)
class Hpss(MelSpectral):
    fft_samples: int = 512
    hop_samples: int = 256
    bands: int = 40

    def __call__(self, samples: Array) -> Array:
        padded = np.pad(samples, [(0, 0)] * (samples.ndim - 1) + [(0, LONG_SAMPLES)])
        long = librosa.stft(padded, n_fft=LONG_SAMPLES, hop_length=LONG_SAMPLES // 2)
        wavering = long * (1 - harmonic_share(abs(long)))
        rest = librosa.istft(wavering, hop_length=LONG_SAMPLES // 2, length=samples.shape[-1])
        short = self.magnitude(rest)
        share = harmonic_share(short.mT).mT
        parts = [np.square(short * mask) @ self.filters for mask in (share, 1 - share)]
        return np.asarray(np.log(np.concatenate(parts, axis=-1) + 1e-7))


def harmonic_share(magnitude: Array) -> Array:
    """The soft mask of `librosa.decompose.hpss`, for `(..., bins, frames)`."""
    steady, broad = np.square(_median(magnitude)), np.square(_median(magnitude.mT).mT)
    return np.asarray((steady + 1e-20) / (steady + broad + 2e-20))


def _median(plane: Array) -> Array:
    """Along the last axis. SciPy's filter is ten times faster on one dimension than on two."""
    reach = MEDIAN_CELLS // 2
    padded = np.pad(plane, [(0, 0)] * (plane.ndim - 1) + [(reach, reach)], mode="symmetric")
    return np.asarray(median_filter(padded.ravel(), MEDIAN_CELLS).reshape(padded.shape)[..., reach:-reach])
