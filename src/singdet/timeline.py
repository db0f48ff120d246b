"""Time: spans of it (`Segments`) and values along it (`Series`).

Spans are half open, in seconds. Audio is mono at `SAMPLE_RATE`. Frames are scored on a grid of
`FRAME_S`: a span covers the frames from `round(start / FRAME_S)` up to `round(end / FRAME_S)`.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

SAMPLE_RATE = 16_000
FRAME_S = 0.01

Array = NDArray[Any]
Span = tuple[float, float]


def frame_index(time_s: float) -> int:
    return round(time_s / FRAME_S)


def frame_times(duration_s: float) -> Array:
    """The centre of each frame of the scoring grid."""
    return (np.arange(frame_index(duration_s)) + 0.5) * FRAME_S


def excerpt(samples: Array, start: int, length: int) -> Array:
    """`length` samples from `start`, with silence wherever that lies outside the audio."""
    result = np.zeros(length, np.float32)
    first, last = max(start, 0), min(start + length, len(samples))
    if last > first:
        result[first - start : last - start] = samples[first:last]
    return result


def median_reach(width_s: float, hop_s: float) -> int:
    """How many cells a median filter takes on either side."""
    return round(width_s / hop_s / 2)


def rms(samples: Array) -> float:
    return float(np.sqrt(samples @ samples / len(samples)))


@dataclass(frozen=True)
class Segments:
    """Sorted spans that neither touch nor overlap, within a recording of `duration_s`."""

    spans: tuple[Span, ...]
    duration_s: float

    @classmethod
    def of(cls, spans: Iterable[Span], duration_s: float) -> Self:
        """The union of any spans, cut to the recording."""
        merged: list[Span] = []
        for start, end in sorted(spans):
            start, end = max(float(start), 0.0), min(float(end), duration_s)
            if end <= start:
                continue
            if merged and start <= merged[-1][1]:
                merged[-1] = (merged[-1][0], max(merged[-1][1], end))
            else:
                merged.append((start, end))
        return cls(tuple(merged), duration_s)

    @classmethod
    def where(cls, active: Array, *, hop_s: float, duration_s: float, start_s: float = 0) -> Self:
        """The runs of true cells. The first and last cells reach to the recording's ends."""
        edges = np.flatnonzero(np.diff(active.astype(np.int8), prepend=0, append=0))
        times = np.round(start_s + edges * hop_s, 6)
        times[edges == 0] = 0
        times[edges == len(active)] = duration_s
        return cls.of(zip(times[::2], times[1::2], strict=True), duration_s)

    def __iter__(self) -> Iterator[Span]:
        return iter(self.spans)

    def __len__(self) -> int:
        return len(self.spans)

    def __getitem__(self, index: int) -> Span:
        return self.spans[index]

    @property
    def total_s(self) -> float:
        return sum(end - start for start, end in self)

    def gaps(self) -> "Segments":
        edges = [0.0, *(time for span in self for time in span), self.duration_s]
        return Segments.of(zip(edges[::2], edges[1::2], strict=True), self.duration_s)

    def bridged(self, shorter_than_s: float) -> "Segments":
        """With the short gaps between spans closed."""
        gaps = [(a, b) for (_, a), (b, _) in pairwise(self) if b - a < shorter_than_s]
        return Segments.of([*self, *gaps], self.duration_s)

    def partition(self) -> list[tuple[float, float, bool]]:
        """The whole recording as rows of start, end and whether the row is one of the spans."""
        return sorted([*((*s, True) for s in self), *((*s, False) for s in self.gaps())])

    def covers(self, times_s: Array) -> Array:
        return np.asarray(np.searchsorted(np.ravel(self.spans), times_s, side="right") % 2 == 1)

    def frames(self) -> Array:
        """One boolean for each frame of the scoring grid."""
        active = np.zeros(frame_index(self.duration_s), bool)
        for start, end in self:
            active[frame_index(start) : frame_index(end)] = True
        return active


@dataclass(frozen=True, eq=False)
class Series:
    """Values on a regular grid. Value `i` describes the time from `i` to `i + 1` hops."""

    values: Array
    hop_s: float

    def __len__(self) -> int:
        return len(self.values)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self.values, dtype, copy=copy)

    @property
    def times_s(self) -> Array:
        """The centre of each cell."""
        return (np.arange(len(self.values)) + 0.5) * self.hop_s

    def median(self, width_s: float) -> "Series":
        """Each value replaced by the median of those within half of `width_s`."""
        reach = median_reach(width_s, self.hop_s)
        windows = sliding_window_view(np.pad(self.values, reach, mode="edge"), 2 * reach + 1)
        return Series(np.partition(windows, reach, axis=1)[:, reach].copy(), self.hop_s)

    def at(self, times_s: Array) -> Array:
        """Values interpolated between cell centres, and held beyond the outer ones."""
        return np.asarray(np.interp(times_s, self.times_s, self.values))
