import numpy as np
import pytest
from scipy import stats

from singdet.lab.evaluation import comparison, scores
from singdet.lab.evaluation.predictions import Predictions
from singdet.lab.parts import combiners
from singdet.lab.runs import ensembles
from singdet.timeline import Segments, Series


def test_the_interval_is_scipys_bootstrap_over_songs():
    rng = np.random.default_rng(1)
    totals = rng.integers(50, 300, 15)
    right = totals * rng.uniform(0.6, 1, 15)
    expected = stats.bootstrap(
        (right, totals), lambda r, t: r.sum() / t.sum(), paired=True, method="percentile", random_state=0
    )
    assert comparison.interval(right, totals) == pytest.approx(expected.confidence_interval, abs=0.005)
    assert np.isnan(comparison.interval(right[:1], totals[:1])).all()


@pytest.mark.parametrize("songs", [6, 30])
def test_the_paired_test_is_scipys(songs):
    differences = np.random.default_rng(2).normal(0.4, 1, songs)
    expected = stats.permutation_test(
        (differences,), np.sum, permutation_type="samples", n_resamples=200_000, random_state=0
    ).pvalue
    assert comparison.sign_flip_p(differences) == pytest.approx(expected, abs=0.01)
    assert comparison.sign_flip_p(np.zeros(songs)) == 1


def test_holm():
    assert comparison.holm(np.array([0.04, 0.01, 0.03, 0.6])) == pytest.approx([0.09, 0.04, 0.09, 0.6])


def test_boundaries_match_their_own_kind_and_skip_the_ends_of_the_file():
    truth, estimate = Segments.of([(0, 4), (6, 9)], 20), Segments.of([(1, 5.5), (7, 9.25)], 20)
    assert scores.boundary_distances(truth, estimate) == [1, 1.5, 0.25]


def test_votes_on_clips_and_on_the_finest_grid():
    members = [
        Predictions(
            {"main": np.array([clip, np.nan])}, {("main", 0): Series(np.full(round(2 / hop), clip), hop)}
        )
        for clip, hop in ((0.6, 0.5), (0.6, 0.1), (0.0, 0.5))
    ]
    for soft, expected in ((False, 2 / 3), (True, 0.4)):
        found = ensembles.combined(members, combiners.vote(soft=soft))
        np.testing.assert_allclose(found.clips["main"], [expected, np.nan])
        np.testing.assert_allclose(found.songs["main", 0].values, [expected] * 20)


@pytest.mark.parametrize("hidden_units", [0, 4])
def test_a_post_classifier_learns_whom_to_trust(hidden_units):
    outputs = np.random.default_rng(0).random((400, 3))
    truth = outputs[:, 1] > 0.5
    combine = combiners.post_classifier(outputs[:200], truth[:200], hidden_units=hidden_units, seed=0)
    assert np.mean((combine(outputs[200:]) > 0.5) == truth[200:]) > 0.95
