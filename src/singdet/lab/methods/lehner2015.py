"""Lehner et al. 2015: the features of `lehner2014`, read forwards by one LSTM of 55 units.

Reconstructed: the training. Departure: the blocks of the features are centred, and not in the past.
"""

from singdet.lab.methods import SongwiseNetwork, Tensor, classify, dropout
from singdet.lab.settings import Count, Name, Positive, Rate, Train


class Lehner2015(SongwiseNetwork):
    paper = "Lehner et al. 2015"

    features: Name = "lehner2014"
    dropout: Rate = 0.5
    learning_rate: Positive = 3.0
    units: Count = 55

    def build(self, plane: Tensor, train: Train) -> Tensor:
        from keras import layers

        return classify(layers.LSTM(self.units, return_sequences=True)(dropout(plane, self.dropout)))
