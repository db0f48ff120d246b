"""Combining trained members (You et al. 2018): by vote, or by a post-classifier on their outputs."""

import warnings
from collections.abc import Callable

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier

from singdet.lab.predictions import Predictions
from singdet.timeline import Array, Series

Combine = Callable[[Array], Array]  # (examples, members) to (examples,)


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
