import sys
from dataclasses import replace

import keras
import numpy as np
import pytest
from ruamel.yaml import YAML

from helpers import ROOT, WITHOUT_AVX512, noise, reference_kernels, run
from singdet import features, plugins
from singdet.lab import methods
from singdet.lab.evaluation.scores import calibration_error
from singdet.lab.methods import capsnet
from singdet.lab.project import edits, reading
from singdet.lab.settings import Train
from singdet.lab.training import model
from singdet.lab.training.calibration import Line

CONFIG = reading.load(ROOT / "params.yaml")
PLANES = YAML(typ="safe").load(edits.ENTRIES)["features"] | CONFIG.features
PLANES["separated"] = PLANES["unseparated"]
PLANES["whisper"] = {"kind": "stack", "hop_samples": 1280}  # the head takes any songwise features


def build(name, **settings):
    network = methods.parse({"method": name, **settings})
    plane = features.restore(PLANES[network.features])
    recipe = replace(CONFIG, features={network.features: plane.describe()}, models={name: network}).recipe(
        name
    )
    bins = plane(noise(2)).shape[1]
    return model.build(recipe, {network.features: (np.zeros(bins), np.ones(bins))}), recipe


NETWORKS = [n for n in plugins.names(methods.__name__) if issubclass(methods.find(n), methods.Network)]
SMALL = {"you2021": {"filters": 4}} | {n: {"excerpt_hops": 8} for n in ("schluter2015", "gui2021")}
VARIANTS = [(name, SMALL.get(name, {})) for name in NETWORKS if name != "fusion"]
VARIANTS += [("clstm", {"planes": 3}), *((name, search.known) for name, search in CONFIG.tune.models.items())]
VARIANTS += [("zhang2020", {"classifier": kind}) for kind in ("cnn", "gru")]


@pytest.mark.parametrize(("name", "settings"), VARIANTS)
def test_contract(name, settings):
    """It gives two scores for each hop of its window, and a training step reaches every weight."""
    network, recipe = build(name, **settings)
    length, window = recipe.network.excerpt_samples(), recipe.network.window()
    planes = {
        key: extract(noise(length / 16000, channels=3).T) for key, extract in recipe.feature_sets().items()
    }
    planes = {key: (plane - plane.mean()) / plane.std() for key, plane in planes.items()}
    shape = (3, length // window.hop_samples, 2) if window.dense else (3, 2)
    before = [weight.numpy() for weight in network.trainable_weights]
    model.for_training(network, recipe.network, 1)
    loss, _ = network.train_on_batch(planes, np.broadcast_to([0.0, 1.0], shape))
    assert np.isfinite(loss) and network.predict_on_batch(planes).shape == shape
    assert all((old != new.numpy()).any() for old, new in zip(before, network.trainable_weights, strict=True))


def test_no_network_falls_to_a_reference_kernel_without_avx512():
    """oneDNN reads its limit once, so this takes a process of its own."""
    script = """
import numpy as np
from singdet.lab.training import devices
devices.Devices()
from test_methods import VARIANTS, build, model, noise
for name, settings in VARIANTS:
    network, recipe = build(name, **settings)
    if any("Conv" in type(layer).__name__ for layer in network._flatten_layers()):
        print("network", name, flush=True)
        samples = noise(recipe.network.excerpt_samples() / 16000)[None]
        model.answer_of(network)({key: extract(samples) for key, extract in recipe.feature_sets().items()})
"""
    output = run([sys.executable, "-c", script], ROOT / "tests", WITHOUT_AVX512).stdout
    assert "network fast" in output and not reference_kernels(output)


def test_schluters_cnn_reads_115_frames_centred_on_each_output():
    network, _ = build("schluter2015", filters=[4] * 4, units=[4, 4])
    plane = np.random.default_rng(0).normal(size=(1, 9 * 30 + 1, 80)).astype(np.float32)
    first = 15 * 9 + 4 - 57
    outside, inside = plane.copy(), plane.copy()
    outside[:, :first] = outside[:, first + 115 :] = 9
    inside[:, first : first + 9] = 9
    plain, same, other = (network({"mel70": x}).numpy()[0, 15] for x in (plane, outside, inside))
    assert plain == pytest.approx(same, abs=1e-6) and plain != pytest.approx(other, abs=1e-6)


def test_calibration_mends_an_overconfident_network():
    rng, scores = np.random.default_rng(0), keras.Input((1,))
    network = keras.Model(scores, keras.layers.Dense(2, activation="softmax")(scores))
    network.set_weights([np.array([[0, 3.0]]), np.array([0, 1.0])])
    odds = rng.normal(0, 1.2, (40_000, 1))
    truth = rng.random(len(odds)) < 1 / (1 + np.exp(-odds[:, 0]))
    before = network(odds).numpy()[:, 1]
    model.calibrate(network, line := Line.fit(truth, before))
    assert (
        calibration_error(truth, network(odds).numpy()[:, 1]) < 0.01 < 0.15 < calibration_error(truth, before)
    )
    assert np.mean((before > line.threshold) == (network(odds).numpy()[:, 1] > 0.5)) > 0.9999
    assert calibration_error(np.array([1, 0, 0, 0]), np.array([0.9, 0.9, 0.1, 0.1])) == pytest.approx(0.25)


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
