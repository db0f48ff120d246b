"""One trial of a network: train epoch by epoch, choose an epoch, and write its model."""

import math
import time
from pathlib import Path
from typing import Any

import keras
import numpy as np

from singdet.files import replacing
from singdet.lab import layout
from singdet.lab.corpora.corpus import Corpus
from singdet.lab.methods import Network
from singdet.lab.training import model
from singdet.lab.training.calibration import Line
from singdet.lab.training.checkpoint import Checkpoint
from singdet.lab.training.devices import Devices, smallest_fast_batch
from singdet.lab.training.predict import Answer, Diverged, Predictor, require_both_answers
from singdet.lab.training.recipe import Recipe
from singdet.lab.training.records import Trial
from singdet.lab.training.samplers import Batches
from singdet.lab.training.sources import Targets

AVERAGE_EVERY = 4  # steps


def fit(recipe: Recipe, trial: Trial, folder: Path, members: dict[str, Path]) -> None:
    Fit(recipe, trial, folder, members).run()


def restore(recipe: Recipe, folder: Path) -> Answer:
    Devices()
    return model.answer_of(model.load(folder))


class Fit:
    def __init__(self, recipe: Recipe, trial: Trial, folder: Path, members: dict[str, Path]) -> None:
        """`members` holds the folders of the runs that it starts from."""
        number, network, devices = trial.number, recipe.network, Devices()
        assert isinstance(network, Network)
        self._recipe, self._folder, self._devices = recipe, folder, devices
        # Under the paper's protocol valid is trained on, so nothing is left to calibrate with.
        self._calibrates = network.calibrate and recipe.train.protocol != "paper"
        self._corpus = Corpus(layout.CORPORA / recipe.corpus)
        targets = Targets.load(recipe, folder)
        self._batches = Batches(
            recipe, number, targets, replicas=devices.replicas, smallest=smallest_fast_batch()
        )
        moments = self._batches.moments()
        automatic = network.gains_from_bfloat16 and devices.has_fast_bfloat16()
        bfloat16 = automatic if recipe.train.precision == "auto" else recipe.train.precision == "bfloat16"

        def trained(name: str) -> keras.Model:
            return model.load(members[name] / str(number))

        # This float32 twin of the live model does all scoring, on one device, and is the one saved.
        self._scored = model.build(recipe, moments, trained)
        self._predictor = Predictor(recipe, model.answer_of(self._scored))
        keras.utils.set_random_seed(recipe.seed(number))
        keras.config.set_dtype_policy("mixed_bfloat16" if bfloat16 else "float32")
        with devices.strategy.scope():
            self._core = model.build(recipe, moments, trained)
            steps = recipe.train.epochs * self._batches.steps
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

    def run(self) -> None:
        trial = self._state.trial
        trial.save(self._folder)
        while len(trial.history) < self._recipe.train.epochs:
            if self._told_to_stop():
                return
            self._epoch()
        self._finish()

    def _told_to_stop(self) -> bool:
        return (self._folder / layout.STOP).exists()

    def _epoch(self) -> None:
        state, trial = self._state, self._state.trial
        epoch, started = len(trial.history) + 1, time.perf_counter()
        logs = self._live.fit(
            self._devices.feed(self._batches.epoch(epoch), self._batches.steps),
            shuffle=False,
            verbose=0,
            callbacks=[keras.callbacks.LambdaCallback(on_train_batch_end=self._after_step)],
        ).history
        if self._told_to_stop():
            return
        if not math.isfinite(logs["loss"][0]) or not all(np.isfinite(w).all() for w in state.average):
            raise Diverged(f"the loss or a weight is not finite in epoch {epoch}")
        self._scored.set_weights(state.average)
        accuracies, valid_scores = self._predictor.assess(self._corpus, calibrated=self._calibrates)
        row = {"train_loss": logs["loss"][0], "train_accuracy": logs["accuracy"][0]}
        row |= accuracies
        criterion = "test_accuracy" if self._recipe.follows_paper(trial.number) else "valid_accuracy"
        # A tie goes to the later epoch, which has learned more.
        if all(row[criterion] >= earlier[criterion] for earlier in trial.history):
            state.best, trial.chosen_epoch = state.average, epoch
            trial.scores = valid_scores
        trial.history.append(row | {"seconds": time.perf_counter() - started})
        state.live = [variable.numpy() for variable in self._variables]
        state.save(self._folder)

    def _after_step(self, step: int, logs: Any) -> None:
        """Average the weights over about `train.average_epochs`, and over less early in training."""
        steps = self._batches.steps
        if (steps - 1 - step) % AVERAGE_EVERY:
            return
        self._live.stop_training = self._told_to_stop()
        done = len(self._state.trial.history) * steps + step + 1
        span = min(self._recipe.train.average_epochs * steps, done / 5)
        share = AVERAGE_EVERY / max(span, AVERAGE_EVERY)
        pairs = zip(self._state.average, self._core.get_weights(), strict=True)
        self._state.average = [old * (1 - share) + new * share for old, new in pairs]

    def _finish(self) -> None:
        self._scored.set_weights(self._state.best)
        truth, probabilities = self._predictor.judge(self._corpus, "valid")
        line = Line.fit(truth, probabilities) if self._calibrates else Line()
        require_both_answers(truth, probabilities, line.threshold)
        if self._recipe.for_search:
            return
        if self._calibrates:
            model.calibrate(self._scored, line)
        with replacing(self._folder / layout.MODEL) as path:
            self._scored.save(path)
