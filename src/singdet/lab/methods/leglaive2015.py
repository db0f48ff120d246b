"""Leglaive et al. 2015: log mels of a two-stage HPSS, read by bidirectional LSTMs of 30, 20 and 40 units.

Reconstructed: the training, which in the paper adds one layer at a time. Departure: a step is 64 ms, not 16.
"""

from singdet.lab.methods import SongwiseNetwork, Tensor, classify, dropout
from singdet.lab.settings import Count, Name, Positive, Rate, Train


class Leglaive2015(SongwiseNetwork):
    paper = "Leglaive et al. 2015"

    features: Name = "leglaive2015"
    dropout: Rate = 0.3
    learning_rate: Positive = 3.0
    units: tuple[Count, ...] = (30, 20, 40)

    def build(self, plane: Tensor, train: Train) -> Tensor:
        from keras import layers

        x = dropout(plane, self.dropout)
        for units in self.units:
            x = layers.Bidirectional(layers.LSTM(units, return_sequences=True))(x)
        return classify(x)
