"""A recipe as a Keras model, and that model's probabilities for clips and songs."""

import keras
import numpy as np

from singdet.detection.sliding import slide
from singdet.lab import layout
from singdet.lab.corpus import Corpus, Song
from singdet.lab.recipe import Recipe
from singdet.lab.training.examples import Inputs, Planes
from singdet.timeline import Array, Series

CLIPS_AT_ONCE = 32
USUAL_RATE = {"adadelta": 1.0, "adam": 1e-3}


def build(recipe: Recipe, trial: int, moments: dict[str, tuple[Array, Array]]) -> keras.Model:
    """The network, behind a standardisation of each bin by the training clips' `moments`."""
    network = recipe.network
    inputs, planes = {}, {}
    for name, extract in recipe.feature_sets().items():
        frames, bins = extract(np.zeros(network.excerpt_samples(), np.float32)).shape
        inputs[name] = keras.Input((None if network.window().dense else frames, bins), name=name)
        mean, variance = moments[name]
        scale = 1 / np.sqrt(variance + 1e-8)
        planes[name] = keras.layers.Rescaling(scale.tolist(), (-mean * scale).tolist(), dtype="float32")(
            inputs[name]
        )
    return keras.Model(inputs, network.connect(planes, recipe.train, trial))


def load(run: str, trial: int) -> keras.Model:
    return keras.saving.load_model(layout.MODELS / run / str(trial) / layout.MODEL)


def compile_for_training(model: keras.Model, recipe: Recipe, steps: int) -> None:
    network = recipe.network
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
    accuracy = keras.metrics.CategoricalAccuracy("accuracy")
    # XLA is several times slower for these networks on a CPU.
    model.compile(optimizer, network.loss(), metrics=[accuracy], jit_compile=False, auto_scale_loss=False)
    optimizer.build(model.trainable_variables)


class Predictor:
    def __init__(self, model: keras.Model, recipe: Recipe, inputs: Inputs) -> None:
        model.jit_compile = False
        self._model, self._inputs, self._window = model, inputs, recipe.network.window()

    def clips(self, corpus: Corpus, rows: Array) -> Array:
        """Each clip is judged on its own samples; a dense network's outputs are averaged."""
        result = np.zeros(len(rows), np.float32)
        for start in range(0, len(rows), CLIPS_AT_ONCE):
            batch = self._probabilities(self._inputs.of_clips(corpus, rows[start : start + CLIPS_AT_ONCE]))
            result[start : start + CLIPS_AT_ONCE] = batch.reshape(len(batch), -1).mean(axis=1)
        return result

    def song(self, song: Song) -> Series:
        return self.along(song.samples())

    def along(self, samples: Array) -> Series:
        parts = slide([samples], lambda x: self._probabilities(self._inputs.of_samples(x)), self._window)
        return Series(np.concatenate(list(parts)), self._window.hop_s)

    def _probabilities(self, planes: Planes) -> Array:
        scores = self._model.predict_on_batch(planes)
        return np.asarray(scores[..., 1] / scores.sum(axis=-1))
