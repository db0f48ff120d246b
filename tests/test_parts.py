"""Classifiers, smoothers and adaptation, on sequences with a known answer."""

import ast
import inspect
import re
import textwrap

import numpy as np
import pytest
import skops.io
from pydantic import TypeAdapter
from ruamel.yaml import YAML
from scipy.special import expit, logit

from helpers import write
from singdet import features, plugins
from singdet.lab import methods
from singdet.lab.parts import smoothers
from singdet.lab.parts.adaptation import Adaptation
from singdet.lab.parts.classifiers import Classifier
from singdet.lab.project import edits
from singdet.lab.training.classical import TRUSTED
from singdet.timeline import Series

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
VOCAL = np.arange(600) // 50 % 2 == 1
KINDS = [{"kind": kind} for kind in ("rule", "forest", "svm", "mlp", "gmm", "hmm")] + [
    {"kind": "hmm", "models": 2}
]


def song(seed, apart=3.0):
    frames = np.random.default_rng(seed).normal(size=(600, 6)).astype(np.float32)
    frames[:, 0] += apart * (VOCAL - 0.5)
    return frames


def smoothed(values, samples=None, **settings):
    smoother = TypeAdapter(smoothers.Smoother).validate_python(settings)
    return smoothers.apply([smoother], Series(np.array(values, np.float32), 0.1), samples).values


@pytest.mark.parametrize("settings", KINDS)
def test_a_classifier_learns_and_survives_storage(settings):
    classifier = TypeAdapter(Classifier).validate_python(settings)
    fitted = classifier.fit([(song(seed), VOCAL) for seed in range(4)], 0)
    (found,) = classifier.along(fitted, song(9)[None])
    assert np.mean((found > 0.5) == VOCAL) > 0.87 and 0 <= found.min() <= found.max() <= 1
    restored = skops.io.loads(skops.io.dumps(fitted), trusted=TRUSTED)
    np.testing.assert_allclose(classifier.probabilities(restored, song(9)), found)
    if settings["kind"] == "svm":
        np.testing.assert_allclose(found, expit(2 * fitted.decision_function(song(9))), atol=1e-4)


def test_an_hmm_gains_from_the_order_of_frames():
    right = {}
    for kind in ("hmm", "gmm"):
        classifier = TypeAdapter(Classifier).validate_python({"kind": kind})
        fitted = classifier.fit([(song(seed, 1.2), VOCAL) for seed in range(6)], 0)
        right[kind] = np.mean((classifier.probabilities(fitted, song(9, 1.2)) > 0.5) == VOCAL)
    assert right["hmm"] > right["gmm"] + 0.1


def test_adaptation_learns_a_cue_that_only_the_song_has():
    adapt = Adaptation(classifier={"kind": "forest", "trees": 16}, weight=0.8)
    first = Series(expit(song(1, 1.5)[:, 0]), 0.2)
    assert (
        np.mean((first.values > 0.5) == VOCAL)
        < 0.8
        < 0.95
        < np.mean((adapt(song(2, 6), first, 0) > 0.5) == VOCAL)
    )
    instrumental = Series(first.values / 3, 0.2)
    assert (adapt(song(2, 6), instrumental, 0) == instrumental.values).all()


def test_arma_follows_its_equation_and_keeps_a_constant():
    values = np.random.default_rng(0).uniform(0.1, 0.9, 40)
    x, y = logit(values), logit(smoothed(values, kind="arma", reach_s=0.3))
    assert y[20] == pytest.approx((y[17:20].sum() + x[20:24].sum()) / 7, abs=1e-5)
    np.testing.assert_allclose(smoothed([0.8] * 9, kind="arma"), 0.8, atol=1e-6)


def test_median_and_viterbi_drop_a_blip_and_keep_a_phrase():
    values = [0.2] * 10 + [0.9] + [0.2] * 10 + [0.8] * 15
    for kind in ("median", "viterbi"):
        assert list(smoothed(values, kind=kind) > 0.5) == [False] * 21 + [True] * 15


def test_minimum_duration_closes_only_shorter_gaps():
    values = [1] * 6 + [0] * 4 + [1] * 6 + [0] * 5 + [1] * 2 + [0] * 6
    assert list(smoothed(values, kind="min_duration", vocals_s=0.3)) == [1] * 16 + [0] * 13


def test_the_gate_silences_what_is_under_its_level():
    assert list(smoothed([1, 1], np.repeat([0.0005, 0.002], 1600), kind="gate")) == [0, 1]


SURVEY = YAML(typ="safe").load(edits.ENTRIES)


def workings(entry):
    """What decides how a method answers: the parts and code that it runs, and not its name or its budget."""
    method = methods.parse(entry)
    budget = {"method", "features", "seed", "train_share", "epoch_share"}
    codes = [getattr(type(method), name, None) for name in ("build", "activate")]
    bodies = [ast.unparse(ast.parse(textwrap.dedent(inspect.getsource(code)))) for code in codes if code]
    planes = features.restore(SURVEY["features"][method.features]).describe()
    return repr([method.model_dump(exclude=budget), planes, bodies])


def twins(entries):
    seen = {}
    return [
        (name, first) for name, e in entries.items() if (first := seen.setdefault(workings(e), name)) != name
    ]


def test_no_method_of_the_survey_is_another():
    assert not twins(SURVEY["survey"])
    for method in map(methods.parse, SURVEY["survey"].values()):
        assert method.search_space()
        assert re.search("Reconstructed|Departure", inspect.getmodule(method).__doc__)


@pytest.mark.parametrize("name", ["lehner2015", "lehner2013"])
def test_a_copy_of_a_method_under_another_name_is_found(tmp_path, name):
    original = SURVEY["survey"][name]
    write(
        tmp_path / "methods/copied.py", inspect.getsource(inspect.getmodule(methods.find(name))) + "# mine\n"
    )
    with plugins.using(tmp_path):
        copy = original | {"method": "copied", "epoch_share" if name == "lehner2015" else "train_share": 0.5}
        assert twins({name: original, "copied": copy}) == [("copied", name)]
