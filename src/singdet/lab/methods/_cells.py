"""Layers that Keras lacks. A saved model that holds one loads only after this module has."""

from typing import Any

import keras
from keras import ops


@keras.saving.register_keras_serializable("singdet")
class QuadraticCell(keras.layers.Layer):
    """Each unit is the tanh of a quadratic polynomial of the input and the state.

    The quadratic part has rank `rank`: it is a sum of so many products of two linear terms.
    """

    def __init__(self, units: int, rank: int, **options: Any) -> None:
        super().__init__(**options)
        self.units = self.state_size = units
        self.rank = rank

    def build(self, shape: tuple[int, ...]) -> None:
        terms = self.units * (1 + 2 * self.rank)
        self.kernel = self.add_weight((shape[-1] + self.units, terms), "glorot_uniform")
        self.bias = self.add_weight((terms,), "zeros")

    def call(self, x: Any, states: list[Any]) -> tuple[Any, list[Any]]:
        terms = ops.matmul(ops.concatenate([x, states[0]], axis=-1), self.kernel) + self.bias
        terms = ops.reshape(terms, (-1, 1 + 2 * self.rank, self.units))
        products = terms[:, 1 : 1 + self.rank] * terms[:, 1 + self.rank :]
        state = ops.tanh(terms[:, 0] + ops.sum(products, axis=1))
        return state, [state]
