"""What a teacher says of a student's training songs. Each trial learns from the trial of its number."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from singdet.files import FORMAT_VERSION, replacing
from singdet.lab import layout
from singdet.lab.corpora.corpus import Corpus, Song
from singdet.lab.parts import combiners
from singdet.lab.parts.combiners import Combine, Ensemble
from singdet.lab.settings import Teacher
from singdet.lab.training import passages, predict
from singdet.lab.training.inputs import Inputs, Planes
from singdet.lab.training.recipe import Recipe
from singdet.lab.training.records import Run
from singdet.lab.training.sources import song_key, sources_of
from singdet.timeline import Array

SAMPLED_ROWS = 20_000  # that the principal components are fitted on


def fit_ensemble(
    ensemble: Ensemble, members: list[Recipe], trial: int, outputs: Callable[[Corpus, Array], Array]
) -> Combine:
    """The ensemble's rule in one trial. `outputs` gives the members' probabilities for some clips."""
    if ensemble.kind == "vote":
        return combiners.vote(soft=ensemble.soft)
    corpus = Corpus(layout.CORPORA / layout.MAIN)
    trained, held_out = members[0].divide(corpus, trial)
    rows = corpus.clips_of(held_out if ensemble.uses_holdout else trained)
    for member in members:
        if member.songwise:
            rows = np.intersect1d(rows, np.concatenate(predict.training_clips(member, corpus, trial)))
    return combiners.post_classifier(
        outputs(corpus, rows),
        corpus.truth(rows),
        hidden_units=ensemble.hidden_units,
        seed=members[0].seed(trial),
    )


def cache_share(student: Recipe, teachers: list[Recipe], first: int, step: int) -> None:
    """A job: cache every `step`th song's planes for songwise teachers."""
    for teacher in teachers:
        inputs = Inputs(teacher)
        for song in _taught_songs(student, 0)[first::step]:
            passages.cache_song(teacher, inputs, song)


def write(student: Recipe, teachers: list[Path], ensemble: Ensemble | None, trial: int, folder: Path) -> None:
    """The job for one trial. `teachers` are the folders of the teacher, or of its ensemble's members."""
    assert student.teacher
    songs = _taught_songs(student, trial)
    predictors = [predict.load(teacher / str(trial)) for teacher in teachers]
    combine = combiners.vote(soft=True)
    if ensemble:
        combine = fit_ensemble(
            ensemble,
            [Run.load(teacher).recipe() for teacher in teachers],
            trial,
            lambda corpus, rows: np.column_stack([member.clips(corpus, rows) for member in predictors]),
        )
    said = [combiners.along([member.song(song) for member in predictors], combine) for song in songs]
    outputs = [series.values[:, None] for series in said]
    if student.teacher.features:
        features = _features(student.teacher, teachers[0] / str(trial), songs)
        outputs = [np.hstack(pair, dtype=np.float16) for pair in zip(outputs, features, strict=True)]
    arrays: dict[str, Any] = {
        song_key(song): rows.astype(np.float16) for song, rows in zip(songs, outputs, strict=True)
    }
    with replacing(folder / layout.TEACHING) as path:
        np.savez(path, format_version=FORMAT_VERSION, hop_s=said[0].hop_s, **arrays)


def _taught_songs(student: Recipe, trial: int) -> list[Song]:
    assert student.teacher
    sources = sources_of(student, trial)
    return [song for s in sources if s.corpus.name not in student.teacher.skip for song in s.songs]


def _features(teacher: Teacher, trial_folder: Path, songs: list[Song]) -> Iterator[Array]:
    """Each song's whitened principal components."""
    from sklearn.decomposition import PCA
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    recipe = Run.load(trial_folder.parent).recipe()
    reader = predict.Predictor(
        recipe, _embedder(trial_folder) if teacher.layer == "embedding" else _only_plane
    )
    hops = sum(song.vocals.duration_s for song in songs) / recipe.network.window().hop_s
    every = int(hops / SAMPLED_ROWS) + 1
    sample = np.concatenate([reader.outputs(song.samples(), keep=True)[::every].copy() for song in songs])
    components = PCA(min(teacher.components, *sample.shape), whiten=True, random_state=0)
    project = make_pipeline(StandardScaler(), components).fit(sample)
    return (project.transform(reader.outputs(song.samples(), keep=True)).clip(-10, 10) for song in songs)


def _embedder(trial_folder: Path) -> predict.Answer:
    import keras

    from singdet.lab.training import model

    network = model.load(trial_folder)
    return model.outputs_of(keras.Model(network.input, model.embedding(network)))


def _only_plane(planes: Planes) -> Array:
    (plane,) = planes.values()
    return plane
