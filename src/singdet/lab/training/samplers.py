"""The batches of each epoch. Their content and order depend only on the seed and the epoch.

Clip, dense and songwise networks each have a sampler. Further corpora add examples in proportion to their
weights.
"""

from collections.abc import Callable
from typing import Protocol

import numpy as np

from singdet.lab.corpora.draws import thinned
from singdet.lab.methods import Network
from singdet.lab.training.augment import Augmenter, looped
from singdet.lab.training.inputs import Inputs, Planes
from singdet.lab.training.passages import sequences
from singdet.lab.training.recipe import Recipe
from singdet.lab.training.sources import Targets, sources_of
from singdet.timeline import SAMPLE_RATE, Array

MOMENT_CLIPS, MOMENT_ROWS = 400, 20_000
Batch = tuple[Planes, Array]  # with the rows of `Targets`


class Sampler(Protocol):
    def plan(self, rng: np.random.Generator) -> Array:
        """An epoch's examples, shuffled, one a row."""

    def load(self, examples: Array, rng: np.random.Generator) -> Batch:
        """Some rows of a plan."""

    def typical_planes(self) -> Planes:
        """A sample of what it trains on, without augmentation of its own."""


class _ExcerptSampler:
    """What clip and dense samplers share. An example starts with its source, song and first sample."""

    def __init__(self, recipe: Recipe, network: Network, trial: int, targets: Targets) -> None:
        self._sources, self._targets, self._inputs = sources_of(recipe, trial), targets, Inputs(recipe)
        self._length, self._hop = network.excerpt_samples(), network.window().hop_samples
        self._augment = network.augment and Augmenter(network.augment, [s.songs for s in self._sources])

    def typical_planes(self) -> Planes:
        main = self._sources[0]
        return self._inputs.for_clips(main.corpus, thinned(main.corpus.clips_of(main.songs), MOMENT_CLIPS))

    def _excerpts(self, examples: Array, outputs: Array, rng: np.random.Generator) -> Batch:
        """`outputs` are the sample positions, within an excerpt, that get a target."""
        excerpts, targets = [], []
        for source, number, start in examples[:, :3]:
            song = self._sources[source].corpus.songs[number]
            if self._augment:
                samples, positions = self._augment(song, start, self._length, outputs, rng)
            else:
                samples, positions = looped(song, start, self._length), start + outputs
            excerpts.append(samples)
            targets.append(self._targets.at(song, positions))
        return self._inputs.for_samples(np.stack(excerpts)), np.stack(targets)


class ClipSampler(_ExcerptSampler):
    """An epoch holds each training clip once. An example ends with its clip's row in the corpus."""

    def plan(self, rng: np.random.Generator) -> Array:
        clips = [source.corpus.clips_of(source.songs) for source in self._sources]
        parts = []
        for index, source in enumerate(self._sources):
            rows = np.resize(rng.permutation(clips[index]), max(round(len(clips[0]) * source.weight), 1))
            places = source.corpus.clips[["song", "start"]].to_numpy()[rows]
            parts.append(np.column_stack([np.full(len(rows), index), places, rows]))
        return rng.permutation(np.concatenate(parts))

    def load(self, examples: Array, rng: np.random.Generator) -> Batch:
        centre = np.array([self._length // 2])
        if self._augment or len(self._sources) > 1:
            planes, targets = self._excerpts(examples, centre, rng)
            return planes, targets[:, 0]
        corpus = self._sources[0].corpus
        rows = [self._targets.at(corpus.songs[number], start + centre) for _, number, start, _ in examples]
        return self._inputs.for_clips(corpus, examples[:, 3]), np.concatenate(rows)


class DenseSampler(_ExcerptSampler):
    """An epoch holds excerpts from anywhere in the songs, as long in all as the songs are."""

    def plan(self, rng: np.random.Generator) -> Array:
        size = round(self._sources[0].duration_s * SAMPLE_RATE / self._length)
        parts = []
        for index, source in enumerate(self._sources):
            count = max(round(size * source.weight), 1)
            parts.append(np.column_stack([np.full(count, index), *source.draw(count, self._length, rng)]))
        return rng.permutation(np.concatenate(parts))

    def load(self, examples: Array, rng: np.random.Generator) -> Batch:
        return self._excerpts(examples, np.arange(self._hop // 2, self._length, self._hop), rng)


class SongwiseSampler:
    """An epoch cuts up the planes of all passages, laid end to end. An example is its first row."""

    def __init__(self, recipe: Recipe, network: Network, trial: int, targets: Targets) -> None:
        planes, rows = zip(*sequences(recipe, Inputs(recipe), trial, targets), strict=True)
        self._name, self._plane, self._targets = (
            network.features,
            np.concatenate(planes),
            np.concatenate(rows),
        )
        self._hops = network.excerpt_samples() // network.window().hop_samples

    def plan(self, rng: np.random.Generator) -> Array:
        return rng.permutation(np.arange(0, len(self._plane), self._hops) + rng.integers(self._hops))

    def load(self, examples: Array, rng: np.random.Generator) -> Batch:
        rows = (examples[:, None] + np.arange(self._hops)) % len(self._plane)
        return {self._name: self._plane[rows]}, self._targets[rows]

    def typical_planes(self) -> Planes:
        return {self._name: thinned(self._plane, MOMENT_ROWS)[None]}


class Batches:
    def __init__(
        self, recipe: Recipe, trial: int, targets: Targets, *, replicas: int = 1, smallest: int = 1
    ) -> None:
        """A replica's share of a batch is repeated until it has `smallest` examples."""
        network = recipe.network
        assert isinstance(network, Network)
        kind = SongwiseSampler if recipe.songwise else DenseSampler if network.window().dense else ClipSampler
        self._sampler: Sampler = kind(recipe, network, trial, targets)
        self._seed = recipe.seed(trial)
        count = len(self._sampler.plan(np.random.default_rng(0)))
        # A batch that the replicas cannot share evenly would crash them, so the odd rest is left out.
        share = max(min(network.batch_size or recipe.train.batch_size, count) // replicas, 1)
        self._size, self._repeats = share * replicas, smallest if share < smallest else 1
        self.steps = max(count // self._size, 1)

    def epoch(self, number: int) -> Callable[[int], Batch]:
        """A function from the number of a step to its planes and targets."""
        plan = self._sampler.plan(np.random.default_rng([self._seed, number]))
        batches = np.resize(plan, (self.steps, self._size, *plan.shape[1:]))

        def load(step: int) -> Batch:
            rng = np.random.default_rng([self._seed, number, step + 1])
            planes, rows = self._sampler.load(batches[step], rng)
            if self._repeats > 1:
                planes = {name: plane.repeat(self._repeats, axis=0) for name, plane in planes.items()}
                rows = rows.repeat(self._repeats, axis=0)
            return planes, np.concatenate([1 - rows[..., :1], rows], axis=-1)

        return load

    def moments(self) -> dict[str, tuple[Array, Array]]:
        """Each bin's mean and variance over a sample of the training audio."""
        return {
            name: (planes.mean(axis=(0, 1), dtype=float), planes.var(axis=(0, 1), dtype=float))
            for name, planes in self._sampler.typical_planes().items()
        }
