"""Zhang et al. 2020: combined features of the separated voice, read by a recurrent convolutional network.

Its LRCN is an LSTM whose gates convolve along the feature vector. `classifier` also offers the paper's three
baselines. Reconstructed: the separator, the features, all sizes and the training.
"""

from typing import Literal

from singdet.lab.methods import SongwiseNetwork, Tensor, classify, dropout
from singdet.lab.settings import Count, Name, Positive, Rate, Train


class Zhang2020(SongwiseNetwork):
    paper = "Zhang et al. 2020"

    features: Name = "separated"
    dropout: Rate = 0.3
    learning_rate: Positive = 3.0
    classifier: Literal["lrcn", "cnn", "lstm", "gru"] = "lrcn"
    filters: Count = 8
    units: Count = 64

    def build(self, plane: Tensor, train: Train) -> Tensor:
        from keras import layers

        x = dropout(plane, self.dropout)
        if self.classifier in ("lstm", "gru"):
            recurrent = layers.LSTM if self.classifier == "lstm" else layers.GRU
            x = recurrent(self.units, return_sequences=True)(x)
        else:
            x = layers.Reshape((-1, x.shape[2], 1))(x)
            if self.classifier == "lrcn":
                x = layers.ConvLSTM1D(self.filters, 4, strides=2, return_sequences=True)(x)
            else:
                x = layers.Conv2D(self.filters, (5, 4), strides=(1, 2), padding="same", activation="relu")(x)
            x = layers.Reshape((-1, x.shape[2] * x.shape[3]))(x)
        return classify(layers.Dense(self.units, activation="relu")(dropout(x, self.dropout)))
