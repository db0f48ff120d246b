"""Eyben et al. 2013: RASTA-PLP and its deltas, read by an LSTM.

Reconstructed: the training. Departure: it reads the mean and spread of every 80 ms, not each 10 ms frame.
"""

from singdet.lab.methods import SongwiseNetwork, Tensor, classify, dropout
from singdet.lab.settings import Count, Name, Positive, Train


class Eyben2013(SongwiseNetwork):
    paper = "Eyben et al. 2013"

    features: Name = "eyben2013"
    learning_rate: Positive = 3.0
    units: Count = 50

    def build(self, plane: Tensor, train: Train) -> Tensor:
        from keras import layers

        return classify(layers.LSTM(self.units, return_sequences=True)(dropout(plane, self.dropout)))
