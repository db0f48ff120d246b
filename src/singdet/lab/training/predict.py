"""Any fitted method's probabilities, for clips and along songs."""

import importlib
import time
from collections.abc import Callable, Iterator
from itertools import groupby
from pathlib import Path

import numpy as np

from singdet.detection.sliding import Window, slide
from singdet.lab.corpora.corpus import Corpus, Song
from singdet.lab.corpora.draws import thinned
from singdet.lab.parts import smoothers
from singdet.lab.training.calibration import Line
from singdet.lab.training.inputs import Inputs, Planes
from singdet.lab.training.recipe import Recipe
from singdet.lab.training.records import Run
from singdet.metrics import Counts
from singdet.timeline import SAMPLE_RATE, Array, Series, excerpt, frame_times

CLIPS_AT_ONCE, TIMED_S = 32, 24
MOST_TRAINING_CLIPS = 512  # that a post-classifier is fitted on, if a member is songwise

Answer = Callable[[Planes], Array]  # one value for each example or, if dense, for each of its hops


class Diverged(Exception):
    pass


class Predictor:
    def __init__(self, recipe: Recipe, answer: Answer) -> None:
        self.inputs = Inputs(recipe)
        self._recipe, self._answer, self._window = recipe, answer, recipe.network.window()

    def clips(self, corpus: Corpus, rows: Array) -> Array:
        """Each clip is judged on its own samples; a dense method's outputs are averaged."""
        parts = [np.zeros(0, np.float32)]
        for batch in batches(rows):
            values = self._answer(self.inputs.for_clips(corpus, batch)).reshape(len(batch), -1)
            if self._window.dense and self._recipe.network.smooth:
                pairs = zip(values, corpus.clip_samples(batch), strict=True)
                values = np.stack([self._smoothed(*pair).values for pair in pairs])
            parts.append(values.mean(axis=1))
        return np.concatenate(parts, dtype=np.float32)

    def song(self, song: Song) -> Series:
        return self.along(song.samples(), keep=True)

    def along(self, samples: Array, *, keep: bool = False) -> Series:
        return self._smoothed(self.outputs(samples, keep=keep), samples)

    def outputs(self, samples: Array, *, keep: bool) -> Array:
        def predict(excerpts: Array) -> Array:
            return self._answer(self.inputs.for_samples(excerpts, keep=keep))

        if not self._window.step_hops:
            return np.concatenate(list(slide([samples], predict, self._window)))
        # Excerpts of one length go in one batch, which costs a recurrent network little more than one.
        answers = []
        for _, alike in groupby(excerpts_of(samples, self._window), np.shape):
            planes = [self.inputs.for_samples(part, keep=keep) for part in alike]
            answers += list(
                self._answer({name: np.concatenate([p[name] for p in planes]) for name in planes[0]})
            )
        return np.concatenate(list(slide([samples], lambda _: answers.pop(0)[None], self._window)))

    def judge(self, corpus: Corpus, split: str) -> tuple[Array, Array]:
        """Truth and probabilities on the method's own task: frames if it is dense, else clips."""
        songs = corpus.songs_in(split)
        if not self._window.dense:
            rows = corpus.clips_of(songs)
            return corpus.truth(rows), self.clips(corpus, rows)
        found = [self.song(song).at(frame_times(song.vocals.duration_s)) for song in songs]
        return np.concatenate([song.vocals.frames() for song in songs]), np.concatenate(found)

    def assess(
        self, corpus: Corpus, *, calibrated: bool = False
    ) -> tuple[dict[str, float], dict[str, float]]:
        """The accuracy on valid and, outside a search, on test; and all the scores on valid.

        If `calibrated`, they are as they will be after calibration.
        """
        accuracies, scores, line = {}, {}, Line()
        for split in ["valid"] if self._recipe.for_search else ["valid", "test"]:
            truth, probabilities = self.judge(corpus, split)
            if not np.isfinite(probabilities).all():
                raise Diverged("its outputs are not finite")
            if calibrated and split == "valid":
                line = Line.fit(truth, probabilities)
            answers = probabilities > line.threshold
            # Not through `Counts`, so that no metric's code decides an epoch.
            accuracies[f"{split}_accuracy"] = float(np.mean(answers == truth))
            if split == "valid":
                scores = {f"valid_{name}": v for name, v in Counts.of(truth, answers).scores().items()}
        return accuracies, scores

    def speed(self, corpus: Corpus) -> float:
        """Seconds of a song for each second of processor time, from samples to probabilities."""
        samples = excerpt(corpus.songs_in("valid")[0].samples(), 0, TIMED_S * SAMPLE_RATE)
        self.along(samples)  # the first call loads and traces
        started = time.process_time()
        self.along(samples)
        return TIMED_S / max(time.process_time() - started, 1e-4)

    def _smoothed(self, values: Array, samples: Array) -> Series:
        return smoothers.apply(self._recipe.network.smooth, Series(values, self._window.hop_s), samples)


def load(trial_folder: Path) -> Predictor:
    recipe = Run.load(trial_folder.parent).recipe()
    return Predictor(recipe, importlib.import_module(recipe.network.trainer).restore(recipe, trial_folder))


def require_both_answers(truth: Array, probabilities: Array, threshold: float = 0.5) -> None:
    """A method has diverged if it gives one answer to all of valid, unless that is right."""
    answers = probabilities > threshold
    if np.ptp(probabilities) < 1e-4 or ((answers == answers[0]).all() and (truth != truth[0]).any()):
        raise Diverged(f"it says {'vocal' if answers[0] else 'non-vocal'} to every input")


def training_clips(recipe: Recipe, corpus: Corpus, trial: int) -> list[Array]:
    """The sets of clips that a trial predicts for post-classifiers to be fitted on."""
    rows = corpus.clips_of(corpus.songs_in("train"))
    if not recipe.songwise:
        return [rows]
    return [thinned(rows, MOST_TRAINING_CLIPS), corpus.clips_of(recipe.divide(corpus, trial)[1])]


def batches(rows: Array) -> Iterator[Array]:
    return (rows[start : start + CLIPS_AT_ONCE] for start in range(0, len(rows), CLIPS_AT_ONCE))


def excerpts_of(samples: Array, window: Window) -> list[Array]:
    """What `slide` gives a dense method, in order."""
    found = []

    def note(part: Array) -> Array:
        found.append(part)
        return np.zeros((1, part.shape[1] // window.hop_samples))

    list(slide([samples], note, window))
    return found
