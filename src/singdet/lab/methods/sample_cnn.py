"""The sample-level CNN of Lee et al. 2017, which You et al. 2018 compare ECNN with.

Departures: fewer channels than the original's 128 to 512, to fit a CPU, and a maximum over the
frames that remain of a 2 s clip.
"""

from typing import Any

from singdet.lab.methods import Network, Tensor, classify, dropout, require_samples
from singdet.lab.settings import Count, Name, Train


class SampleCnn(Network):
    paper = "Lee et al. 2017"
    gains_from_bfloat16 = False

    features: Name = "pcm"
    channels: tuple[Count, ...] = (8, 16, 16, 32, 32, 64, 64, 128)

    def check(self, features: dict[str, Any]) -> None:
        require_samples(features)

    def build(self, plane: Tensor, train: Train) -> Tensor:
        from keras import layers

        x = layers.Conv1D(self.channels[0], 3, strides=3, activation="relu")(plane)
        for width in self.channels[1:]:
            x = layers.Conv1D(width, 3, padding="same", use_bias=False)(x)
            x = layers.BatchNormalization(momentum=0.9, synchronized=True)(x)
            x = layers.ReLU()(layers.MaxPooling1D(3)(x))  # the same as ReLU first, at a third of the cost
        return classify(dropout(layers.GlobalMaxPooling1D()(x), self.dropout))
