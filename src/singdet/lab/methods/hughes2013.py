"""Hughes and Mierle 2013: PLP features, and a recurrent network whose units compute quadratic polynomials.

Reconstructed: one layer, its size, and the low rank of its quadratic terms.
"""

from singdet.lab.methods import SongwiseNetwork, Tensor, classify, dropout
from singdet.lab.settings import Count, Name, Positive, Train


class Hughes2013(SongwiseNetwork):
    paper = "Hughes and Mierle 2013"

    features: Name = "hughes2013"
    learning_rate: Positive = 3.0
    units: Count = 24
    rank: Count = 2

    def build(self, plane: Tensor, train: Train) -> Tensor:
        from keras import layers

        from singdet.lab.methods._cells import QuadraticCell

        recurrent = layers.RNN(QuadraticCell(self.units, self.rank), return_sequences=True)
        return classify(recurrent(dropout(plane, self.dropout)))
