"""Onset and offset F-measures, and scores that are 0/0."""

import mir_eval
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from singdet.lab.evaluation import events, scores
from singdet.metrics import Counts
from singdet.timeline import Segments

# On a coarse grid, so that events compete for each other and lie exactly a window apart.
TIMES = st.sets(st.integers(1, 60), min_size=1).map(lambda tenths: np.array(sorted(tenths)) / 10)


@given(TIMES, TIMES)
def test_the_f_measure_is_mir_evals(truth, estimate):
    found = events.matched(truth, estimate).scores()
    expected = mir_eval.onset.f_measure(truth, estimate, window=events.WINDOW_S)
    assert (found["f1"], found["precision"], found["recall"]) == pytest.approx(expected)


def test_the_ends_of_a_recording_are_no_events():
    vocals = Segments.of([(0, 4), (6, 9), (12, 20)], 20)
    assert list(events.times_s(vocals, "onset")) == [6, 12]
    assert list(events.times_s(vocals, "offset")) == [4, 9]


def test_a_score_is_blank_only_where_it_is_nothing_of_nothing():
    silent = scores.defined_scores(Counts(tn=3, fn=2))
    assert np.isnan(silent["precision"]) and silent["recall"] == silent["f1"] == 0
    assert np.isnan(scores.defined_scores(events.matched(np.zeros(0), np.zeros(0)))["f1"])
