"""SLSTM (You et al. 2018): two LSTM layers read the spectrogram a slice at a time.

Departure: the gates are sigmoids; the paper's Keras 2.1 used a piecewise linear approximation.
Reconstructed: where dropout falls.
"""

from singdet.lab.methods import Network, Tensor, classify, dropout
from singdet.lab.settings import Count, Name, Train


class Slstm(Network):
    gains_from_bfloat16 = False

    features: Name = "stft"
    units: Count = 128

    def build(self, plane: Tensor, train: Train) -> Tensor:
        from keras import layers

        x = dropout(layers.LSTM(self.units, return_sequences=True)(plane), self.dropout)
        return classify(dropout(layers.LSTM(self.units)(x), self.dropout))
