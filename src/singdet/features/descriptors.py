"""Temporal and spectral descriptors, one column for each of `names`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from singdet.features._spectrum import Spectral, band_filters
from singdet.timeline import Array

Name = Literal[
    "envelope", "energy", "zero_crossings", "centroid", "bandwidth", "skewness", "kurtosis", "rolloff",
    "flux", "flatness", "band_ratio", "sharpness",
]  # fmt: skip
TINY = 1e-10


@dataclass(frozen=True)
class Descriptors(Spectral):
    fft_samples: int = 512
    hop_samples: int = 320
    names: tuple[Name, ...] = get_args(Name)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.names:
            raise ValueError("names must list at least one descriptor")

    def __call__(self, samples: Array) -> Array:
        # librosa has half of these, and would normalise the spectrum again for each.
        frames, magnitude, hz = self.frames(samples), self.magnitude(samples) + TINY, self.bins_hz
        power, shares = np.square(magnitude), magnitude / magnitude.sum(axis=-1, keepdims=True)
        centroid = shares @ hz
        offsets = hz - centroid[..., None]
        squares = shares * offsets * offsets
        variance = squares.sum(axis=-1)
        floored = np.maximum(power, TINY)
        columns: dict[str, Callable[[], Array]] = {
            "envelope": lambda: abs(frames).max(axis=-1),
            "energy": lambda: 10 * np.log10(np.square(frames).mean(axis=-1) + TINY),
            "zero_crossings": lambda: np.diff(frames < 0).sum(axis=-1) / self.fft_samples,
            "centroid": lambda: centroid,
            "bandwidth": lambda: np.sqrt(variance),
            "skewness": lambda: (squares * offsets).sum(axis=-1) / variance**1.5,
            "kurtosis": lambda: (squares * offsets * offsets).sum(axis=-1) / variance**2,
            "rolloff": lambda: hz[np.argmax(shares.cumsum(axis=-1) >= 0.85, axis=-1)],
            "flux": lambda: np.linalg.norm(np.diff(shares, axis=-2, prepend=shares[..., :1, :]), axis=-1),
            "flatness": lambda: np.exp(np.log(floored).mean(axis=-1)) / floored.mean(axis=-1),
            "band_ratio": lambda: 10 * np.log10((power @ (hz < 2000)) / (power @ (hz >= 2000))),
            "sharpness": lambda: _sharpness(power, hz),
        }
        return np.stack([columns[name]() for name in self.names], axis=-1, dtype=np.float32)


def _sharpness(power: Array, hz: Array) -> Array:
    """The centroid of loudness over Bark bands, with more weight from band 15 on (Peeters 2004)."""
    barks = np.arange(1, 21)
    loudness = (power @ band_filters(hz, 600 * np.sinh(np.arange(21) / 6))) ** 0.23
    weights = np.where(barks < 15, 1, 0.066 * np.exp(0.171 * barks))
    return np.asarray(0.11 * (loudness @ (barks * weights)) / loudness.sum(axis=-1))
