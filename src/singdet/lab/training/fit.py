"""One trial of a network: train epoch by epoch, choose an epoch, and write its model and predictions."""

import math
import time
from pathlib import Path
from typing import Any

import keras
import numpy as np

from singdet.errors import SingdetError
from singdet.files import replacing
from singdet.lab import layout
from singdet.lab.corpus import Corpus
from singdet.lab.methods import Network
from singdet.lab.recipe import Recipe
from singdet.lab.records import Trial
from singdet.lab.training import model
from singdet.lab.training.calibration import Line
from singdet.lab.training.checkpoint import Checkpoint
from singdet.lab.training.devices import Devices
from singdet.lab.training.examples import Examples
from singdet.lab.training.predict import Answer, Diverged, Predictor, scores_of
from singdet.lab.training.sources import Targets

AVERAGE_EVERY = 4  # steps


def fit(recipe: Recipe, trial: Trial, folder: Path, corpora: list[str]) -> None:
    Fit(recipe, trial, folder, Devices()).run(corpora)


def restore(recipe: Recipe, folder: Path) -> Answer:
    Devices()
    return model.answer_of(keras.saving.load_model(folder / layout.MODEL))


class Fit:
    def __init__(self, recipe: Recipe, trial: Trial, folder: Path, devices: Devices) -> None:
        number, network = trial.number, recipe.network
        assert isinstance(network, Network)
        self._recipe, self._folder, self._devices = recipe, folder, devices
        # Under the paper's protocol valid is trained on, so nothing is left to calibrate with.
        self._calibrates = network.calibrate and recipe.train.protocol != "paper"
        self._corpus = Corpus(layout.CORPORA / recipe.corpus)
        targets = Targets.load(recipe, folder)
        self._examples = Examples(recipe, number, targets, replicas=devices.replicas)
        moments = self._examples.moments()
        automatic = network.gains_from_bfloat16 and devices.has_fast_bfloat16()
        bfloat16 = automatic if recipe.train.precision == "auto" else recipe.train.precision == "bfloat16"
        try:
            # This float32 twin of the live model does all scoring, on one device, and is the one saved.
            self._scored = model.build(recipe, number, moments)
        except ValueError as error:
            raise SingdetError(f"{recipe.name}: its layer sizes do not fit its input ({error})") from error
        if self._calibrates and not isinstance(self._scored.operations[-1], keras.layers.Dense):
            raise SingdetError(
                f"{recipe.name}: only a network that ends in a softmax layer can be calibrated"
            )
        self._predictor = Predictor(recipe, model.answer_of(self._scored))
        keras.utils.set_random_seed(recipe.seed(number))
        keras.config.set_dtype_policy("mixed_bfloat16" if bfloat16 else "float32")
        with devices.strategy.scope():
            self._core = model.build(recipe, number, moments)
            steps = recipe.train.epochs * self._examples.steps
            self._live = model.for_training(self._core, network, steps, taught=targets.features)
        keras.config.set_dtype_policy("float32")
        devices.separate_dropout(self._live)
        self._variables = [*self._live.variables, *self._live.optimizer.variables]
        trial.facts |= {
            "parameters": self._core.count_params(),
            "devices": devices.describe(),
            "precision": "bfloat16" if bfloat16 else "float32",
        }
        self._state = Checkpoint.load(folder) or Checkpoint(trial, [], self._core.get_weights(), [])
        vars(trial).update(vars(self._state.trial))  # a checkpoint can be an epoch ahead of the record
        self._state.trial = trial
        for variable, value in zip(self._variables, self._state.live, strict=False):
            variable.assign(value)

    def run(self, corpora: list[str]) -> None:
        trial = self._state.trial
        trial.save(self._folder)
        while len(trial.history) < self._recipe.train.epochs:
            if self._told_to_stop():
                return
            self._epoch()
        self._finish(corpora)

    def _told_to_stop(self) -> bool:
        return (self._folder / layout.STOP).exists()

    def _epoch(self) -> None:
        state, trial = self._state, self._state.trial
        epoch, started = len(trial.history) + 1, time.perf_counter()
        logs = self._live.fit(
            self._devices.feed(self._examples.epoch(epoch), self._examples.steps),
            shuffle=False,
            verbose=0,
            callbacks=[keras.callbacks.LambdaCallback(on_train_batch_end=self._after_step)],
        ).history
        if self._told_to_stop():
            return
        if not math.isfinite(logs["loss"][0]) or not all(np.isfinite(w).all() for w in state.average):
            raise Diverged(f"the loss or a weight is not finite in epoch {epoch}")
        self._scored.set_weights(state.average)
        counts = self._predictor.counts(self._corpus, calibrated=self._calibrates)
        row = {"train_loss": logs["loss"][0], "train_accuracy": logs["accuracy"][0]}
        row |= {f"{split}_accuracy": found.accuracy for split, found in counts.items()}
        criterion = "test_accuracy" if self._recipe.follows_paper(trial.number) else "valid_accuracy"
        # A tie goes to the later epoch, which has learned more.
        if all(row[criterion] >= earlier[criterion] for earlier in trial.history):
            state.best, trial.chosen_epoch = state.average, epoch
            trial.scores = scores_of(counts)
        trial.history.append(row | {"seconds": time.perf_counter() - started})
        state.live = [variable.numpy() for variable in self._variables]
        state.save(self._folder)

    def _after_step(self, step: int, logs: Any) -> None:
        """Average the weights over about `train.average_epochs`, and over less early in training."""
        steps = self._examples.steps
        if (steps - 1 - step) % AVERAGE_EVERY:
            return
        self._live.stop_training = self._told_to_stop()
        done = len(self._state.trial.history) * steps + step + 1
        span = min(self._recipe.train.average_epochs * steps, done / 5)
        share = AVERAGE_EVERY / max(span, AVERAGE_EVERY)
        pairs = zip(self._state.average, self._core.get_weights(), strict=True)
        self._state.average = [old * (1 - share) + new * share for old, new in pairs]

    def _finish(self, corpora: list[str]) -> None:
        trial = self._state.trial
        self._scored.set_weights(self._state.best)
        truth, probabilities = self._predictor.require_variety(self._corpus)
        if self._recipe.blind:
            return
        if self._calibrates:
            model.calibrate(self._scored, Line.fit(truth, probabilities))
        self._predictor.save_all(corpora, trial.number, self._folder)
        trial.facts["speed"] = self._predictor.speed(self._corpus)
        with replacing(self._folder / layout.MODEL) as path:
            self._scored.save(path)
