"""Chen et al. 2019: MFCC, mel, LPCC and chroma of the separated voice, read forwards by a GRU of 60 units.

Reconstructed: the separator, the features' sizes and the training. It answers for blocks of 120 ms; the
paper's blocks of 720 ms are the ready-made entry `chen2019_720ms`.
"""

from singdet.lab.methods import SongwiseNetwork, Tensor, classify, dropout
from singdet.lab.settings import Count, Name, Positive, Rate, Train


class Chen2019(SongwiseNetwork):
    paper = "Chen et al. 2019"

    features: Name = "separated"
    dropout: Rate = 0.3
    learning_rate: Positive = 3.0
    units: Count = 60

    def build(self, plane: Tensor, train: Train) -> Tensor:
        from keras import layers

        return classify(layers.GRU(self.units, return_sequences=True)(dropout(plane, self.dropout)))
