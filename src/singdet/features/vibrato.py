"""Vibrato and tremolo of sinusoidal partials (Regnier and Peeters 2009).

Every 100 ms, the strongest peaks are followed a quarter of a second to either side. A partial's vibrato
and tremolo are the amplitudes of its pitch, in cents, and of its relative magnitude at the rate from 4 to
8 Hz where each is largest. The columns are the share of partials that pass both thresholds, and the
median vibrato and tremolo. Reconstructed: the tracker, and the thresholds.
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from singdet.features import FeatureSet
from singdet.features._spectrum import Spectral, each_row
from singdet.timeline import Array

SPECTRUM = Spectral(fft_samples=1024, hop_samples=160)
EVERY, REACH, SEARCH_BINS = 10, 24, 2
LOWEST_BIN, HIGHEST_BIN = 16, 256  # 250 Hz to 4 kHz
RATES_HZ = np.arange(4, 8.1, 0.5)


@dataclass(frozen=True)
class Vibrato(FeatureSet):
    hop_samples: ClassVar[int] = EVERY * SPECTRUM.hop_samples

    partials: int = 12
    vibrato_cents: float = 10.0
    tremolo: float = 0.1

    def __post_init__(self) -> None:
        if not 0 < self.partials <= 100:
            raise ValueError("partials must be from 1 to 100")

    def __call__(self, samples: Array) -> Array:
        return each_row(self._along, samples)

    def _along(self, samples: Array) -> Array:
        bins, levels = self._partials(np.log(SPECTRUM.magnitude(samples) + 1e-4))
        magnitudes = np.exp(levels)
        vibrato, tremolo = _extent(1200 * np.log2(bins)), _extent(magnitudes / magnitudes.mean(axis=0))
        # A track that falls 20 dB under its centre has lost its partial, and wanders in noise.
        sung = (vibrato > self.vibrato_cents) & (tremolo > self.tremolo)
        sung &= np.quantile(levels, 0.1, axis=0) > levels[REACH] - np.log(10)
        columns = [sung.mean(axis=1), np.median(vibrato, axis=1), np.median(tremolo, axis=1)]
        return np.stack(columns, axis=1, dtype=np.float32)

    def _partials(self, plane: Array) -> tuple[Array, Array]:
        """The fractional bin and log magnitude of each track, `(time, centres, partials)`."""
        centres = np.arange(0, len(plane), EVERY)
        around = sliding_window_view(plane[centres, LOWEST_BIN - 1 : HIGHEST_BIN + 1], 3, axis=1)
        peaks = np.where(around.argmax(axis=-1) == 1, around[..., 1], -np.inf)
        tracks = {0: LOWEST_BIN + np.argsort(-peaks, axis=1)[:, : self.partials]}
        frames = {t: (centres[:, None] + t).clip(0, len(plane) - 1) for t in range(-REACH, REACH + 1)}
        nearby = sliding_window_view(plane, 2 * SEARCH_BINS + 1, axis=1)
        for t in sorted(frames, key=abs)[1:]:
            first = tracks[t - int(np.sign(t))] - SEARCH_BINS
            tracks[t] = (first + nearby[frames[t], first].argmax(axis=-1)).clip(SEARCH_BINS + 1)
        rows, bins = np.stack(list(frames.values())), np.stack([tracks[t] for t in frames])
        left, level, right = (plane[rows, bins + n] for n in (-1, 0, 1))
        offsets = 0.5 * (left - right) / np.minimum(left - 2 * level + right, -1e-6)
        return bins + offsets.clip(-0.5, 0.5), level


def _extent(tracks: Array) -> Array:
    time_s, taper = np.arange(len(tracks)) * 0.01, np.hanning(len(tracks))
    waves = np.exp(2j * np.pi * np.outer(RATES_HZ, time_s)) * taper * 2 / taper.sum()
    return np.asarray(abs(np.tensordot(waves, tracks - np.average(tracks, 0, taper), 1)).max(axis=0))
