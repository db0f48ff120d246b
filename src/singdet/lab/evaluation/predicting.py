"""The jobs that run a trained trial on every corpus."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from singdet.lab import layout
from singdet.lab.corpora.corpus import Corpus, Song
from singdet.lab.evaluation.predictions import Predictions
from singdet.lab.training import passages, predict
from singdet.lab.training.inputs import Inputs
from singdet.lab.training.recipe import Recipe
from singdet.timeline import Array


def scored_songs(corpus: Corpus, own: str) -> list[Song]:
    """Every corpus's test split, and valid too of the run's `own` corpus."""
    return corpus.songs_in("valid", "test") if corpus.folder.name == own else corpus.songs_in("test")


def write(recipe: Recipe, trial: int, run_folder: Path, corpora: list[str], folder: Path) -> None:
    predictor, predictions = predict.load(run_folder / str(trial)), Predictions()
    for name in corpora:
        corpus = Corpus(layout.CORPORA / name)
        predictions.clips[name] = np.full(len(corpus.clips), np.nan, np.float32)
        for rows in _clip_sets(recipe, corpus, trial):
            predictions.clips[name][rows] = predictor.clips(corpus, rows)
        songs = scored_songs(corpus, recipe.corpus)
        predictions.songs |= {(name, song.number): predictor.song(song) for song in songs}
    predictions.speed = predictor.speed(Corpus(layout.CORPORA / recipe.corpus))
    predictions.save(folder / str(trial))


def cache_share(recipe: Recipe, corpora: list[str], first: int, step: int) -> None:
    """Cache every `step`th of the planes that a songwise method's first trial will ask for."""
    inputs = Inputs(recipe)
    work: list[Callable[[], object]] = []
    for corpus in (Corpus(layout.CORPORA / name) for name in corpora):
        songs = scored_songs(corpus, recipe.corpus)
        work += [partial(passages.cache_song, recipe, inputs, song) for song in songs]
        batches = (batch for rows in _clip_sets(recipe, corpus, 0) for batch in predict.batches(rows))
        work += [partial(inputs.for_clips, corpus, batch) for batch in batches]
    for compute in work[first::step]:
        compute()


def _clip_sets(recipe: Recipe, corpus: Corpus, trial: int) -> list[Array]:
    sets = [corpus.clips_of(scored_songs(corpus, recipe.corpus))]
    return (
        sets + predict.training_clips(recipe, corpus, trial) if corpus.folder.name == recipe.corpus else sets
    )
