"""The training audio of a songwise method: its songs, and a fixed set of augmented excerpts.

Their features are cached, so they depend on no trial's seed, and other processes can compute them first.
"""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import cycle, islice

import numpy as np

from singdet.detection.sliding import CLIP_SAMPLES, slide
from singdet.lab import layout
from singdet.lab.corpora.corpus import Corpus, Song
from singdet.lab.training.augment import Augmenter
from singdet.lab.training.inputs import Inputs
from singdet.lab.training.predict import excerpts_of
from singdet.lab.training.recipe import Recipe
from singdet.lab.training.sources import Targets, sources_of
from singdet.timeline import SAMPLE_RATE, Array

LENGTHS = (CLIP_SAMPLES, 3 * CLIP_SAMPLES, 8 * CLIP_SAMPLES)  # so that it also learns short recordings
Passage = tuple[Array, Song, Array]  # a plane, its song, and the sample position there of each row


def passages(recipe: Recipe, inputs: Inputs, trial: int) -> Iterator[Callable[[], Passage]]:
    """Functions that each compute one passage."""
    window, settings = recipe.network.window(), recipe.network.augment
    hop, sources = window.hop_samples, sources_of(recipe, trial)

    def plane_of(samples: Array) -> Array:
        return inputs.for_samples(samples, keep=True)[recipe.network.features]

    def whole(song: Song) -> Passage:
        plane = np.concatenate(list(slide([song.samples()], plane_of, window)))
        return plane, song, (np.arange(len(plane)) + 0.5) * hop

    yield from (partial(whole, song) for source in sources for song in source.songs)
    if not settings:
        return
    augment = Augmenter(settings, [source.songs for source in sources])

    def altered(song: Song, start: int, length: int, seed: list[int]) -> Passage:
        outputs = np.arange(hop // 2, length, hop)
        samples, positions = augment(song, start, length, outputs, np.random.default_rng(seed))
        return plane_of(samples[None])[0], song, positions

    for index, source in enumerate(sources):
        count = round(settings.copies * source.duration_s * SAMPLE_RATE / np.mean(LENGTHS))
        for n, length in enumerate(islice(cycle(LENGTHS), count)):
            seed = [recipe.train.seed, index, n]
            (number,), (start,) = source.draw(1, length, np.random.default_rng([*seed, 1]))
            yield partial(altered, source.corpus.songs[number], start, length // hop * hop, seed)


def sequences(recipe: Recipe, inputs: Inputs, trial: int, targets: Targets) -> list[tuple[Array, Array]]:
    """The plane and the targets of each passage."""
    found = (compute() for compute in passages(recipe, inputs, trial))
    return [(plane, targets.at(song, positions)) for plane, song, positions in found]


def cache_song(recipe: Recipe, inputs: Inputs, song: Song) -> None:
    for part in excerpts_of(song.samples(), recipe.network.window()):
        inputs.for_samples(part, keep=True)


def cache_share(recipe: Recipe, first: int, step: int) -> None:
    """A job: cache every `step`th of the planes that the recipe's first trial will ask for."""
    inputs, corpus = Inputs(recipe), Corpus(layout.CORPORA / recipe.corpus)
    scored = corpus.songs_in("valid") if recipe.for_search else corpus.songs_in("valid", "test")
    work: list[Callable[[], object]] = list(passages(recipe, inputs, 0))
    work += [partial(cache_song, recipe, inputs, song) for song in scored]
    for compute in work[first::step]:
        compute()
