"""The short-time spectrum and the mel scale, with librosa's conventions, batched in float32."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import ClassVar

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from singdet.features import FeatureSet
from singdet.timeline import SAMPLE_RATE, Array

HANN, HAMMING = 0.5, 0.54
CACHED_SAMPLES = 2**17


@dataclass(frozen=True)
class Spectral(FeatureSet):
    """Frame `i` is centred on sample `i * hop_samples`; the audio is padded with silence."""

    fft_samples: int = 2048
    hop_samples: int = 512
    taper: ClassVar[float] = HANN

    def __post_init__(self) -> None:
        if not 0 < self.hop_samples <= self.fft_samples or self.fft_samples % 2:
            raise ValueError("fft_samples must be even, and hop_samples from 1 to fft_samples")

    @property
    def bins_hz(self) -> Array:
        return np.fft.rfftfreq(self.fft_samples, 1 / SAMPLE_RATE).astype(np.float32)

    def frames(self, samples: Array) -> Array:
        size = self.fft_samples
        padded = np.pad(samples, [(0, 0)] * (samples.ndim - 1) + [(size // 2, size // 2)])
        return sliding_window_view(padded, size, axis=-1)[..., :: self.hop_samples, :]

    def magnitude(self, samples: Array, then: Callable[[Array], Array] = np.asarray) -> Array:
        """`then` maps a few frames' magnitudes at a time, while they are in the processor's cache."""
        # NumPy keeps to float32 only when it scales the result, so the window undoes that scaling.
        window, frames = _window(self.fft_samples, self.taper) * self.fft_samples, self.frames(samples)
        step = max(CACHED_SAMPLES // self.fft_samples, 1)
        blocks = [
            then(np.abs(np.fft.rfft(row[start : start + step] * window, norm="forward")))
            for row in (frames if frames.ndim == 3 else [frames])
            for start in range(0, len(row), step)
        ]
        return np.concatenate(blocks).reshape(*frames.shape[:-1], -1)


@dataclass(frozen=True)
class MelSpectral(Spectral):
    bands: int = 128
    fmin_hz: float = 0.0
    fmax_hz: float = SAMPLE_RATE / 2

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 0 < self.bands <= self.fft_samples // 2:
            raise ValueError("bands must be from 1 to half of fft_samples")
        if not 0 <= self.fmin_hz < self.fmax_hz <= SAMPLE_RATE / 2:
            raise ValueError(f"fmin_hz and fmax_hz must rise, within 0 to {SAMPLE_RATE // 2}")

    @property
    def filters(self) -> Array:
        return _mel_filters(self.fft_samples, self.bands, self.fmin_hz, self.fmax_hz)

    def mel_power(self, samples: Array) -> Array:
        filters = self.filters
        return self.magnitude(samples, lambda block: np.square(block) @ filters)


def each_row(extract: Callable[[Array], Array], samples: Array) -> Array:
    """Apply what takes one recording to a batch of them."""
    return extract(samples) if samples.ndim == 1 else np.stack([extract(row) for row in samples])


def band_filters(bins_hz: Array, edges_hz: Array) -> Array:
    """`(bins, bands)`: the share of each bin's width that lies between neighbouring edges."""
    below = np.clip((edges_hz - bins_hz[:, None]) / bins_hz[1] + 0.5, 0, 1)
    return np.asarray(np.diff(below, axis=1), np.float32)


@cache
def _window(size: int, taper: float) -> Array:
    return (taper - (1 - taper) * np.cos(2 * np.pi * np.arange(size) / size)).astype(np.float32)


@cache
def _mel_filters(fft_samples: int, bands: int, fmin_hz: float, fmax_hz: float) -> Array:
    """Triangles of equal area on Slaney's scale: linear up to 1 kHz (15 mel), then logarithmic."""
    step = np.log(6.4) / 27
    low, high = (f * 0.015 if f < 1000 else 15 + np.log(f / 1000) / step for f in (fmin_hz, fmax_hz))
    mels = np.linspace(low, high, bands + 2)
    hz = np.where(mels < 15, mels / 0.015, 1000 * np.exp((mels - 15) * step))
    bins_hz = np.fft.rfftfreq(fft_samples, 1 / SAMPLE_RATE)
    triangles = [np.interp(bins_hz, hz[i : i + 3], [0, 2 / (hz[i + 2] - hz[i]), 0]) for i in range(bands)]
    return np.stack(triangles, axis=1).astype(np.float32)
