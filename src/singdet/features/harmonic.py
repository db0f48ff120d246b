"""The harmonic coefficient (Chou and Gu 2001), and the strength of its modulation at 4 Hz.

The coefficient is the largest, over pitches from 80 to 500 Hz, of the mean of two normalised
autocorrelations: of the waveform at the period, and of the spectrum at the pitch.
"""

from dataclasses import dataclass

import numpy as np
import scipy.fft
from scipy.ndimage import uniform_filter1d

from singdet.features._spectrum import Spectral
from singdet.timeline import SAMPLE_RATE, Array

PERIODS = np.arange(SAMPLE_RATE // 500, SAMPLE_RATE // 80 + 1)
SYLLABLES_HZ, MODULATION_S = 4, 1


@dataclass(frozen=True)
class Harmonic(Spectral):
    fft_samples: int = 1024
    hop_samples: int = 320

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.fft_samples < 512:
            raise ValueError("fft_samples must be at least 512")

    def __call__(self, samples: Array) -> Array:
        size, magnitude = self.fft_samples, self.magnitude(samples)
        spectral = np.square(abs(scipy.fft.rfft(magnitude - magnitude.mean(axis=-1, keepdims=True), size)))
        in_time, in_frequency = scipy.fft.irfft(np.square(magnitude)), scipy.fft.irfft(spectral)
        both = in_time[..., PERIODS] / (in_time[..., :1] + 1e-12)
        both += in_frequency[..., np.rint(size / PERIODS).astype(int)] / (in_frequency[..., :1] + 1e-12)
        coefficient = both.max(axis=-1) / 2
        rate_hz = SAMPLE_RATE / self.hop_samples
        width = round(MODULATION_S * rate_hz)
        swing = coefficient - uniform_filter1d(coefficient, width)
        carrier = np.exp(2j * np.pi * SYLLABLES_HZ / rate_hz * np.arange(swing.shape[-1]))
        modulation = 2 * abs(uniform_filter1d(swing * carrier, width))
        return np.stack([coefficient, modulation], axis=-1, dtype=np.float32)
