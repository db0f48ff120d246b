"""The heads behind `singdet detect --model accurate`: small networks on a frozen Whisper encoder."""

from singdet.lab.methods import SongwiseNetwork, Tensor, classify, dropout, gated
from singdet.lab.settings import Amount, Count, Name, Positive, Train


class Accurate(SongwiseNetwork):
    paper = "singdet"

    features: Name = "whisper"
    learning_rate: Positive = 0.4
    weight_decay: Amount = 0.1
    calibrate: bool = True
    units: Count = 96
    recurrent: bool = False  # a bidirectional GRU in place of gated convolutions

    def build(self, plane: Tensor, train: Train) -> Tensor:
        from keras import layers

        x = layers.Dense(self.units, activation="relu")(dropout(plane, self.dropout))
        if self.recurrent:
            x = layers.Bidirectional(layers.GRU(self.units, return_sequences=True))(x)
        else:
            x = gated(x, (1, 2, 4, 8), self.dropout, past=12)
        return classify(dropout(x, self.dropout))
