"""One trial of a classical method, which is a single epoch."""

import time
import warnings
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.decomposition import PCA
from sklearn.exceptions import ConvergenceWarning
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from singdet.errors import SingdetError
from singdet.files import replacing
from singdet.lab import layout
from singdet.lab.corpora.corpus import Corpus
from singdet.lab.corpora.draws import thinned
from singdet.lab.methods.classical import Classical
from singdet.lab.training.inputs import Inputs, Planes
from singdet.lab.training.passages import sequences
from singdet.lab.training.predict import Answer, Predictor, require_both_answers
from singdet.lab.training.recipe import Recipe
from singdet.lab.training.records import Trial
from singdet.lab.training.sources import Targets
from singdet.timeline import Array, Series

# What a stored classifier may hold, beyond what skops trusts.
TRUSTED = [
    "hmmlearn.base.ConvergenceMonitor",
    "hmmlearn.hmm.GaussianHMM",
    "collections.deque",
    "sklearn.neural_network._stochastic_optimizers.AdamOptimizer",
    "sklearn.tree._tree.Tree",
]


def fit(recipe: Recipe, trial: Trial, folder: Path, members: dict[str, Path]) -> None:
    import skops.io

    method, corpus = recipe.network, Corpus(layout.CORPORA / recipe.corpus)
    assert isinstance(method, Classical)
    warnings.simplefilter("ignore", ConvergenceWarning)
    found = sequences(recipe, Inputs(recipe), trial.number, Targets())
    started = time.perf_counter()
    steps = [PCA(method.projection, whiten=True, random_state=trial.seed)] if method.projection else []
    try:
        front = make_pipeline(StandardScaler(), *steps).fit(np.concatenate([plane for plane, _ in found]))
        labelled = [(front.transform(plane), rows[:, 0] > 0.5) for plane, rows in found]
        fitted = [front, method.classifier.fit(labelled, trial.seed)]
    except ValueError as error:
        raise SingdetError(f"{recipe.name}: its settings do not fit its training frames ({error})") from error
    seconds = time.perf_counter() - started
    predictor = Predictor(recipe, _answer(method, fitted, trial.seed))
    row, trial.scores = predictor.assess(corpus)
    sample = thinned(labelled, 8)
    right = [(method.classifier.probabilities(fitted[1], frames) > 0.5) == vocal for frames, vocal in sample]
    trial.history = [row | {"train_accuracy": float(np.concatenate(right).mean()), "seconds": seconds}]
    trial.chosen_epoch = 1
    require_both_answers(*predictor.judge(corpus, "valid"))
    if not recipe.for_search:
        with replacing(folder / layout.CLASSIFIER) as path:
            skops.io.dump(fitted, path, compression=zipfile.ZIP_DEFLATED, compresslevel=1)


def load(trial_folder: Path) -> list[Any]:
    """The scaler of its frames, and its classifier."""
    import skops.io

    return list(skops.io.load(trial_folder / layout.CLASSIFIER, trusted=TRUSTED))


def restore(recipe: Recipe, folder: Path) -> Answer:
    assert isinstance(recipe.network, Classical)
    return _answer(recipe.network, load(folder), Trial.load(folder).seed)


def _answer(method: Classical, fitted: list[Any], seed: int) -> Answer:
    front, classifier = fitted

    def answer(planes: Planes) -> Array:
        batch = planes[method.features]
        frames = front.transform(batch.reshape(-1, batch.shape[2])).reshape(*batch.shape[:2], -1)
        values = method.classifier.along(classifier, frames)
        if method.adapt:
            series = (Series(row, method.window().hop_s) for row in values)
            values = np.stack([method.adapt(*pair, seed) for pair in zip(frames, series, strict=True)])
        return values.astype(np.float32)

    return answer
