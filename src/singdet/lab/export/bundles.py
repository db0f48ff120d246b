"""Writing a network, or a vote of networks, as a bundle for `singdet detect`."""

from pathlib import Path

import numpy as np

from singdet.detection.bundle import NETWORK, Bundle
from singdet.detection.detector import Detector
from singdet.detection.sliding import Window
from singdet.errors import SingdetError
from singdet.lab import layout
from singdet.lab.corpora.corpus import Corpus
from singdet.lab.evaluation import results
from singdet.lab.evaluation.predictions import Predictions
from singdet.lab.export import graph
from singdet.lab.jobs import Pool
from singdet.lab.parts.combiners import Ensemble
from singdet.lab.project.config import Config
from singdet.lab.training.records import Run

TOLERANCE = 1e-3


def write(config: Config, name: str, trial: int, folder: Path) -> None:
    planned, table = config.runs[name], results.read()
    members = [member.folder for member in config.networks_of(name)]
    recipes = [Run.load(member).recipe() for member in members]
    window = _shared_window(name, [recipe.network.window() for recipe in recipes])
    soft = not isinstance(planned.entry, Ensemble) or planned.entry.soft
    frames = table[(table["run"] == name) & (table["trial"] == trial) & (table["task"] == "frame")]
    provenance = Run.load(planned.folder).model_dump(exclude={"kind", "trials"}) | {
        "trial": trial,
        "test_frame_accuracy": dict(zip(frames["test_data"], frames["accuracy"], strict=True)),
    }
    if (changes := planned.folder / layout.CHANGES).exists():
        provenance["changes"] = changes.read_text(encoding="utf-8")
    features = {key: extract for recipe in recipes for key, extract in recipe.feature_sets().items()}
    bundle = Bundle(folder, features, window, results.decision_of(name, trial), provenance)
    # On one thread, as features are: an encoder in int8 magnifies the rounding of another thread count.
    with Pool(1, limit=1) as pool:
        pool.submit(graph.write, members, trial, folder / NETWORK, soft=soft).result()
        bundle.save()
        pool.submit(check, folder, planned.corpus, planned.predictions / str(trial), soft=soft).result()


def check(bundle: Path, corpus: str, predictions: Path, *, soft: bool) -> None:
    """The job. The detector, from samples on, must give what Keras gave for a validation song."""
    song = Corpus(layout.CORPORA / corpus).songs_in("valid")[0]
    found = Detector(bundle).of_blocks([song.samples()]).probabilities
    errors = abs(found.values - Predictions.load(predictions).along(song).values)
    # In a majority, rounding can rightly flip a member that sits on the fence.
    worst = np.quantile(errors, 1 if soft else 0.98)
    if not worst <= TOLERANCE:
        raise SingdetError(f"{bundle}: ONNX differs from Keras by {worst:.2g} on {song.name}")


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
