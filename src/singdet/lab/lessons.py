"""What a teacher says of a student's training songs. Each trial learns from the trial of its number."""

from pathlib import Path
from typing import Any

import numpy as np
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from singdet.files import FORMAT_VERSION, replacing
from singdet.lab import ensembles, layout
from singdet.lab.corpus import Song
from singdet.lab.predictions import Predictions
from singdet.lab.recipe import Recipe
from singdet.lab.records import Run
from singdet.lab.sections import Ensemble
from singdet.lab.settings import Teacher
from singdet.lab.training import predict
from singdet.lab.training.sources import lesson_key, sources_of
from singdet.timeline import Array

SAMPLED_ROWS = 20_000  # that the principal components are fitted on


def taught_songs(recipe: Recipe, trial: int) -> list[Song]:
    assert recipe.teacher
    sources = sources_of(recipe, trial)
    return [song for s in sources if s.corpus.name not in recipe.teacher.skip for song in s.songs]


def warm(recipe: dict[str, Any], members: list[str], first: int, step: int) -> None:
    """A job: cache the songwise features that the teachers will read."""
    songs = taught_songs(Recipe.model_validate(recipe), 0)[first::step]
    for teacher in (Run.load(layout.MODELS / name).recipe() for name in members):
        if teacher.songwise:
            reader = predict.Predictor(teacher, _rows)
            for song in songs:
                reader.outputs(song.samples(), keep=True)


def write(recipe: dict[str, Any], ensemble: dict[str, Any] | None, trial: int, folder: str) -> None:
    """The job that writes one trial's lessons."""
    student = Recipe.model_validate(recipe)
    teacher = student.teacher
    assert teacher
    songs = {(song.folder.name, song.number): song for song in taught_songs(student, trial)}
    group = Ensemble.model_validate(ensemble) if ensemble else None
    opinions = []
    for name in group.member_runs() if group else [teacher.name]:
        predictor = predict.load(name, trial)
        opinions.append(Predictions(songs={key: predictor.song(song) for key, song in songs.items()}))
    said = (ensembles.combined(opinions, ensembles.fit(group, trial)) if group else opinions[0]).songs
    lessons = {lesson_key(song): said[key].values[:, None] for key, song in songs.items()}
    if teacher.features:
        features = _features(teacher, trial, list(songs.values()))
        lessons = {key: np.hstack([rows, next(features)]) for key, rows in lessons.items()}
    arrays: dict[str, Any] = {key: rows.astype(np.float16) for key, rows in lessons.items()}
    with replacing(Path(folder, layout.LESSONS)) as path:
        np.savez(path, format_version=FORMAT_VERSION, hop_s=next(iter(said.values())).hop_s, **arrays)


def _features(teacher: Teacher, trial: int, songs: list[Song]) -> Any:
    """Each song's whitened principal components."""
    recipe, answer = Run.load(layout.MODELS / teacher.name).recipe(), _rows
    if teacher.layer == "embedding":
        import keras

        from singdet.lab.training import model

        network = model.load(teacher.name, trial)
        hidden = keras.Model(network.input, model.embedding(network))
        hidden.jit_compile, answer = False, hidden.predict_on_batch
    reader = predict.Predictor(recipe, answer)

    def of(song: Song) -> Array:
        return reader.outputs(song.samples(), keep=True)

    hops = sum(song.vocals.duration_s for song in songs) / recipe.network.window().hop_s
    sample = np.concatenate([of(song)[:: int(hops / SAMPLED_ROWS) + 1].copy() for song in songs])
    components = PCA(min(teacher.components, *sample.shape), whiten=True, random_state=0)
    project = make_pipeline(StandardScaler(), components).fit(sample)
    return (project.transform(of(song)).clip(-10, 10) for song in songs)


def _rows(planes: dict[str, Array]) -> Array:
    (plane,) = planes.values()
    return plane
