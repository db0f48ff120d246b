"""Combining trained members (You et al. 2018): by vote, or by a post-classifier on their outputs."""

import warnings
from collections.abc import Callable

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier

from singdet.errors import SingdetError
from singdet.lab import layout
from singdet.lab.corpus import Corpus
from singdet.lab.predictions import Predictions
from singdet.lab.records import Run
from singdet.lab.sections import Ensemble
from singdet.timeline import Array, Series

Combine = Callable[[Array], Array]  # (examples, members) to (examples,)


def fit(ensemble: Ensemble, trial: int) -> Combine:
    """The ensemble's rule in one trial, from its members' stored outputs."""
    if ensemble.kind == "vote":
        return vote(soft=ensemble.soft)
    folders = [layout.trained(member) for member in ensemble.member_runs()]
    recipe, corpus = (
        Run.load(folders[0]).recipe(),
        Corpus(layout.CORPORA / layout.MAIN),
    )
    trained, held_out = recipe.divide(corpus, trial)
    rows = corpus.clips_of(held_out if ensemble.fit_on == "holdout" else trained)
    outputs = clip_outputs([Predictions.load(folder / str(trial)) for folder in folders], layout.MAIN)
    rows = rows[~np.isnan(outputs[rows]).any(axis=1)]  # songwise members predict a sample of them
    if len(np.unique(corpus.truth(rows))) < 2:
        raise SingdetError("the held-out songs lack one class of clip; raise holdout.share")
    return post_classifier(
        outputs[rows], corpus.truth(rows), hidden_units=ensemble.hidden_units, seed=recipe.seed(trial)
    )


def vote(*, soft: bool) -> Combine:
    """The share of members that say vocal or, if `soft`, the mean of their probabilities."""
    return lambda outputs: np.mean(outputs if soft else outputs > 0.5, axis=1)


def post_classifier(outputs: Array, truth: Array, *, hidden_units: int, seed: int) -> Combine:
    """One sigmoid layer, after a hidden one if it has units."""
    classifier = LogisticRegression(C=10)
    if hidden_units:
        classifier = MLPClassifier((hidden_units,), "logistic", solver="lbfgs", alpha=0.1, random_state=seed)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        classifier.fit(outputs, truth)
    return lambda outputs: classifier.predict_proba(outputs)[:, 1]


def clip_outputs(members: list[Predictions], corpus: str) -> Array:
    return np.column_stack([member.clips[corpus] for member in members])


def combined(members: list[Predictions], combine: Combine) -> Predictions:
    """Along songs, members meet on the finest of their grids."""
    result = Predictions()
    for corpus in members[0].clips:
        outputs = clip_outputs(members, corpus)
        predicted = ~np.isnan(outputs).any(axis=1)
        result.clips[corpus] = np.full(len(outputs), np.nan, np.float32)
        if predicted.any():
            result.clips[corpus][predicted] = combine(outputs[predicted])
    for song in members[0].songs:
        finest = min((member.songs[song] for member in members), key=lambda series: series.hop_s)
        outputs = np.column_stack([member.songs[song].at(finest.times_s) for member in members])
        result.songs[song] = Series(combine(outputs).astype(np.float32), finest.hop_s)
    return result
