"""From any number of channels to one, in which nothing that a listener hears has cancelled."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache

import av
import numpy as np

from singdet.errors import AudioError
from singdet.timeline import Array

# A channel is inverted if it correlates below this with the others, over the time around. Ordinary
# recordings do so only for moments, as in a wide synthesiser or the tail of a reverberation.
OPPOSED = -0.15
CONTEXT_S = 30.0
LEAST_LIVE_CONTEXT_S = 2.0
STRIDE = 41  # every so many samples tell a correlation well enough
# Rear channels are often opposed on purpose.
NEVER_INVERTED = ("B", "S", "T", "LFE")


@dataclass(frozen=True, eq=False)
class Block:
    samples: list[Array]  # float32, for each channel. Stacking them would cost a copy
    rate_hz: float
    layout: str = ""  # FFmpeg's name for it, such as 5.1

    @property
    def duration_s(self) -> float:
        return len(self.samples[0]) / self.rate_hz


def one_of_two(block: Block, channel: int) -> Array:
    if len(block.samples) != 2:
        raise AudioError(f"should be stereo, but has {len(block.samples)} channel(s)")
    return block.samples[channel]


def mixed(blocks: Iterable[Block], channels: int, layout: str, *, is_live: bool) -> Iterator[Array]:
    """Mono blocks from blocks of one layout."""
    if channels == 1:
        yield from (block.samples[0] for block in blocks)
        return
    weights, suspects = _downmix(channels, layout)
    for block, signs in _with_polarity(iter(blocks), weights, suspects, is_live=is_live):
        if channels > 2:
            yield (weights * signs) @ np.stack(block.samples)
            continue
        left, right = block.samples
        mean = left + right if signs[0] == signs[1] else left - right
        mean *= 0.5
        # Channels that are opposed for just this block would pass for silence.
        yield left if mean @ mean < 0.02 * (left @ left) else mean


@cache
def _downmix(channels: int, layout: str) -> tuple[Array, Array]:
    """Each channel's weight, and whether it could be inverted. Channels without roles are averaged."""
    mean = np.full(channels, 1 / channels, np.float32), np.ones(channels, bool)
    names = [channel.name for channel in av.AudioLayout(layout).channels] if layout and channels > 2 else []
    if "FL" not in names:
        return _downmix(6, "5.1") if channels == 6 else mean  # players take six for 5.1
    # FFmpeg's stereo downmix of one impulse on each channel in turn is its matrix.
    impulses = av.AudioFrame.from_ndarray(np.eye(channels, dtype=np.float32).reshape(1, -1), "flt", layout)
    impulses.sample_rate = 48000
    try:
        (stereo,) = av.AudioResampler("fltp", "stereo").resample(impulses)
    except av.FFmpegError:  # it has none for a lopsided layout
        return mean
    weights = stereo.to_ndarray().sum(axis=0)
    return weights / weights.sum(), np.array([not name.startswith(NEVER_INVERTED) for name in names])


def _with_polarity(
    blocks: Iterator[Block], weights: Array, suspects: Array, *, is_live: bool
) -> Iterator[tuple[Block, Array]]:
    """Each block with the sign that each channel needs. A file is read ahead, but only on suspicion."""
    signs = np.ones(len(weights), np.float32)
    ahead: deque[tuple[Block, Array]] = deque()
    behind: deque[tuple[float, Array]] = deque()
    ahead_s = behind_s = 0.0
    context = np.zeros((len(weights), len(weights)))  # the sum of the covariances behind and ahead

    def read_ahead() -> bool:
        nonlocal ahead_s, context
        if (block := next(blocks, None)) is not None:
            ahead.append((block, _covariance(block, weights)))
            ahead_s, context = ahead_s + block.duration_s, context + ahead[-1][1]
        return block is not None

    while ahead or read_ahead():
        block, covariance = ahead[0]
        opposed = suspects & (_agreement(covariance, signs) < OPPOSED)
        if opposed.any() and (not is_live or behind_s >= LEAST_LIVE_CONTEXT_S):
            while not is_live and ahead_s < CONTEXT_S and read_ahead():
                pass
            agreement = np.where(opposed, _agreement(context, signs), 1)
            if agreement.min() < OPPOSED:
                signs = signs.copy()
                signs[agreement.argmin()] *= -1
        yield block, signs
        ahead.popleft()
        behind.append((block.duration_s, covariance))
        ahead_s, behind_s = ahead_s - block.duration_s, behind_s + block.duration_s
        while behind_s > CONTEXT_S:
            duration_s, oldest = behind.popleft()
            behind_s, context = behind_s - duration_s, context - oldest


def _covariance(block: Block, weights: Array) -> Array:
    """Of the weighted channels, scaled to the block's duration so that loud moments count no more."""
    samples = np.array([row[::STRIDE] for row in block.samples], float)
    sums = samples.sum(axis=1)
    covariance = (samples @ samples.T - sums[:, None] * sums / samples.shape[1]) * weights[:, None] * weights
    return np.asarray(covariance * (block.duration_s / (covariance.trace() + 1e-9)))


def _agreement(covariance: Array, signs: Array) -> Array:
    """Each channel's correlation with the sum of the others, lessened where their levels differ."""
    own = covariance.diagonal()
    shared = signs * (covariance @ signs) - own
    others = signs @ covariance @ signs - own - 2 * shared
    return np.asarray(2 * shared / (own + others + 1e-9))
