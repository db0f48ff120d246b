"""The twice-iterated composite Fourier transform (Maddage et al. 2004), on frames one beat long.

It is the transform of a frame's magnitude spectrum, so evenly spaced harmonics make pulses at the pitch
period and its multiples, and broad harmonics, such as a voice's, make those pulses die away sooner. Each
column is the log of the share of its energy from 1 ms up to one of `limits_ms`. Reconstructed: the limits,
and frames that slide along the song where the paper's start on the beat.
"""

from dataclasses import dataclass
from typing import ClassVar

import librosa
import numpy as np
import scipy.fft

from singdet.features import FeatureSet
from singdet.features._spectrum import MelSpectral, Spectral, each_row
from singdet.timeline import SAMPLE_RATE, Array

ONSETS = MelSpectral(fft_samples=512, hop_samples=512, bands=32)


@dataclass(frozen=True)
class Ticft(FeatureSet):
    hop_samples: ClassVar[int] = 3200

    limits_ms: tuple[int, ...] = (20,)

    def __post_init__(self) -> None:
        if not self.limits_ms or not 2 <= min(self.limits_ms) <= max(self.limits_ms) <= 100:
            raise ValueError("limits_ms must be from 2 to 100")

    def __call__(self, samples: Array) -> Array:
        return each_row(self._along, samples)

    def _along(self, samples: Array) -> Array:
        size = 2 * scipy.fft.next_fast_len(round(beat_s(samples) * SAMPLE_RATE / 2), real=True)
        # Pre-emphasis, without which the bass would decide everything.
        spectra = Spectral(size, self.hop_samples).magnitude(np.diff(samples, prepend=samples[:1]))
        twice = scipy.fft.irfft(spectra)[:, SAMPLE_RATE // 1000 : size // 2]
        energy = np.cumsum(np.square(twice) + 1e-20, axis=1)
        return np.asarray(
            np.log(energy[:, (np.array(self.limits_ms) - 1) * SAMPLE_RATE // 1000] / energy[:, -1:])
        )


def beat_s(samples: Array) -> float:
    """From 0.25 to 1 s."""
    rises = np.maximum(np.diff(np.log(ONSETS.mel_power(samples) + 1e-6), axis=0, prepend=0), 0).mean(axis=1)
    rises[0] = 0
    (tempo,) = librosa.feature.tempo(onset_envelope=rises, sr=SAMPLE_RATE, hop_length=ONSETS.hop_samples)
    return float(np.clip(60 / tempo, 0.25, 1))
