"""What the methods that answer frame by frame share."""

from typing import Any, ClassVar, Literal, Self

from singdet import features as feature_sets
from singdet.detection.sliding import Window
from singdet.lab.methods._base import Method, Network, Tensor
from singdet.lab.methods._layers import classify, dropout
from singdet.lab.settings import Count, Name, Rate, Train, Whole
from singdet.timeline import SAMPLE_RATE


class Songwise(Method):
    """A method that gives an output for each row of a songwise feature set."""

    # It reads a song in excerpts: so many seconds before, to answer for, and after.
    excerpt_s: ClassVar[tuple[float, float, float]] = (4, 23.92, 2.08)

    hop_samples: Whole = 0  # filled in from the feature set

    def check(self, features: dict[str, Any]) -> None:
        if not feature_sets.find(features["kind"]).songwise:
            raise ValueError("it reads a stack, such as {kind: stack, parts: [{kind: mfcc}]}, or whisper")
        if self.hop_samples not in (0, features["hop_samples"]):
            raise ValueError("hop_samples is a setting of the feature set")

    def reading(self, features: dict[str, Any]) -> Self:
        return self.model_copy(update={"hop_samples": features["hop_samples"]})

    def window(self) -> Window:
        hop = self.hop_samples or 1
        before, step, after = (round(seconds * SAMPLE_RATE) // hop for seconds in self.excerpt_s)
        return Window(hop, before * hop, after * hop, dense=True, step_hops=step)


class FrameNetwork(Network):
    """It trains on excerpts with a label for each hop, by Adam with a cosine schedule."""

    dropout: Rate = 0.1
    optimizer: Literal["adadelta", "adam"] = "adam"
    schedule: Literal["constant", "cosine"] = "cosine"
    batch_size: Count | None = 16
    excerpt_hops: Count = 100

    def excerpt_samples(self) -> int:
        return self.excerpt_hops * self.window().hop_samples


class SongwiseNetwork(Songwise, FrameNetwork):
    gains_from_bfloat16 = False


class CentreFrameCnn(FrameNetwork):
    """Schlüter and Grill's layers, which judge the centre of 115 frames.

    Its dense layers are written as convolutions, so that neighbouring windows share their work. It
    then answers for every ninth frame, where the papers answer for each.
    """

    frame_samples: ClassVar[int] = 228  # 70 frames a second

    features: Name = "mel70"
    excerpt_hops: Count = 48
    batch_size: Count | None = 8
    filters: tuple[Count, Count, Count, Count] = (64, 32, 128, 64)
    units: tuple[Count, Count] = (256, 64)

    def check(self, features: dict[str, Any]) -> None:
        if (features["kind"], features.get("hop_samples")) != ("logmel", self.frame_samples):
            raise ValueError(f"it needs logmel features with hop_samples {self.frame_samples}")

    def window(self) -> Window:
        hop = 9 * self.frame_samples
        return Window(hop, 16 * hop, 16 * hop, dense=True)

    def activate(self, x: Tensor, layer: int) -> Tensor:
        raise NotImplementedError

    def build(self, plane: Tensor, train: Train) -> Tensor:
        from keras import layers, ops

        x = ops.expand_dims(layers.ZeroPadding1D((115 - 9) // 2)(plane), -1)
        for n, filters in enumerate(self.filters):
            x = layers.Conv2D(filters, 3)(x)
            x = self.activate(layers.MaxPooling2D(3)(x) if n % 2 else x, n)
        x = layers.Reshape((-1, x.shape[2] * x.shape[3]))(x)
        for units, frames in zip(self.units, (11, 1), strict=True):
            x = layers.LeakyReLU(0.01)(layers.Conv1D(units, frames)(dropout(x, self.dropout)))
        return classify(dropout(x, self.dropout))


def gated(x: Tensor, dilations: tuple[int, ...], rate: float, *, past: int) -> Tensor:
    """Residual gated convolutions over time. The last, dilated by `past`, looks only backwards."""
    from keras import layers, ops

    units = x.shape[-1]
    for dilation, margins in [*((d, (d, d)) for d in dilations), (past, (2 * past, 0))]:
        # A dilated convolution, spelt out: TensorFlow's own exports as dozens of reshapes.
        padded = layers.ZeroPadding1D(margins)(dropout(x, rate))
        taps = [padded[:, : -2 * dilation], padded[:, dilation:-dilation], padded[:, 2 * dilation :]]
        y = layers.Dense(2 * units)(ops.concatenate(taps, axis=-1))
        x = x + ops.tanh(y[..., :units]) * ops.sigmoid(y[..., units:])
    return x
