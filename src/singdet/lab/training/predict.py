"""Any fitted method's probabilities, for clips and along songs."""

import importlib
import time
from collections.abc import Callable, Iterator
from itertools import groupby
from pathlib import Path

import numpy as np

from singdet.detection.sliding import Window, slide
from singdet.lab import layout
from singdet.lab.corpus import Corpus, Song
from singdet.lab.parts import smoothers
from singdet.lab.predictions import Predictions
from singdet.lab.recipe import Recipe
from singdet.lab.records import Run
from singdet.lab.training.calibration import Line
from singdet.lab.training.inputs import Inputs, Planes
from singdet.metrics import Counts
from singdet.timeline import SAMPLE_RATE, Array, Series, excerpt, frame_times

CLIPS_AT_ONCE, TIMED_S = 32, 24
MOST_TRAINING_CLIPS = 512  # that a songwise method predicts, for post-classifiers to fit on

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
            values = self._answer(self.inputs.of_clips(corpus, batch)).reshape(len(batch), -1)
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
            return self._answer(self.inputs.of_samples(excerpts, keep=keep))

        if not self._window.step_hops:
            return np.concatenate(list(slide([samples], predict, self._window)))
        # Excerpts of one length go in one batch, which costs a recurrent network little more than one.
        answers = []
        for _, alike in groupby(excerpts_of(samples, self._window), np.shape):
            planes = [self.inputs.of_samples(part, keep=keep) for part in alike]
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

    def counts(self, corpus: Corpus, *, calibrated: bool = False) -> dict[str, Counts]:
        """For valid and, outside a search, for test; if `calibrated`, as they will be after calibration."""
        counts, line = {}, Line()
        for split in ["valid"] if self._recipe.blind else ["valid", "test"]:
            truth, probabilities = self.judge(corpus, split)
            if not np.isfinite(probabilities).all():
                raise Diverged("its outputs are not finite")
            if calibrated and split == "valid":
                line = Line.fit(truth, probabilities)
            counts[split] = Counts.of(truth, probabilities > line.threshold)
        return counts

    def require_variety(self, corpus: Corpus) -> tuple[Array, Array]:
        """The truth and probabilities of valid, which must not all be the same."""
        truth, probabilities = self.judge(corpus, "valid")
        if np.ptp(probabilities) < 1e-4:
            raise Diverged("it gives the same answer to every input")
        return truth, probabilities

    def save_all(self, corpora: list[str], trial: int, folder: Path) -> None:
        predictions = Predictions()
        for corpus in (Corpus(layout.CORPORA / name) for name in corpora):
            name = corpus.folder.name
            songs, row_sets = wanted(self._recipe, corpus, trial)
            predictions.clips[name] = np.full(len(corpus.clips), np.nan, np.float32)
            for rows in row_sets:
                predictions.clips[name][rows] = self.clips(corpus, rows)
            predictions.songs |= {(name, song.number): self.song(song) for song in songs}
        predictions.save(folder)

    def speed(self, corpus: Corpus) -> float:
        """Seconds of a song for each second of processor time, from samples to probabilities."""
        samples = excerpt(corpus.songs_in("valid")[0].samples(), 0, TIMED_S * SAMPLE_RATE)
        self.along(samples)  # the first call loads and traces
        started = time.process_time()
        self.along(samples)
        return TIMED_S / max(time.process_time() - started, 1e-4)

    def _smoothed(self, values: Array, samples: Array) -> Series:
        return smoothers.apply(self._recipe.network.smooth, Series(values, self._window.hop_s), samples)


def load(run: str, trial: int) -> Predictor:
    folder = layout.trained(run)
    recipe = Run.load(folder).recipe()
    return Predictor(
        recipe, importlib.import_module(recipe.network.trainer).restore(recipe, folder / str(trial))
    )


def scores_of(counts: dict[str, Counts]) -> dict[str, float]:
    valid = {f"valid_{name}": value for name, value in counts["valid"].scores().items()}
    return valid | (counts["test"].scores() if "test" in counts else {})


def wanted(recipe: Recipe, corpus: Corpus, trial: int) -> tuple[list[Song], list[Array]]:
    """The songs, and sets of clips, that a trial predicts."""
    if corpus.folder.name != recipe.corpus:
        return corpus.songs_in("test"), [corpus.clips_of(corpus.songs_in("test"))]
    songs, training = corpus.songs_in("valid", "test"), corpus.clips_of(corpus.songs_in("train"))
    if not recipe.songwise:
        return songs, [training, corpus.clips_of(songs)]
    sample = training[:: -(-len(training) // MOST_TRAINING_CLIPS)]
    return songs, [sample, corpus.clips_of(songs), corpus.clips_of(recipe.divide(corpus, trial)[1])]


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
