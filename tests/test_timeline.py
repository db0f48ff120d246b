import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from singdet.detection.sliding import CLIP_WINDOW, Window, slide
from singdet.detection.smoothing import Decision
from singdet.lab.corpora.corpus import cut_clips
from singdet.metrics import Counts
from singdet.timeline import Segments, Series, frame_times

cells = st.lists(st.tuples(st.integers(-50, 1100), st.integers(-50, 1100)), max_size=12)


def segments(pairs):
    return Segments.of([(a / 100, b / 100) for a, b in pairs], 10)


@given(cells)
def test_segments_are_the_union_of_their_spans(pairs):
    expected = {n for a, b in pairs for n in range(a, b) if 0 <= n < 1000}
    found = segments(pairs)
    assert set(np.flatnonzero(found.frames())) == expected
    assert found.total_s == pytest.approx(len(expected) / 100)
    assert (found.covers(frame_times(10)) == found.frames()).all()


@given(cells)
def test_gaps_and_masks_are_inverses(pairs):
    found = segments(pairs)
    assert (found.gaps().frames() == ~found.frames()).all()
    assert found.gaps().gaps() == found
    assert Segments.where(found.frames(), hop_s=0.01, duration_s=10) == found


@given(cells)
def test_a_partition_covers_everything_and_alternates(pairs):
    starts, ends, vocal = zip(*segments(pairs).partition(), strict=True)
    assert (0, *ends) == (*starts, 10)
    assert np.diff(np.array(vocal, int)).all()


def test_clips_lie_wholly_within_one_segment():
    clips = cut_clips(Segments.of([(2.5, 6.4)], 8.4))
    assert clips == [(0, False), (40000, True), (56000, True), (102400, False)]


def test_counts():
    truth, estimate = np.array([1, 1, 1, 1, 0, 0], bool), np.array([1, 1, 0, 0, 1, 0], bool)
    expected = {
        "n": 6,
        "accuracy": 0.5,
        "precision": 2 / 3,
        "recall": 0.5,
        "f1": 4 / 7,
        "vocal_missed": 2,
        "false_vocal": 1,
    }
    assert Counts.of(truth, estimate).scores() == pytest.approx(expected)


def test_smoothing():
    series = Series(np.array([0, 0, 1, 0, 0, 1, 1, 1, 0, 1, 1, 1, 0, 0.0]), 1)
    assert list(Decision().segments(series, 14)) == [(2, 3), (5, 8), (9, 12)]
    assert list(Decision(median_s=2).segments(series, 14)) == [(5, 12)]
    assert list(Decision(min_duration_s=1.5).segments(series, 14)) == [(5, 12)]


@given(st.integers(1, 400), st.lists(st.integers(0, 400), max_size=8), st.integers(1, 12), st.booleans())
def test_sliding_depends_on_neither_blocks_nor_steps(length, cuts, step_hops, dense):
    samples = np.arange(1, length + 1, dtype=np.float32)
    padded = np.pad(samples, (30, 40))
    expected = [padded[start : start + 60].sum() for start in range(0, length, 10)]

    def predict(batch):
        if not dense:
            return batch.sum(axis=1)
        hops = np.pad(batch[0].reshape(-1, 10).sum(axis=1), (3, 2))
        return np.convolve(hops, np.ones(6), "valid")[None]

    parts = slide(
        np.split(samples, sorted(cuts)), predict, Window(10, 30, 20, dense), step_s=step_hops * 10 / 16000
    )
    assert np.concatenate(list(parts)).tolist() == expected


def test_a_clip_network_sees_two_seconds_every_half_second():
    seen = np.concatenate(list(slide([np.ones(80000, np.float32)], lambda x: x.sum(axis=1), CLIP_WINDOW)))
    assert seen.tolist() == [20000, 28000, *[32000] * 6, 28000, 20000]
