"""The batches of each epoch. Their content and order depend only on the seed and the epoch."""

from collections.abc import Callable
from dataclasses import dataclass

import keras
import numpy as np

from singdet.errors import SingdetError
from singdet.lab import layout
from singdet.lab.corpus import Corpus, Song
from singdet.lab.recipe import Recipe
from singdet.lab.store import Store
from singdet.lab.training.augment import Augmenter, looped, vocal_at
from singdet.timeline import SAMPLE_RATE, Array

Planes = dict[str, Array]


class Inputs:
    """The planes that a network takes, from the feature store or from samples."""

    def __init__(self, recipe: Recipe) -> None:
        self._sets = recipe.feature_sets()
        self._stores = {name: Store(layout.FEATURES / name) for name in self._sets}

    def of_samples(self, samples: Array) -> Planes:
        return {name: extract(samples) for name, extract in self._sets.items()}

    def of_clips(self, corpus: Corpus, rows: Array) -> Planes:
        if corpus.folder.name == layout.MAIN:
            return {name: store[rows] for name, store in self._stores.items()}
        return self.of_samples(corpus.clip_samples(rows))


@dataclass(frozen=True)
class Source:
    corpus: Corpus
    songs: list[Song]
    weight: float


class Batches(keras.utils.PyDataset):
    """Not a generator: with several devices, Keras reads ahead to build the model, and would lose batches."""

    def __init__(self, load: Callable[[int], tuple[Planes, Array]], steps: int) -> None:
        super().__init__()
        self._load, self._steps = load, steps

    def __len__(self) -> int:
        return self._steps

    def __getitem__(self, step: int) -> tuple[Planes, Array]:
        return self._load(step)


class Examples:
    """An epoch holds each training clip once or, for a dense network, excerpts of equal length in all.

    Further corpora add examples in proportion to their weights.
    """

    def __init__(self, recipe: Recipe, inputs: Inputs, trial: int, *, replicas: int) -> None:
        network = recipe.network
        main = Corpus(layout.CORPORA / recipe.corpus)
        self._sources = [Source(main, recipe.divide(main, trial)[0], 1)]
        for name, weight in network.train_on.items():
            corpus = Corpus(layout.CORPORA / name)
            self._sources.append(Source(corpus, corpus.songs_in("train"), weight))
        self._inputs, self._seed = inputs, recipe.seed(trial)
        self._window, self._length = network.window(), network.excerpt_samples()
        self._augment = network.augment and Augmenter(network.augment, [s.songs for s in self._sources])
        for source in self._sources:
            if not len(source.corpus.clips_of(source.songs)):
                raise SingdetError(
                    f"{source.corpus.name} has nothing for {recipe.name} to train on; check its splits"
                )
        count = len(self._plan(np.random.default_rng(0)))
        # A batch that the replicas cannot share evenly would crash them, so the odd rest is left out.
        self.batch_size = (
            max(min(network.batch_size or recipe.train.batch_size, count) // replicas, 1) * replicas
        )
        self.steps = max(count // self.batch_size, 1)

    def epoch(self, number: int) -> keras.utils.PyDataset:
        plan = self._plan(np.random.default_rng([self._seed, number]))
        batches = np.resize(plan, (self.steps, self.batch_size, 4))

        def load(step: int) -> tuple[Planes, Array]:
            planes, vocal = self._load(batches[step], np.random.default_rng([self._seed, number, step + 1]))
            return planes, np.stack([~vocal, vocal], axis=-1).astype(np.float32)

        return Batches(load, self.steps)

    def moments(self) -> dict[str, tuple[Array, Array]]:
        """Each bin's mean and variance over a sample of the training clips, the same in every trial."""
        main = self._sources[0]
        rows = main.corpus.clips_of(main.songs)
        planes = self._inputs.of_clips(main.corpus, rows[:: -(-len(rows) // 400)])
        return {
            name: (x.mean(axis=(0, 1), dtype=float), x.var(axis=(0, 1), dtype=float))
            for name, x in planes.items()
        }

    def _plan(self, rng: np.random.Generator) -> Array:
        """Shuffled rows of source, song, start sample and clip number."""
        main = self._sources[0]
        size = len(main.corpus.clips_of(main.songs))
        if self._window.dense:
            size = round(sum(song.vocals.duration_s for song in main.songs) * SAMPLE_RATE / self._length)
        parts = []
        for index, source in enumerate(self._sources):
            count = max(round(size * source.weight), 1)
            if self._window.dense:
                lengths = np.array([song.vocals.duration_s * SAMPLE_RATE for song in source.songs])
                drawn = rng.choice(len(lengths), count, p=lengths / lengths.sum())
                songs = np.array([song.number for song in source.songs])[drawn]
                starts = rng.random(count) * np.maximum(lengths[drawn] - self._length, 0)
                rows = np.zeros(count)
            else:
                rows = np.resize(rng.permutation(source.corpus.clips_of(source.songs)), count)
                songs, starts = source.corpus.clips[["song", "start"]].to_numpy()[rows].T
            parts.append(np.column_stack([np.full(count, index), songs, starts, rows]))
        return rng.permutation(np.concatenate(parts).astype(np.int64))

    def _load(self, batch: Array, rng: np.random.Generator) -> tuple[Planes, Array]:
        dense, hop = self._window.dense, self._window.hop_samples
        if not (dense or self._augment or len(self._sources) > 1):
            main = self._sources[0].corpus
            return self._inputs.of_clips(main, batch[:, 3]), main.truth(batch[:, 3])
        outputs = np.arange(hop // 2, self._length, hop) if dense else np.array([self._length // 2])
        excerpts, labels = [], []
        for source, number, start, _ in batch:
            song = self._sources[source].corpus.songs[number]
            if self._augment:
                samples, vocal = self._augment(song, start, self._length, outputs, rng)
            else:
                samples, vocal = looped(song, start, self._length), vocal_at(song, start + outputs)
            excerpts.append(samples)
            labels.append(vocal if dense else vocal[0])
        return self._inputs.of_samples(np.stack(excerpts)), np.stack(labels)
