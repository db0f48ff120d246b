"""Putting decoded frames at the times that a player shows for them.

FFmpeg's `aresample=async` does part of this. But it holds a whole gap in memory, drops all that follows a
clock that starts again, and does not say what it filled in.
"""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

import av

if TYPE_CHECKING:
    Packet = av.Packet[Any]
else:
    Packet = av.Packet  # which only its stubs make generic
Sound = av.AudioFrame | float  # a number is that many seconds of silence

JITTER_S = 0.1  # stamps are rounded, or taken from the wall clock. FFmpeg allows as much
ROUNDING_S = 0.005
# ASF and RealMedia stamp only groups of frames. Broadcasts and FLAC are fine enough to show one frame.
OWN_JITTER_S = {"asf": 0.5, "rm": 0.5, "mpegts": 0.015, "flac": ROUNDING_S}
WARY_S = 1.0  # for so long after a damaged packet, even a short jump is a loss and not jitter
CONFIRMATION_S = 0.5  # a jump that does not last this long is a damaged stamp
LONGEST_OVERLAP_S, LONGEST_GAP_S = 0.5, 3600.0  # a longer jump is a new clock, as where recordings are joined


class Clock:
    """With `has_picture`, audio that runs ahead of its stamps is dropped, to keep in step with it."""

    def __init__(self, kind: str, tick_s: float, *, has_picture: bool) -> None:
        self._jitter_s = OWN_JITTER_S.get(kind, JITTER_S)
        self._tick_s, self._has_picture = tick_s, has_picture
        self._ahead_s = 0.0
        self.gaps_s = 0.0

    def follow(self, frames: Iterable[av.AudioFrame | Packet]) -> Iterator[Sound]:
        """The frames, with silence in their gaps. A packet among them marks damage."""
        due_s: float | None = None  # the stamp that the next frame should have
        wary_s = 0.0
        held: list[av.AudioFrame] = []  # since a jump that is not yet confirmed
        jump_s = held_s = 0.0
        for frame in frames:
            stamp = frame.pts
            if due_s is None and stamp is not None:
                due_s = stamp * self._tick_s
            if isinstance(frame, av.Packet):
                wary_s = WARY_S
                continue
            if due_s is None:
                yield frame
                continue
            drift_s = 0.0 if stamp is None else stamp * self._tick_s - due_s
            jumped = abs(drift_s) > (ROUNDING_S if wary_s > 0 else self._jitter_s)
            if jumped:
                if jump_s > 0 and drift_s > 0:  # one gap after another
                    yield from self._after_jump(jump_s, held)
                    jump_s = 0.0
                else:  # the held frames' stamps were wrong, so only the sum of both jumps counts
                    yield from held
                held, held_s, jump_s, due_s = [], 0.0, jump_s + drift_s, due_s + drift_s
            duration_s = frame.samples / frame.sample_rate
            due_s, wary_s = due_s + duration_s, wary_s - duration_s
            if not (jumped or held):
                yield frame
                continue
            held.append(frame)
            held_s += duration_s
            if held_s >= CONFIRMATION_S and len(held) > 1:
                yield from self._after_jump(jump_s, held)
                held, jump_s = [], 0.0
        yield from self._after_jump(jump_s, held)

    def _after_jump(self, jump_s: float, frames: list[av.AudioFrame]) -> Iterator[Sound]:
        if -LONGEST_OVERLAP_S <= jump_s <= LONGEST_GAP_S:
            self._ahead_s -= jump_s
        if self._ahead_s < -ROUNDING_S:
            gap_s, self._ahead_s = -self._ahead_s, 0.0
            self.gaps_s += gap_s
            yield gap_s
        for frame in frames:
            duration_s = frame.samples / frame.sample_rate
            if self._has_picture and self._ahead_s >= duration_s:
                self._ahead_s -= duration_s
            else:
                yield frame
