import keras
import numpy as np
import pytest

from helpers import ROOT, noise
from singdet import plugins
from singdet.lab import config, methods
from singdet.lab.methods import capsnet
from singdet.lab.settings import Train
from singdet.lab.training import model

CONFIG = config.load(ROOT / "params.yaml")


def build(name, **settings):
    network = methods.parse({"method": name, **settings})
    recipe = CONFIG.recipe(name, network)
    return model.build(recipe, 0, {network.features: (np.zeros(1), np.ones(1))}), recipe


VARIANTS = [(name, {}) for name in plugins.names(methods.__name__) if name != "fusion"]
VARIANTS += [("clstm", {"planes": 3}), *((name, search.known) for name, search in CONFIG.tune.models.items())]


@pytest.mark.parametrize(("name", "settings"), VARIANTS)
def test_contract(name, settings):
    """It gives two scores for each hop of its window, and a training step reaches every weight."""
    network, recipe = build(name, **settings)
    length, window = recipe.network.excerpt_samples(), recipe.network.window()
    planes = {
        key: extract(noise(length / 16000, channels=3).T) for key, extract in recipe.feature_sets().items()
    }
    shape = (3, length // window.hop_samples, 2) if window.dense else (3, 2)
    before = [weight.numpy() for weight in network.trainable_weights]
    model.compile_for_training(network, recipe, 1)
    loss, _ = network.train_on_batch(planes, np.broadcast_to([0.0, 1.0], shape))
    assert np.isfinite(loss) and network(planes).shape == shape
    assert all((old != new.numpy()).any() for old, new in zip(before, network.trainable_weights, strict=True))


def test_mcnn_has_the_published_shapes():
    network, _ = build("mcnn")
    kinds = (keras.layers.Conv2D, keras.layers.MaxPooling2D, keras.layers.Dense)
    shapes = [layer.output.shape[1:] for layer in network.layers if isinstance(layer, kinds)]
    # The paper writes frequency first: 77x61, 74x59, and 17x13 in the end.
    assert shapes == [(61, 77, 16), (59, 74, 16), (29, 37, 16), (27, 34, 16), (13, 17, 16), (128,), (2,)]


def test_ecnn_is_forty_filters_of_1024_samples_giving_250_frames():
    network, _ = build("ecnn")
    bank = next(layer for layer in network.layers if isinstance(layer, keras.layers.Conv1D))
    samples = noise(2)
    plane = keras.Model(network.input, bank.output)({"pcm": samples[None, :, None]}).numpy()[0]
    assert plane.shape == (250, 40)
    np.testing.assert_allclose(
        plane[10], samples[7 * 128 :][:1024] @ bank.kernel.numpy().reshape(1024, 40), atol=1e-5
    )


def test_one_clstm_step_is_keras_convlstm():
    steps = keras.Input((1, 9, 16, 1))
    ours = keras.Model(steps, methods.parse({"method": "clstm"})._recur(steps, 4, (3, 8), (2, 4)))
    x = np.random.default_rng(0).normal(size=(2, 1, 9, 16, 1)).astype(np.float32)
    gates = (layer for layer in ours.layers if layer.weights)
    gate_in, candidate, gate_out = sorted(gates, key=lambda layer: (len(layer.name), layer.name))  # as made
    theirs = keras.layers.ConvLSTM2D(4, (3, 8), strides=(2, 4), return_sequences=True)
    theirs.build(x.shape)
    theirs.cell.kernel.assign(
        np.concatenate([gate.kernel for gate in (gate_in, gate_in, candidate, gate_out)], axis=-1)
    )
    np.testing.assert_allclose(ours(x), theirs(x), atol=1e-6)


def test_routing_favours_the_class_that_its_inputs_agree_on():
    votes = np.random.default_rng(0).normal(0, 0.2, (1, 12, 2, 4)).astype(np.float32)
    votes[0, :, 1] = [0.3, 0, 0, 0]
    once, thrice = (np.linalg.norm(capsnet.route(votes, steps), axis=-1)[0] for steps in (1, 3))
    assert once[1] == pytest.approx(1.8**2 / (1 + 1.8**2))
    assert thrice[1] > once[1] + 0.03 and thrice[0] < once[0]


def test_the_papers_dropout_follows_every_layer():
    network, plane = methods.parse({"method": "mcnn"}), keras.Input((63, 80))
    built = (
        keras.Model(plane, network.build(plane, Train(dropout_after=where))) for where in ("pools", "layers")
    )
    assert [sum(isinstance(layer, keras.layers.Dropout) for layer in m.layers) for m in built] == [3, 6]
