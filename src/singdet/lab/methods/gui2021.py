"""Gui et al. 2021: Schlüter's CNN with batch norm, leaky ReLUs and attention over its feature maps.

Reconstructed: the attention, which follows each pool and weighs each map by the maps' means over about
a second (Hu et al.'s squeeze and excitation), and the training.
"""

from singdet.lab.methods import CentreFrameCnn, Tensor


class Gui2021(CentreFrameCnn):
    paper = "Gui et al. 2021"

    def activate(self, x: Tensor, layer: int) -> Tensor:
        from keras import layers, ops

        x = layers.LeakyReLU(0.1)(layers.BatchNormalization(momentum=0.9, synchronized=True)(x))
        if layer % 2 == 0:
            return x
        means = layers.AveragePooling1D(23 if layer == 1 else 7, 1, padding="same")(ops.mean(x, axis=2))
        squeezed = layers.Dense(max(x.shape[-1] // 4, 4), activation="tanh")(means)
        return x * ops.expand_dims(layers.Dense(x.shape[-1], activation="sigmoid")(squeezed), 2)
