"""Statistics of a speech recogniser's posteriors (Berenzweig and Ellis 2001).

The columns are the entropy, the dynamism (squared change from the frame before), the probability of
the blank, and the largest probability of a letter. The paper's recogniser gave phones; ours is
wav2vec 2.0 (Baevski et al. 2020), which gives letters.
"""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from scipy.special import entr, softmax

from singdet.features._pretrained import Pretrained
from singdet.features._spectrum import each_row
from singdet.timeline import SAMPLE_RATE, Array

REACH_SAMPLES, STEP_SAMPLES = 400, 6 * SAMPLE_RATE
FIRST_LETTER, LAYERS = 5, 12


@dataclass(frozen=True)
class Posteriors(Pretrained):
    hop_samples: ClassVar[int] = 320

    int8: bool = True

    @property
    def repository(self) -> str:
        return "facebook/wav2vec2-base-960h"

    def __call__(self, samples: Array) -> Array:
        return each_row(self._along, samples)

    def _along(self, samples: Array) -> Array:
        padded = np.pad(samples, REACH_SAMPLES // 2)
        # The last step takes the rest, so that none is too short to standardise.
        starts = range(0, max(len(samples) - SAMPLE_RATE, 1), STEP_SAMPLES)
        ends = [*(start + REACH_SAMPLES - self.hop_samples for start in starts[1:]), len(padded)]
        p = softmax(np.concatenate([self.logits(padded[a:b]) for a, b in zip(starts, ends, strict=True)]), 1)
        change = np.square(np.diff(p, axis=0, prepend=p[:1])).sum(axis=1)
        return np.column_stack([entr(p).sum(axis=1), change, p[:, 0], p[:, FIRST_LETTER:].max(axis=1)])

    def logits(self, samples: Array) -> Array:
        standard = (samples - samples.mean()) / np.sqrt(samples.var() + 1e-7)
        return np.asarray(self.encode(standard[None, None])[0])

    def graph(self, weights: Any) -> bytes:
        from singdet.features._graph import Graph

        g = Graph(weights, "wav2vec2.", int8=self.int8)
        front = "feature_extractor.conv_layers."
        x = g.node("Conv", "input", g.weight(front + "0.conv.weight"), strides=[5])
        scale, shift = (g.weight(f"{front}0.layer_norm.{part}") for part in ("weight", "bias"))
        x = g.node("Gelu", g.node("InstanceNormalization", x, scale, shift))
        for n in range(1, 7):
            x = g.node("Gelu", g.node("Conv", x, g.weight(f"{front}{n}.conv.weight"), strides=[2]))
        x = g.linear(g.norm(g.swap(x), "feature_projection.layer_norm"), "feature_projection.projection")
        length, direction, bias = (
            g.weight(f"encoder.pos_conv_embed.conv.{part}") for part in ("weight_g", "weight_v", "bias")
        )
        kernel = length * direction / np.linalg.norm(direction, axis=(0, 1))
        places = g.node("Gelu", g.node("Conv", g.swap(x), kernel, bias, group=16, pads=[64, 63]))
        x = g.norm(g.node("Add", x, g.swap(places)), "encoder.layer_norm")
        for layer in (f"encoder.layers.{n}." for n in range(LAYERS)):
            x = g.norm(g.node("Add", x, g.attention(x, layer + "attention")), layer + "layer_norm")
            first, second = (f"{layer}feed_forward.{part}_dense" for part in ("intermediate", "output"))
            x = g.norm(g.node("Add", x, g.feed_forward(x, first, second)), layer + "final_layer_norm")
        letters = g.node("MatMul", x, weights.get_tensor("lm_head.weight").T)
        return g.finish(g.node("Add", letters, weights.get_tensor("lm_head.bias")))
