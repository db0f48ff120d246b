"""From probabilities to vocal segments."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from singdet.errors import SettingsError
from singdet.timeline import FRAME_S, Segments, Series, frame_times


@dataclass(frozen=True)
class Decision:
    threshold: float = 0.5
    median_s: float = 0.0  # the width of a median filter over the probabilities
    min_duration_s: float = 0.0  # shorter gaps are closed, then shorter vocal segments dropped

    def __post_init__(self) -> None:
        if not 0 <= self.threshold <= 1:
            raise SettingsError(f"the threshold must be from 0 to 1, not {self.threshold}")
        if not 0 <= self.min_duration_s <= 3600:
            raise SettingsError(f"the minimum duration must be from 0 to 3600 s, not {self.min_duration_s}")

    def reach(self, hop_s: float) -> int:
        """How many cells the median takes on either side."""
        return round(self.median_s / hop_s / 2)

    def smooth(self, probabilities: Series) -> Series:
        reach = self.reach(probabilities.hop_s)
        windows = sliding_window_view(np.pad(probabilities.values, reach, mode="edge"), 2 * reach + 1)
        return Series(np.partition(windows, reach, axis=1)[:, reach].copy(), probabilities.hop_s)

    def segments(self, probabilities: Series, duration_s: float) -> Segments:
        active = self.smooth(probabilities).at(frame_times(duration_s)) > self.threshold
        found = Segments.where(active, hop_s=FRAME_S, duration_s=duration_s)
        shortest = self.min_duration_s - 1e-9
        return Segments.of(((a, b) for a, b in found.bridged(shortest) if b - a >= shortest), duration_s)
