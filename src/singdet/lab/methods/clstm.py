"""CLSTM (You et al. 2018): convolutional LSTM layers, with batch norm, on the spectrogram.

The spectrogram is one step (the paper's final form) or three successive sub-planes (its first).
Reconstructed: all layer sizes. Departure: sigmoid gates, as in SLSTM.
"""

from typing import Literal

from singdet.lab.methods import Network, Tensor, classify, dropout
from singdet.lab.settings import Count, Name, Train


class Clstm(Network):
    gains_from_bfloat16 = False

    features: Name = "stft"
    planes: Literal[1, 3] = 1
    filters: tuple[Count, Count] = (8, 16)
    units: Count = 128

    def build(self, plane: Tensor, train: Train) -> Tensor:
        from keras import layers, ops

        frames, bins = plane.shape[1] // self.planes, plane.shape[2]
        x = layers.Reshape((self.planes, frames, bins, 1))(plane[:, : frames * self.planes])
        for width, kernel, stride in zip(self.filters, [(3, 8), (3, 4)], [(2, 4), (1, 1)], strict=True):
            x = self._recur(x, width, kernel, stride)
            steps, frames, bins = x.shape[1:4]
            x = layers.MaxPooling2D((2, 4))(ops.reshape(x, (-1, frames, bins, width)))
            x = layers.BatchNormalization(momentum=0.9, synchronized=True)(x)
            x = dropout(ops.reshape(x, (-1, steps, *x.shape[1:])), self.dropout)
        x = layers.Dense(self.units, activation="sigmoid")(layers.Flatten()(x[:, -1]))
        return classify(dropout(x, self.dropout))

    def _recur(self, x: Tensor, width: int, kernel: tuple[int, int], stride: tuple[int, int]) -> Tensor:
        from keras import layers, ops

        if self.planes > 1:
            return layers.ConvLSTM2D(width, kernel, strides=stride, return_sequences=True)(x)
        # A single step starts from a zero state, so the recurrent weights and the forget gate have
        # no effect. Leaving them out gives the same function for a fraction of the work.
        gate_in, candidate, gate_out = (
            layers.Conv2D(width, kernel, strides=stride, activation=activation)(x[:, 0])
            for activation in ("sigmoid", "tanh", "sigmoid")
        )
        return ops.expand_dims(gate_out * ops.tanh(gate_in * candidate), 1)
