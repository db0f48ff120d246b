"""Ensembles of trained runs. Trial N of an ensemble is made of trial N of each member."""

import numpy as np

from singdet.fingerprints import digest
from singdet.lab import layout
from singdet.lab.corpora.corpus import Corpus
from singdet.lab.evaluation.predictions import Predictions
from singdet.lab.parts import combiners
from singdet.lab.parts.combiners import Combine, Ensemble
from singdet.lab.project.config import Config
from singdet.lab.runs import keys, launch
from singdet.lab.training.distillation import fit_ensemble
from singdet.lab.training.predict import Diverged, require_both_answers
from singdet.lab.training.records import Run, Trial
from singdet.timeline import Array


def build(config: Config, name: str, ensemble: Ensemble) -> None:
    folder, members = config.runs[name].folder, [Run.load(run.folder) for run in config.networks_of(name)]
    unused = {"soft"} if ensemble.kind == "post" else {"fit_on", "hidden_units"}
    run = launch.record(
        config,
        name,
        kind="ensemble",
        key=digest(name, keys.definition(config, name), [member.key for member in members]),
        settings=ensemble.model_dump(exclude=unused),
        epochs=max(member.epochs for member in members),
        train_data="+".join(dict.fromkeys(part for m in members for part in m.train_data.split("+"))),
        data_hash=members[0].data_hash,
    )
    launch.save(run, folder)
    recipe = members[0].recipe()
    for number in recipe.trial_numbers():
        trial = Trial(number=number, seed=recipe.seed(number), status="ok")
        try:
            _predictions(config, name, number).save(folder / str(number))
        except Diverged as cause:
            trial.status, trial.reason = "diverged", str(cause)
        trial.save(folder / str(number))


def rule(config: Config, name: str, trial: int) -> Combine:
    """From its members' stored outputs."""
    ensemble, members = config.runs[name].entry, config.networks_of(name)
    assert isinstance(ensemble, Ensemble)

    def outputs(corpus: Corpus, rows: Array) -> Array:
        return _clip_outputs(_stored(config, name, trial), corpus.folder.name)[rows]

    return fit_ensemble(ensemble, [Run.load(member.folder).recipe() for member in members], trial, outputs)


def combined(members: list[Predictions], combine: Combine) -> Predictions:
    result = Predictions()
    for corpus in members[0].clips:
        outputs = _clip_outputs(members, corpus)
        predicted = ~np.isnan(outputs).any(axis=1)
        result.clips[corpus] = np.full(len(outputs), np.nan, np.float32)
        if predicted.any():
            result.clips[corpus][predicted] = combine(outputs[predicted])
    for song in members[0].songs:
        result.songs[song] = combiners.along([member.songs[song] for member in members], combine)
    return result


def _predictions(config: Config, name: str, trial: int) -> Predictions:
    for member in config.networks_of(name):
        if Trial.load(member.folder / str(trial)).status != "ok":
            raise Diverged(f"its member {member.name} diverged")
    predictions = combined(_stored(config, name, trial), rule(config, name, trial))
    corpus = Corpus(layout.CORPORA / layout.MAIN)
    songs = corpus.songs_in("valid")
    grids = [predictions.along(song).times_s for song in songs]
    require_both_answers(
        np.concatenate([song.vocals.covers(times) for song, times in zip(songs, grids, strict=True)]),
        np.concatenate([predictions.along(song).values for song in songs]),
    )
    return predictions


def _stored(config: Config, name: str, trial: int) -> list[Predictions]:
    return [Predictions.load(member.predictions / str(trial)) for member in config.networks_of(name)]


def _clip_outputs(members: list[Predictions], corpus: str) -> Array:
    return np.column_stack([member.clips[corpus] for member in members])
