"""Hidden layers of Whisper's encoder (Radford et al. 2022), averaged to one row every 80 ms.

Departures: the audio is brought to one level, so that gain changes nothing, and it is not padded
to 30 s, so that a short clip costs only its length.
"""

from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import numpy as np

from singdet.features._pretrained import Pretrained
from singdet.features._spectrum import MelSpectral, each_row
from singdet.timeline import SAMPLE_RATE, Array

DEPTHS = {"tiny": 4, "base": 6, "small": 12}
MELS = MelSpectral(fft_samples=400, hop_samples=160, bands=80)
FRAME_SAMPLES, MOST_SAMPLES = 320, 30 * SAMPLE_RATE
LEVEL = 0.1


@dataclass(frozen=True)
class Whisper(Pretrained):
    songwise: ClassVar[bool] = True

    size: Literal["tiny", "base", "small"] = "small"
    layers: tuple[int, ...] = (6, 8)  # counted from 1; later layers are not run
    hop_samples: int = 4 * FRAME_SAMPLES
    int8: bool = True  # nearly twice as fast, and it moves values by a fifth of their spread

    def __post_init__(self) -> None:
        if not self.layers or not 1 <= min(self.layers) <= max(self.layers) <= DEPTHS[self.size]:
            raise ValueError(f"layers must be from 1 to {DEPTHS[self.size]}")
        if self.hop_samples <= 0 or self.hop_samples % FRAME_SAMPLES:
            raise ValueError(f"hop_samples must be a multiple of {FRAME_SAMPLES}")

    @property
    def repository(self) -> str:
        return f"openai/whisper-{self.size}"

    def __call__(self, samples: Array) -> Array:
        return each_row(self._along, samples)

    def _along(self, samples: Array) -> Array:
        centred = samples[: len(samples) // self.hop_samples * self.hop_samples] - samples.mean()
        levelled = centred * (LEVEL / (centred.std() + 1e-6))
        starts = range(0, len(levelled), MOST_SAMPLES)
        frames = np.concatenate([self.hidden(levelled[start : start + MOST_SAMPLES]) for start in starts])
        return np.asarray(frames.reshape(-1, self.hop_samples // FRAME_SAMPLES, frames.shape[1]).mean(axis=1))

    def hidden(self, samples: Array) -> Array:
        """The layers' outputs side by side, `(frames, layers * width)`, for up to 30 s."""
        mels = np.log10(np.maximum(MELS.mel_power(samples)[:-1], 1e-10))
        return np.asarray(self.encode((np.maximum(mels, mels.max() - 8)[None] + 4) / 4)[0])

    def graph(self, weights: Any) -> bytes:
        from singdet.features._graph import Graph

        g = Graph(weights, "model.encoder.", int8=self.int8)
        x = g.swap("input")
        for name, stride in (("conv1", 1), ("conv2", 2)):
            kernel, bias = g.weight(f"{name}.weight"), g.weight(f"{name}.bias")
            x = g.node("Gelu", g.node("Conv", x, kernel, bias, strides=[stride], pads=[1, 1]))
        x = g.swap(x)
        frames = g.node("Shape", x, start=1, end=2)
        x = g.node("Add", x, g.node("Slice", g.weight("embed_positions.weight"), np.array([0]), frames))
        outputs = []
        for layer in (f"layers.{n}." for n in range(max(self.layers))):
            normed = g.norm(x, layer + "self_attn_layer_norm")
            x = g.node("Add", x, g.attention(normed, layer + "self_attn", biased_keys=False))
            normed = g.norm(x, layer + "final_layer_norm")
            outputs.append(x := g.node("Add", x, g.feed_forward(normed, layer + "fc1", layer + "fc2")))
        return g.finish(g.node("Concat", *(outputs[n - 1] for n in self.layers), axis=2))
