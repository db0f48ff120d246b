"""SCNN-18 (You et al. 2021): eighteen narrow convolutions on the spectrogram of a clip.

Its kernels are three frames long only at the two ends. Reconstructed: the padding, the dropout and
the training. `filters` is the first layer's number, which doubles twice.
"""

from typing import Any, Literal

from singdet.lab.methods import Network, Tensor, classify, dropout
from singdet.lab.settings import Count, Name, Positive, Rate, Train

POOLED = (4, 5, 7, 10, 11, 13, 14, 15)  # layers that a pool follows


class You2021(Network):
    paper = "You et al. 2021"

    features: Name = "stft"
    dropout: Rate = 0.2
    optimizer: Literal["adadelta", "adam"] = "adam"
    schedule: Literal["constant", "cosine"] = "cosine"
    learning_rate: Positive = 2.0
    filters: Count = 64

    def build(self, plane: Tensor, train: Train) -> Tensor:
        from keras import layers, ops

        def convolve(x: Tensor, times: int, kernel: tuple[int, int], **options: Any) -> Tensor:
            x = layers.Conv2D(times * self.filters, kernel, activation="relu", padding="same", **options)(x)
            return layers.BatchNormalization(momentum=0.9, synchronized=True)(x)

        x = convolve(ops.expand_dims(plane, -1), 1, (3, 2), strides=(3, 2))
        for layer, times in enumerate([1] * 6 + [2] * 6 + [4] * 3, start=2):
            x = convolve(x, times, (1, 2))
            x = layers.MaxPooling2D((1, 2))(x) if layer in POOLED else x
        x = convolve(layers.MaxPooling2D((3, 2))(convolve(x, 4, (3, 2))), 4, (1, 1))
        return classify(dropout(layers.Flatten()(x), self.dropout))
