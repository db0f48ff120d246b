"""The network behind `singdet detect --model accurate`: gated convolutions on a frozen Whisper encoder."""

from singdet.lab.methods import Tensor
from singdet.lab.methods._frames import SongwiseNetwork, gated
from singdet.lab.methods._layers import classify, dropout
from singdet.lab.settings import Amount, Count, Name, Positive, Train


class Accurate(SongwiseNetwork):
    paper = "singdet"

    features: Name = "whisper"
    learning_rate: Positive = 0.4
    weight_decay: Amount = 0.1
    calibrate: bool = True
    units: Count = 96

    def build(self, plane: Tensor, train: Train) -> Tensor:
        from keras import layers

        x = layers.Dense(self.units, activation="relu")(dropout(plane, self.dropout))
        return classify(dropout(gated(x, (1, 2, 4, 8), self.dropout, past=12), self.dropout))
