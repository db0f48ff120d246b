"""The batches of each epoch. Their content and order depend only on the seed and the epoch."""

from collections.abc import Callable

import numpy as np

from singdet.lab.methods import Network
from singdet.lab.recipe import Recipe
from singdet.lab.training.augment import Augmenter, looped
from singdet.lab.training.inputs import Inputs, Planes
from singdet.lab.training.passages import sequences
from singdet.lab.training.sources import Targets, sources_of
from singdet.timeline import SAMPLE_RATE, Array

MOMENT_CLIPS, MOMENT_ROWS = 400, 20_000


class Examples:
    """An epoch holds each training clip once or, for a dense network, excerpts of equal length in all.

    Further corpora add examples in proportion to their weights.
    """

    def __init__(self, recipe: Recipe, trial: int, targets: Targets, *, replicas: int) -> None:
        network = recipe.network
        assert isinstance(network, Network)
        self._sources, self._targets = sources_of(recipe, trial), targets
        self._inputs, self._seed = Inputs(recipe), recipe.seed(trial)
        self._window, self._length = network.window(), network.excerpt_samples()
        self._augment = network.augment and Augmenter(network.augment, [s.songs for s in self._sources])
        self._joined: Planes = {}  # for a songwise network, all its passages end to end
        if recipe.songwise:
            planes, rows = zip(*sequences(recipe, self._inputs, trial, targets), strict=True)
            self._joined, self._rows = {network.features: np.concatenate(planes)}, np.concatenate(rows)
        count = len(self._plan(np.random.default_rng(0)))
        # A batch that the replicas cannot share evenly would crash them, so the odd rest is left out.
        self.batch_size = (
            max(min(network.batch_size or recipe.train.batch_size, count) // replicas, 1) * replicas
        )
        self.steps = max(count // self.batch_size, 1)

    def epoch(self, number: int) -> Callable[[int], tuple[Planes, Array]]:
        """A function from the number of a step to its planes and targets."""
        plan = self._plan(np.random.default_rng([self._seed, number]))
        batches = np.resize(plan, (self.steps, self.batch_size, *plan.shape[1:]))

        def load(step: int) -> tuple[Planes, Array]:
            planes, rows = self._load(batches[step], np.random.default_rng([self._seed, number, step + 1]))
            return planes, np.concatenate([1 - rows[..., :1], rows], axis=-1)

        return load

    def moments(self) -> dict[str, tuple[Array, Array]]:
        """Each bin's mean and variance over a sample of the training clips, the same in every trial."""
        main = self._sources[0]
        rows = main.corpus.clips_of(main.songs)
        planes = {name: x[None, :: -(-len(x) // MOMENT_ROWS)] for name, x in self._joined.items()}
        planes = planes or self._inputs.of_clips(main.corpus, rows[:: -(-len(rows) // MOMENT_CLIPS)])
        return {
            name: (x.mean(axis=(0, 1), dtype=float), x.var(axis=(0, 1), dtype=float))
            for name, x in planes.items()
        }

    def _plan(self, rng: np.random.Generator) -> Array:
        """Shuffled rows of source, song, start sample and clip number; or starts in the joined passages."""
        if self._joined:
            hops = self._length // self._window.hop_samples
            return rng.permutation(np.arange(0, len(self._rows), hops) + rng.integers(hops))
        main = self._sources[0]
        size = len(main.corpus.clips_of(main.songs))
        if self._window.dense:
            size = round(main.duration_s * SAMPLE_RATE / self._length)
        parts = []
        for index, source in enumerate(self._sources):
            count = max(round(size * source.weight), 1)
            if self._window.dense:
                songs, starts = source.draw(count, self._length, rng)
                rows = np.zeros(count)
            else:
                rows = np.resize(rng.permutation(source.corpus.clips_of(source.songs)), count)
                songs, starts = source.corpus.clips[["song", "start"]].to_numpy()[rows].T
            parts.append(np.column_stack([np.full(count, index), songs, starts, rows]))
        return rng.permutation(np.concatenate(parts).astype(np.int64))

    def _load(self, batch: Array, rng: np.random.Generator) -> tuple[Planes, Array]:
        dense, hop = self._window.dense, self._window.hop_samples
        if self._joined:
            at = (batch[:, None] + np.arange(self._length // hop)) % len(self._rows)
            return {name: plane[at] for name, plane in self._joined.items()}, self._rows[at]
        stored = not (dense or self._augment or len(self._sources) > 1)
        outputs = np.arange(hop // 2, self._length, hop) if dense else np.array([self._length // 2])
        excerpts, targets = [], []
        for source, number, start, _ in batch:
            song, positions = self._sources[source].corpus.songs[number], start + outputs
            if self._augment:
                samples, positions = self._augment(song, start, self._length, outputs, rng)
                excerpts.append(samples)
            elif not stored:
                excerpts.append(looped(song, start, self._length))
            targets.append(self._targets.at(song, positions))
        rows = np.stack(targets) if dense else np.concatenate(targets)
        if stored:
            return self._inputs.of_clips(self._sources[0].corpus, batch[:, 3]), rows
        return self._inputs.of_samples(np.stack(excerpts)), rows
