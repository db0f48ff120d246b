"""Answering a stream as it arrives, with the very decisions that the whole recording would get."""

import math
from collections.abc import Callable, Iterable

import numpy as np

from singdet.audio import LIVE_BLOCK_S
from singdet.detection.detector import Counted, Detection, Detector
from singdet.timeline import SAMPLE_RATE, Array, Segments, Series

STEP_S = 0.5


def delay_s(detector: Detector) -> float:
    """The most audio that can arrive after a moment before that moment is answered."""
    window = detector.bundle.window
    waiting_s = (window.step_hops * window.hop_s or STEP_S) + LIVE_BLOCK_S
    return window.after_samples / SAMPLE_RATE + (_unsettled(detector) + 1) * window.hop_s + waiting_s


def follow(
    detector: Detector, blocks: Iterable[Array], report: Callable[[float, float, bool], None]
) -> Detection:
    """Call `report(start_s, end_s, vocal)` for each stretch that later audio can no longer change."""
    hop_s, margin = detector.bundle.window.hop_s, _unsettled(detector)
    counted, parts = Counted(blocks), []
    recent, first, told = np.zeros(0, np.float32), 0, 0  # `first` and `told` count hops from the start

    def tell(vocals: Segments, offset_s: float, until_s: float) -> None:
        for start, end, vocal in vocals.partition():
            start, end = round(max(start + offset_s, told * hop_s), 3), round(min(end + offset_s, until_s), 3)
            if end > start:
                report(start, end, vocal)

    for part in detector.probabilities(counted, step_s=STEP_S):
        parts.append(part)
        recent = np.concatenate([recent, part])
        settled = first + len(recent) - margin - 1  # the last hop may reach past the audio's end
        if settled > told:
            tell(
                detector.decision.segments(Series(recent, hop_s), len(recent) * hop_s),
                first * hop_s,
                settled * hop_s,
            )
            told, kept = settled, max(first, settled - margin)
            recent, first = recent[kept - first :], kept
    detection = detector.decide(parts, counted)
    tell(detection.segments, 0, detection.duration_s)
    return detection


def _unsettled(detector: Detector) -> int:
    """How many hops on either side a decision depends on."""
    decision, hop_s = detector.decision, detector.bundle.window.hop_s
    return decision.reach(hop_s) + 1 + math.ceil(2 * decision.min_duration_s / hop_s)
