"""SCNN (You et al. 2018): MCNN's layer order on the spectrogram.

Reconstructed: the kernel, stride and pool sizes, which the paper's text does not give.
"""

from singdet.lab.methods import Network, Tensor, paper_cnn
from singdet.lab.settings import Count, Name, Train


class Scnn(Network):
    features: Name = "stft"
    filters: Count = 16
    units: Count = 128
    first_kernel: tuple[Count, Count] = (3, 8)
    first_stride: tuple[Count, Count] = (2, 4)
    kernel: tuple[Count, Count] = (3, 4)
    pool: tuple[Count, Count] = (2, 4)

    def build(self, plane: Tensor, train: Train) -> Tensor:
        return paper_cnn(
            plane,
            train,
            filters=self.filters,
            units=self.units,
            rate=self.dropout,
            kernel=self.kernel,
            pool=self.pool,
            first_kernel=self.first_kernel,
            first_stride=self.first_stride,
        )
