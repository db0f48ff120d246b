"""Onsets and offsets: the moments at which vocals start and end, and how many of them a method finds."""

from typing import Literal

import numpy as np

from singdet.metrics import Counts
from singdet.timeline import Array, Segments

WINDOW_S = 0.5  # an estimate this near a true event finds it
Kind = Literal["onset", "offset"]
KINDS: tuple[Kind, ...] = ("onset", "offset")


def times_s(vocals: Segments, kind: Kind) -> Array:
    """The recording's own start and end are no events: the vocals only go on beyond them."""
    edges = np.array([span[KINDS.index(kind)] for span in vocals])
    return np.asarray(edges[(edges > 0) & (edges < vocals.duration_s)])


def matched(truth_s: Array, estimate_s: Array, window_s: float = WINDOW_S) -> Counts:
    """Pair sorted events one to one, as `mir_eval.onset.f_measure` does.

    On a line, giving each estimate the earliest free true event in its window makes the most pairs.
    """
    pairs, free = 0, 0
    for time_s in estimate_s:
        free = max(free, int(np.searchsorted(truth_s, time_s - window_s)))
        if free < len(truth_s) and truth_s[free] <= time_s + window_s:
            pairs, free = pairs + 1, free + 1
    return Counts(tp=pairs, fp=len(estimate_s) - pairs, fn=len(truth_s) - pairs)
