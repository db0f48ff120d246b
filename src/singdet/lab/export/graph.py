"""Trained networks as one ONNX graph, from planes to the vocal probability."""

from pathlib import Path

import numpy as np

from singdet.files import replacing
from singdet.lab.training.records import Run


def write(runs: list[Path], trial: int, path: Path, *, soft: bool) -> None:
    """The job. Several runs make a vote, as `combiners.vote` does."""
    import keras
    from keras import ops

    from singdet.lab.export.canonical import make_canonical
    from singdet.lab.training.devices import Devices
    from singdet.lab.training.model import load

    Devices()
    networks = [load(run / str(trial)) for run in runs]
    recipes = [Run.load(run).recipe() for run in runs]
    shapes = {name: tensor.shape for network in networks for name, tensor in network.input.items()}
    planes = {name: keras.Input(shape[1:], name=name) for name, shape in shapes.items()}
    opinions = []
    for number, network in enumerate(networks):
        network.name = f"member_{number}"
        scores = network({name: planes[name] for name in network.input})
        probability = scores[..., 1] / ops.sum(scores, axis=-1)
        opinions.append(probability if soft else ops.cast(probability > 0.5, "float32"))
    model = keras.Model(planes, sum(opinions[1:], opinions[0]) / len(opinions))
    blank = np.zeros((1, recipes[0].network.window().hop_samples * 64), np.float32)
    sets = {name: extract for recipe in recipes for name, extract in recipe.feature_sets().items()}
    # A batch of two, because one can be very slow; see `smallest_fast_batch`.
    model({n: np.zeros((2, s[1] or sets[n](blank).shape[1], s[2]), np.float32) for n, s in shapes.items()})
    signature = {
        name: keras.InputSpec(shape=shape, dtype="float32", name=name) for name, shape in shapes.items()
    }
    with replacing(path) as temporary:
        model.export(str(temporary), format="onnx", input_signature=[signature], verbose=False)
        make_canonical(temporary)
