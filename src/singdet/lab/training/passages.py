"""The training audio of a songwise method: its songs, and a fixed set of augmented excerpts.

Their features are cached, so they depend on no trial's seed, and other processes can compute them first.
"""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import cycle, islice
from typing import Any

import numpy as np

from singdet.detection.sliding import CLIP_SAMPLES, slide
from singdet.lab import layout
from singdet.lab.corpus import Corpus, Song
from singdet.lab.recipe import Recipe
from singdet.lab.training import predict
from singdet.lab.training.augment import Augmenter
from singdet.lab.training.inputs import Inputs
from singdet.lab.training.sources import Targets, sources_of
from singdet.timeline import SAMPLE_RATE, Array

LENGTHS = (CLIP_SAMPLES, 3 * CLIP_SAMPLES, 8 * CLIP_SAMPLES)  # so that it also learns short recordings
Passage = tuple[Array, Song, Array]  # a plane, its song, and the sample position there of each row


def passages(recipe: Recipe, inputs: Inputs, trial: int) -> Iterator[Callable[[], Passage]]:
    """Functions that each compute one passage."""
    window, settings = recipe.network.window(), recipe.network.augment
    hop, sources = window.hop_samples, sources_of(recipe, trial)

    def plane_of(samples: Array) -> Array:
        return inputs.of_samples(samples, keep=True)[recipe.network.features]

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


def warm(recipe: dict[str, Any], corpora: list[str], first: int, step: int) -> None:
    """The job: cache every `step`th of the planes that the recipe's first trial will ask for."""
    parsed = Recipe.model_validate(recipe)
    inputs, window = Inputs(parsed), parsed.network.window()

    def along(song: Song) -> None:
        for part in predict.excerpts_of(song.samples(), window):
            inputs.of_samples(part, keep=True)

    work: list[Callable[[], object]] = list(passages(parsed, inputs, 0))
    for corpus in (Corpus(layout.CORPORA / name) for name in corpora):
        songs, row_sets = predict.wanted(parsed, corpus, 0)
        if parsed.blind:
            songs, row_sets = [song for song in songs if song.split == "valid"], []
        work += [partial(along, song) for song in songs]
        work += [partial(inputs.of_clips, corpus, b) for rows in row_sets for b in predict.batches(rows)]
    for compute in work[first::step]:
        compute()
