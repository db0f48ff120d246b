"""Layers that several of the paper's networks share."""

from typing import Any

from singdet.lab.methods._base import Tensor
from singdet.lab.settings import Train

Pair = tuple[int, int]  # time, frequency


def require_samples(features: dict[str, Any]) -> None:
    if features["kind"] != "pcm":
        raise ValueError("this network reads raw samples; give it features of kind pcm")


def dropout(x: Tensor, rate: float) -> Tensor:
    from keras import layers

    return layers.Dropout(rate)(x) if rate else x


def classify(x: Tensor) -> Tensor:
    """The softmax over two classes. Fusion joins networks at the layer named `embedding`."""
    from keras import layers

    return layers.Dense(2, activation="softmax", dtype="float32")(layers.Identity(name="embedding")(x))


def paper_cnn(
    plane: Tensor,
    train: Train,
    *,
    filters: int,
    units: int,
    rate: float,
    kernel: Pair = (3, 4),
    pool: Pair = (2, 2),
    first_kernel: Pair = (3, 4),
    first_stride: Pair = (1, 1),
    batch_norm: bool = False,
) -> Tensor:
    """Convolution, convolution, pool, convolution, pool, dense; the defaults are MCNN's."""
    from keras import layers, ops

    def convolve(x: Tensor, size: Pair, stride: Pair = (1, 1)) -> Tensor:
        x = layers.Conv2D(filters, size, strides=stride, activation="relu")(x)
        return dropout(x, rate) if train.dropout_after == "layers" else x

    def shrink(x: Tensor) -> Tensor:
        x = layers.MaxPooling2D(pool)(x)
        return dropout(
            layers.BatchNormalization(momentum=0.9, synchronized=True)(x) if batch_norm else x, rate
        )

    x = convolve(ops.expand_dims(plane, -1), first_kernel, first_stride)
    x = shrink(convolve(x, kernel))
    x = shrink(convolve(x, kernel))
    x = layers.Dense(units, activation="sigmoid")(layers.Flatten()(x))
    return classify(dropout(x, rate))
