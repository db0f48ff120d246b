"""One trial: train epoch by epoch, choose an epoch, and write its model and predictions."""

import math
import time
from pathlib import Path
from typing import Any

import keras
import numpy as np
from filelock import FileLock

from singdet.errors import SingdetError
from singdet.files import replacing
from singdet.lab import layout
from singdet.lab.corpus import Corpus
from singdet.lab.predictions import Predictions
from singdet.lab.recipe import Recipe
from singdet.lab.records import Trial
from singdet.lab.training import checkpoint, model
from singdet.lab.training.checkpoint import Checkpoint
from singdet.lab.training.devices import Devices
from singdet.lab.training.examples import Examples, Inputs
from singdet.metrics import Counts
from singdet.timeline import Array, frame_times

AVERAGE_EVERY = 4  # steps


class Diverged(Exception):
    pass


def run_trial(recipe: dict[str, Any], folder: str, corpora: list[str]) -> None:
    """The job that a worker runs. It carries on from the folder's checkpoint, if there is one."""
    path = Path(folder)
    with FileLock(path.with_suffix(".lock")):
        trial = Trial.load(path)
        if trial.status == "running":
            Fit(Recipe.model_validate(recipe), trial, path, Devices()).run(corpora)
        (path / checkpoint.FILE).unlink(missing_ok=True)


class Fit:
    def __init__(self, recipe: Recipe, trial: Trial, folder: Path, devices: Devices) -> None:
        number = trial.number
        self._recipe, self._folder = recipe, folder
        self._corpus = Corpus(layout.CORPORA / recipe.corpus)
        inputs = Inputs(recipe)
        self._examples = Examples(recipe, inputs, number, replicas=devices.replicas)
        moments = self._examples.moments()
        automatic = recipe.network.gains_from_bfloat16 and devices.has_fast_bfloat16()
        bfloat16 = automatic if recipe.train.precision == "auto" else recipe.train.precision == "bfloat16"
        try:
            # This float32 twin of the live model does all scoring, on one device, and is the one saved.
            self._scored = model.build(recipe, number, moments)
        except ValueError as error:
            raise SingdetError(f"{recipe.name}: its layer sizes do not fit its input ({error})") from error
        self._predictor = model.Predictor(self._scored, recipe, inputs)
        keras.utils.set_random_seed(recipe.seed(number))
        keras.config.set_dtype_policy("mixed_bfloat16" if bfloat16 else "float32")
        with devices.strategy.scope():
            self._live = model.build(recipe, number, moments)
            model.compile_for_training(self._live, recipe, recipe.train.epochs * self._examples.steps)
        keras.config.set_dtype_policy("float32")
        devices.separate_dropout(self._live)
        self._variables = [*self._live.variables, *self._live.optimizer.variables]
        trial.facts |= {
            "parameters": self._live.count_params(),
            "devices": devices.describe(),
            "precision": "bfloat16" if bfloat16 else "float32",
        }
        self._state = Checkpoint.load(folder) or Checkpoint(trial, [], self._live.get_weights(), [])
        for variable, value in zip(self._variables, self._state.live, strict=False):
            variable.assign(value)

    def run(self, corpora: list[str]) -> None:
        trial = self._state.trial
        trial.save(self._folder)
        try:
            while len(trial.history) < self._recipe.train.epochs and not self._told_to_stop():
                self._epoch()
            if len(trial.history) < self._recipe.train.epochs:
                trial.status = "pruned"
            else:
                self._finish(corpora)
                trial.status = "ok"
        except Diverged as cause:
            trial.status, trial.reason = "diverged", str(cause)
        trial.save(self._folder)

    def _told_to_stop(self) -> bool:
        return (self._folder / layout.STOP).exists()

    def _epoch(self) -> None:
        state, trial = self._state, self._state.trial
        epoch, started = len(trial.history) + 1, time.perf_counter()
        logs = self._live.fit(
            self._examples.epoch(epoch),
            shuffle=False,
            verbose=0,
            callbacks=[keras.callbacks.LambdaCallback(on_train_batch_end=self._after_step)],
        ).history
        if self._told_to_stop():
            return
        if not math.isfinite(logs["loss"][0]) or not all(np.isfinite(w).all() for w in state.average):
            raise Diverged(f"the loss or a weight is not finite in epoch {epoch}")
        self._scored.set_weights(state.average)
        counts = {
            split: self._count(split) for split in (["valid"] if self._recipe.blind else ["valid", "test"])
        }
        row = {"train_loss": logs["loss"][0], "train_accuracy": logs["accuracy"][0]}
        row |= {f"{split}_accuracy": found.accuracy for split, found in counts.items()}
        criterion = "test_accuracy" if self._recipe.follows_paper(trial.number) else "valid_accuracy"
        # A tie goes to the later epoch, which has learned more.
        if all(row[criterion] >= earlier[criterion] for earlier in trial.history):
            state.best, trial.chosen_epoch = state.average, epoch
            trial.scores = {f"valid_{name}": value for name, value in counts["valid"].scores().items()}
            trial.scores |= counts["test"].scores() if "test" in counts else {}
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
        pairs = zip(self._state.average, self._live.get_weights(), strict=True)
        self._state.average = [old * (1 - share) + new * share for old, new in pairs]

    def _judge(self, split: str) -> tuple[Array, Array]:
        """Truth and probabilities on the network's own task: frames if it is dense, else clips."""
        songs = self._corpus.songs_in(split)
        if not self._recipe.network.window().dense:
            rows = self._corpus.clips_of(songs)
            return self._corpus.truth(rows), self._predictor.clips(self._corpus, rows)
        found = [self._predictor.song(song).at(frame_times(song.vocals.duration_s)) for song in songs]
        return np.concatenate([song.vocals.frames() for song in songs]), np.concatenate(found)

    def _count(self, split: str) -> Counts:
        truth, probabilities = self._judge(split)
        if not np.isfinite(probabilities).all():
            raise Diverged("its outputs are not finite")
        return Counts.of(truth, probabilities > 0.5)

    def _finish(self, corpora: list[str]) -> None:
        self._scored.set_weights(self._state.best)
        if np.ptp(self._judge("valid")[1]) < 1e-4:
            raise Diverged("it gives the same answer to every input")
        if self._recipe.blind:
            return
        predictions = Predictions()
        for name in corpora:
            corpus, is_own = Corpus(layout.CORPORA / name), name == self._recipe.corpus
            songs = corpus.songs_in("valid", "test") if is_own else corpus.songs_in("test")
            rows = corpus.clips_of(
                corpus.songs if is_own else songs
            )  # post-classifiers fit on training clips
            predictions.clips[name] = np.full(len(corpus.clips), np.nan, np.float32)
            predictions.clips[name][rows] = self._predictor.clips(corpus, rows)
            predictions.songs |= {(name, song.number): self._predictor.song(song) for song in songs}
        predictions.save(self._folder)
        with replacing(self._folder / layout.MODEL) as path:
            self._scored.save(path)
