"""Schlüter and Grill 2015: a CNN on 115 frames of 80 log mels, with pitch, tempo and filter augmentation.

Departures: Adam in place of Nesterov momentum; less dropout, for shorter training; augmentation of the
audio, not of the spectrogram; and a median chosen on valid, not fixed at 0.8 s.
"""

from singdet.lab.methods import CentreFrameCnn, Tensor
from singdet.lab.settings import Augment


class Schluter2015(CentreFrameCnn):
    paper = "Schlüter and Grill 2015"

    augment: Augment | None = Augment(
        speed=0, pitch=0.3, tempo=0.3, gain_db=0, mix=0, remix=0, noise=0, bare=0
    )

    def activate(self, x: Tensor, layer: int) -> Tensor:
        from keras import layers

        return layers.LeakyReLU(0.01)(x)
