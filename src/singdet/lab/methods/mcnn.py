"""MCNN (You et al. 2018): a small CNN on MFCCs, with the paper's layer sizes."""

from singdet.lab.methods import Network, Tensor, paper_cnn
from singdet.lab.settings import Count, Name, Train


class Mcnn(Network):
    features: Name = "mfcc"
    filters: Count = 16
    units: Count = 128

    def build(self, plane: Tensor, train: Train) -> Tensor:
        return paper_cnn(plane, train, filters=self.filters, units=self.units, rate=self.dropout)
