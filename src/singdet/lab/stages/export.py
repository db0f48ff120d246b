"""Write a network, or a vote of networks, as a bundle for `singdet detect`, and register it."""

import sys
from importlib.metadata import version
from pathlib import Path

import numpy as np

from singdet.detection.bundle import NETWORK, Bundle
from singdet.detection.detector import Detector
from singdet.detection.sliding import Window
from singdet.errors import SingdetError
from singdet.lab import evaluation, layout, results, tracking
from singdet.lab.config import Config
from singdet.lab.corpus import Corpus
from singdet.lab.jobs import Pool
from singdet.lab.predictions import Predictions
from singdet.lab.records import Run

TOLERANCE = 1e-3


def main(config: Config, name: str) -> None:
    layout.prune(layout.BUNDLES, config.export.models)
    source, folder, table = config.result_folders()[name], layout.BUNDLES / name, results.read()
    run, trial, vote = Run.load(source), results.best_trial(table, name), config.ensembles.get(name)
    members = vote.members if vote else [name]
    recipes = [Run.load(layout.trained(member)).recipe() for member in members]
    window = _shared_window(name, [recipe.network.window() for recipe in recipes])
    with Pool(1) as pool:
        job = {"runs": members, "trial": trial, "soft": not vote or vote.soft, "path": str(folder / NETWORK)}
        pool.submit("singdet.lab.onnx_export:write", **job).result()
    frames = table[(table["run"] == name) & (table["trial"] == trial) & (table["task"] == "frame")]
    provenance = run.model_dump(exclude={"kind", "trials"}) | {
        "trial": trial,
        "singdet": version("singdet"),
        "test_frame_accuracy": dict(zip(frames["test_data"], frames["accuracy"], strict=True)),
    }
    features = {key: extract for recipe in recipes for key, extract in recipe.feature_sets().items()}
    Bundle(folder, features, window, results.decision_of(name, trial), provenance).save()
    # On one thread, as features are: an encoder in int8 magnifies the rounding of another thread count.
    with Pool(1, limit=1) as pool:
        about = {"corpus": run.corpus, "predictions": str(source / str(trial)), "hard": not job["soft"]}
        pool.submit(f"{__name__}:check", bundle=str(folder), **about).result()
    print(f"{name}: trial {trial} is in {folder}", file=sys.stderr)
    with tracking.optional():
        tracking.Tracker().register(folder, source)


def _shared_window(name: str, windows: list[Window]) -> Window:
    """A network of finite reach gives the same answers in any dense window with as much context."""
    for shared in windows:
        if all(w == shared or _within(w, shared) for w in windows):
            return shared
    raise SingdetError(f"{name}: its members look at different windows, so they cannot share a bundle")


def _within(inner: Window, outer: Window) -> bool:
    alike = inner.dense and outer.dense and not inner.step_hops and inner.hop_samples == outer.hop_samples
    return (
        alike and inner.before_samples <= outer.before_samples and inner.after_samples <= outer.after_samples
    )


def check(bundle: str, corpus: str, predictions: str, hard: bool) -> None:
    """The job. The detector, from samples on, must give what Keras gave for a validation song."""
    detector, stored = Detector(bundle), Predictions.load(Path(predictions))
    song = Corpus(layout.CORPORA / corpus).songs_in("valid")[0]
    errors = abs(
        detector.of_blocks([song.samples()]).probabilities.values - evaluation.series_of(song, stored).values
    )
    # In a majority, rounding can rightly flip a member that sits on the fence.
    worst = np.quantile(errors, 0.98 if hard else 1)
    if not worst <= TOLERANCE:
        raise SingdetError(f"{detector.bundle.folder}: ONNX differs from Keras by {worst:.2g} on {song.name}")
