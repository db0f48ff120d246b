"""A recipe as a Keras model."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import keras
import numpy as np
from keras import ops

from singdet.errors import SingdetError
from singdet.lab import layout
from singdet.lab.methods import Network, _cells, dropout  # noqa: F401 - a saved model can hold the cells
from singdet.lab.training.calibration import Line
from singdet.lab.training.devices import smallest_fast_batch
from singdet.lab.training.inputs import Planes
from singdet.lab.training.predict import Answer
from singdet.lab.training.recipe import Recipe
from singdet.timeline import Array

USUAL_RATE = {"adadelta": 1.0, "adam": 1e-3}


def build(
    recipe: Recipe,
    moments: dict[str, tuple[Array, Array]],
    trained: Callable[[str], keras.Model] | None = None,
) -> keras.Model:
    """The network, behind a standardisation of each bin by the training audio's `moments`.

    `trained` loads the model of a member, for a network that starts from some.
    """
    network = recipe.network
    assert isinstance(network, Network)
    inputs, planes = {}, {}
    for name, extract in recipe.feature_sets().items():
        mean, variance = moments[name]
        frames = None if network.window().dense else len(extract(np.zeros(network.excerpt_samples(), "f")))
        inputs[name] = keras.Input((frames, len(mean)), name=name)
        scale = 1 / np.sqrt(variance + 1e-8)
        standardise = keras.layers.Rescaling(scale.tolist(), (-mean * scale).tolist(), dtype="float32")
        planes[name] = dropout(standardise(inputs[name]), network.augment.dropout if network.augment else 0)
    try:
        model = keras.Model(inputs, network.connect(planes, recipe.train, trained or _no_members))
    except ValueError as error:
        shapes = " and ".join(f"{name}, of shape {plane.shape[1:]}" for name, plane in inputs.items())
        cause = " ".join(_plain_text(error).partition("Arguments received")[0].split())
        raise SingdetError(f"its layers do not fit the features {shapes} ({cause})") from error
    expected = (None, None, 2) if network.window().dense else (None, 2)
    if model.output.shape != expected:
        raise SingdetError(f"its output has the shape {model.output.shape}, and should have {expected}")
    if network.calibrate and not isinstance(model.operations[-1], keras.layers.Dense):
        raise SingdetError("only a network that ends in a softmax layer can be calibrated")
    if network.teacher and network.teacher.features:
        embedding(model)
    return model


def _no_members(name: str) -> keras.Model:
    raise SingdetError(f"it asks for the trained model {name}, which is not among its members")


def _plain_text(error: Exception) -> str:
    return re.sub(r"\x1b\[\d+m", "", str(error))  # Keras puts a terminal's bold into its messages


def load(trial_folder: Path) -> keras.Model:
    return keras.saving.load_model(trial_folder / layout.MODEL)


def outputs_of(model: keras.Model) -> Answer:
    model.jit_compile = False

    def outputs(planes: Planes) -> Array:
        count = len(next(iter(planes.values())))
        if count < smallest_fast_batch():
            planes = {name: np.repeat(plane, smallest_fast_batch(), axis=0) for name, plane in planes.items()}
        return np.asarray(model.predict_on_batch(planes)[:count])

    return outputs


def answer_of(model: keras.Model) -> Answer:
    outputs = outputs_of(model)

    def probabilities(planes: Planes) -> Array:
        scores = outputs(planes)
        return np.asarray(scores[..., 1] / scores.sum(axis=-1))

    return probabilities


def embedding(model: keras.Model) -> Any:
    """The output of its last hidden layer."""
    try:
        return model.get_layer("embedding").output
    except ValueError:
        raise SingdetError(
            "features can be taught only by, and to, networks that end in `classify`"
        ) from None


def calibrate(model: keras.Model, line: Line) -> None:
    """Fold the line into the last layer, so that every export of the model has it."""
    kernel, bias = model.operations[-1].get_weights()
    model.operations[-1].set_weights([kernel * line.slope, bias * line.slope + [0, line.intercept]])


def for_training(model: keras.Model, network: Network, steps: int, *, taught: int = 0) -> keras.Model:
    """Compiled. Its outputs are the two scores, then its guesses at `taught` features of a teacher."""
    loss = own_loss = keras.losses.get(network.loss())
    if taught and network.teacher:
        guesses, weight = (
            keras.layers.Dense(taught, dtype="float32")(embedding(model)),
            network.teacher.features,
        )
        model = keras.Model(model.input, ops.concatenate([model.output, guesses], axis=-1))

        def loss(truth: Any, output: Any) -> Any:
            errors = ops.where(ops.isnan(truth), 0, ops.nan_to_num(truth) - output)[..., 2:]
            return own_loss(truth[..., :2], output[..., :2]) + weight * ops.mean(ops.square(errors), axis=-1)

    def accuracy(truth: Any, output: Any) -> Any:
        return keras.metrics.categorical_accuracy(truth[..., :2], output[..., :2])

    rate = network.learning_rate * USUAL_RATE[network.optimizer]
    schedule = rate
    if network.schedule == "cosine":
        warmup = steps // 25
        schedule = keras.optimizers.schedules.CosineDecay(
            rate / 10, max(steps - warmup, 1), alpha=0.01, warmup_target=rate, warmup_steps=warmup
        )
    # Keras multiplies the decay by the rate; this makes one setting mean the same for both optimisers.
    decay = network.weight_decay * USUAL_RATE["adam"] / USUAL_RATE[network.optimizer] or None
    if network.optimizer == "adam":
        optimizer = keras.optimizers.Adam(schedule, weight_decay=decay)
    else:
        optimizer = keras.optimizers.Adadelta(schedule, epsilon=1e-8, weight_decay=decay)  # as in Keras 2.1
    # XLA is several times slower for these networks on a CPU.
    model.compile(optimizer, loss, metrics=[accuracy], jit_compile=False, auto_scale_loss=False)
    optimizer.build(model.trainable_variables)
    return model
