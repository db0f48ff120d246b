"""CapsNet (You et al. 2018), after Sabour et al. 2017: capsules with dynamic routing, no decoder.

Reconstructed: all layer sizes, which are smaller than Sabour's to fit a CPU.
"""

from collections.abc import Callable
from typing import Any, ClassVar

from singdet.lab.methods import Network, Tensor, dropout
from singdet.lab.settings import Count, Name, Rate, Share, Train, Whole


class CapsNet(Network):
    space: ClassVar[dict[str, Any]] = Network.space | {
        "features": ["mfcc", "logmel"],
        "filters": [16, 32],
        "kernel": [3, 5, 9],
        "extra_layers": [0, 1, 2],
        "primary_kernel": [3, 5, 9],
        "primary_types": [4, 8],
        "primary_size": [4, 8],
        "class_size": [8, 16],
        "routings": {"low": 1, "high": 4},
        "margin": {"low": 0.05, "high": 0.3},
        "absent_weight": [0.5, 1.0],
    }

    features: Name = "mfcc"
    filters: Count = 32
    kernel: Count = 9
    extra_layers: Whole = 0  # 3x3 convolutions with batch norm, before the primary capsules
    primary_kernel: Count = 9
    primary_types: Count = 4
    primary_size: Count = 8
    class_size: Count = 16
    routings: Count = 3
    margin: Rate = 0.1  # the right class's length is pushed above 1 - margin, the other's below it
    absent_weight: Share = 0.5

    def build(self, plane: Tensor, train: Train) -> Tensor:
        from keras import initializers, layers, ops

        x = layers.Conv2D(self.filters, self.kernel, activation="relu")(ops.expand_dims(plane, -1))
        x = layers.MaxPooling2D(2)(x)
        for _ in range(self.extra_layers):
            x = layers.Conv2D(self.filters, 3, use_bias=False)(x)
            x = layers.ReLU()(layers.BatchNormalization(momentum=0.9, synchronized=True)(x))
        x = dropout(x, self.dropout)
        x = layers.Conv2D(self.primary_types * self.primary_size, self.primary_kernel, strides=2)(x)
        primary = squash(layers.Reshape((-1, self.primary_size), dtype="float32")(x))
        count = primary.shape[1]
        votes = layers.EinsumDense(
            "bid,idv->biv",
            (count, 2 * self.class_size),
            kernel_initializer=initializers.RandomNormal(stddev=(count * self.class_size) ** -0.5),
            dtype="float32",
        )(primary)
        capsules = route(ops.reshape(votes, (-1, count, 2, self.class_size)), self.routings)
        embedding = layers.Flatten(name="embedding", dtype="float32")(capsules)
        return length(ops.reshape(embedding, (-1, 2, self.class_size)))[..., 0]

    def loss(self) -> Callable[[Tensor, Tensor], Tensor]:
        from keras import ops

        def margin_loss(truth: Tensor, lengths: Tensor) -> Tensor:
            present = truth * ops.square(ops.relu(1 - self.margin - lengths))
            absent = (1 - truth) * ops.square(ops.relu(lengths - self.margin))
            return ops.sum(present + self.absent_weight * absent, axis=-1)

        return margin_loss


def length(vectors: Tensor) -> Tensor:
    from keras import ops

    return ops.sqrt(ops.sum(ops.square(vectors), axis=-1, keepdims=True) + 1e-9)


def squash(vectors: Tensor) -> Tensor:
    norm = length(vectors)
    return vectors * (norm / (1 + norm * norm))


def route(votes: Tensor, steps: int) -> Tensor:
    """Routing by agreement, from votes `(batch, inputs, classes, size)` to `(batch, classes, size)`."""
    from keras import ops

    votes = ops.transpose(votes, (0, 2, 1, 3))
    logits = ops.zeros_like(votes[..., :1])
    for step in range(steps):
        capsules = squash(ops.sum(ops.softmax(logits, axis=1) * votes, axis=2))
        if step < steps - 1:
            logits = logits + ops.matmul(votes, ops.expand_dims(capsules, -1))
    return capsules
