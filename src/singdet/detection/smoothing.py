"""From probabilities to vocal segments."""

from dataclasses import dataclass

from singdet.errors import SettingsError
from singdet.timeline import FRAME_S, Segments, Series, frame_times, median_reach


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
        return median_reach(self.median_s, hop_s)

    def smooth(self, probabilities: Series) -> Series:
        return probabilities.median(self.median_s)

    def segments(self, probabilities: Series, duration_s: float) -> Segments:
        active = self.smooth(probabilities).at(frame_times(duration_s)) > self.threshold
        found = Segments.where(active, hop_s=FRAME_S, duration_s=duration_s)
        shortest = self.min_duration_s - 1e-9
        return Segments.of(((a, b) for a, b in found.bridged(shortest) if b - a >= shortest), duration_s)
