"""Log mel power relative to the level around it, so that gain changes nothing."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from singdet.features._spectrum import MelSpectral
from singdet.timeline import Array

FLOOR = 1e-5  # 50 dB under the mean band


@dataclass(frozen=True)
class LogMel(MelSpectral):
    """The level is the mean power over all bands and `level_frames` frames to either side."""

    fft_samples: int = 1024
    bands: int = 80
    fmin_hz: float = 80.0
    fmax_hz: float = 7200.0
    level_frames: int = 24

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.level_frames < 0:
            raise ValueError("level_frames must not be negative")

    def __call__(self, samples: Array) -> Array:
        power = self.mel_power(samples)
        reach = [(0, 0)] * (power.ndim - 2) + [(self.level_frames, self.level_frames)]
        padded = np.pad(power.mean(axis=-1), reach, mode="symmetric")
        level = sliding_window_view(padded, 2 * self.level_frames + 1, axis=-1).mean(axis=-1)
        return np.asarray(np.log(power / (level[..., None] + 1e-12) + FLOOR))
