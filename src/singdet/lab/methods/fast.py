"""The network behind `singdet detect`: a small CNN on log mels, then gated convolutions over time.

It gives an output every four frames. Its reach is finite, 4 s back and about 2 s ahead, so a
stream, a chunk and a whole song get the same answer. Independence from level comes from the
`logmel` features.
"""

from typing import Any

from singdet.detection.sliding import Window
from singdet.lab.methods import FrameNetwork, Tensor, classify, dropout, gated
from singdet.lab.settings import Amount, Count, Name, Positive, Train

FRAME_SAMPLES = 320
HOP_SAMPLES = 4 * FRAME_SAMPLES
LEVEL_FRAMES = 24
FRONT_HOPS = 11  # the reach of the features' level and the two-dimensional convolutions
DILATIONS = (1, 2, 4, 8)
PAST_DILATION = 12  # one more layer, which looks only backwards


class Fast(FrameNetwork):
    paper = "singdet"

    features: Name = "mel50"
    learning_rate: Positive = 2.0
    weight_decay: Amount = 0.05
    channels: tuple[Count, Count, Count, Count, Count] = (16, 32, 32, 64, 64)
    strided: bool = False  # a stride in place of the first pool, which saves a third of the work
    units: Count = 96
    excerpt_hops: Count = 72

    def check(self, features: dict[str, Any]) -> None:
        if (
            features["kind"] != "logmel"
            or features["hop_samples"] != FRAME_SAMPLES
            or features["level_frames"] > LEVEL_FRAMES
            or features["fft_samples"] > 2048
        ):
            raise ValueError(
                f"fast needs logmel features with hop_samples {FRAME_SAMPLES}, fft_samples up to 2048 "
                f"and level_frames up to {LEVEL_FRAMES}"
            )

    def window(self) -> Window:
        ahead = FRONT_HOPS + sum(DILATIONS)
        return Window(HOP_SAMPLES, (ahead + 2 * PAST_DILATION) * HOP_SAMPLES, ahead * HOP_SAMPLES, dense=True)

    def build(self, plane: Tensor, train: Train) -> Tensor:
        from keras import layers, ops

        def normalised(x: Tensor) -> Tensor:
            return layers.ReLU()(layers.BatchNormalization(momentum=0.95, synchronized=True)(x))

        # Centred frames number one more than the hops; a pool drops the odd one.
        x = layers.Conv2D(self.channels[0], (3, 5), strides=(1, 2), padding="same", activation="relu")(
            ops.expand_dims(plane, -1)
        )
        pools = [None if self.strided else (2, 2), (2, 2), None, (1, 4)]
        for n, (width, pool) in enumerate(zip(self.channels[1:], pools, strict=True)):
            x = layers.Conv2D(width, 3, 2 if self.strided and not n else 1, padding="same", use_bias=False)(x)
            x = normalised(layers.MaxPooling2D(pool)(x) if pool else x)
        x = layers.Reshape((-1, x.shape[2] * x.shape[3]))(x)
        x = normalised(layers.Dense(self.units, use_bias=False)(dropout(x, self.dropout)))
        x = gated(x, DILATIONS, self.dropout, past=PAST_DILATION)
        return classify(dropout(x, self.dropout))
