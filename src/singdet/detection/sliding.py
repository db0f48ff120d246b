"""Moving a network along a recording. The lab and the detector both predict through this."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from singdet.timeline import SAMPLE_RATE, Array, excerpt

CLIP_SAMPLES = 2 * SAMPLE_RATE

# Maps excerpts (batch, samples) to vocal probabilities: (batch,), or (batch, outputs) if dense.
Predict = Callable[[Array], Array]


@dataclass(frozen=True)
class Window:
    """What a network looks at: an output covers one hop, and depends on the context around it.

    A dense network takes audio of any length and gives an output for each hop; its context is a
    whole number of hops. Any other takes exactly one hop with its context, and gives one output.

    A network whose reach is not finite sets `step_hops`. It then always gets the same excerpts of a
    recording: that many hops at a time, with their context.
    """

    hop_samples: int
    before_samples: int
    after_samples: int
    dense: bool = False
    step_hops: int = 0

    @property
    def hop_s(self) -> float:
        return self.hop_samples / SAMPLE_RATE


CLIP_WINDOW = Window(hop_samples=8000, before_samples=12000, after_samples=12000)


def slide(
    blocks: Iterable[Array], predict: Predict, window: Window, *, step_s: float | None = None
) -> Iterator[Array]:
    """Yield the probabilities of successive hops, about `step_s` at a time, as audio arrives.

    The result depends neither on how the audio is cut into blocks nor on `step_s`.
    """
    hop = window.hop_samples
    step_s = step_s or (60 if window.dense else 16)  # long beside the context, and small in memory
    step = (window.step_hops or max(1, round(step_s / window.hop_s))) * hop
    held: list[Array] = []
    n_held = 0
    context = 0  # how many of the held samples have been answered already
    for block in blocks:
        held.append(block)
        n_held += len(block)
        if n_held - context < step + window.after_samples:
            continue
        samples = held[0] if len(held) == 1 else np.concatenate(held)
        while len(samples) - context >= step + window.after_samples:
            needed = samples[: context + step + window.after_samples]
            yield _answer(needed, context, step // hop, predict, window)
            spent = max(0, context + step - window.before_samples)
            samples, context = samples[spent:], context + step - spent
        held, n_held = [samples], len(samples)
    if n_held > context:
        yield _answer(np.concatenate(held), context, math.ceil((n_held - context) / hop), predict, window)


def _answer(samples: Array, start: int, count: int, predict: Predict, window: Window) -> Array:
    """The probabilities of `count` hops from sample `start`."""
    hop = window.hop_samples
    if window.dense:
        whole_hops = excerpt(samples, 0, math.ceil(len(samples) / hop) * hop)
        return np.asarray(predict(whole_hops[None])[0, start // hop :][:count])
    length = window.before_samples + hop + window.after_samples
    padded = excerpt(samples, start - window.before_samples, length + (count - 1) * hop)
    return predict(sliding_window_view(padded, length)[::hop])
