"""Scoring a trial's predictions. Smoothing and threshold are chosen on valid; test only scores.

A clip is vocal when its probability is above 0.5. Frames are pooled over songs on the 10 ms grid.
"""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from sklearn.metrics import roc_auc_score

from singdet.detection.smoothing import Decision
from singdet.lab.corpora.corpus import Corpus, Song
from singdet.lab.evaluation.predictions import Predictions
from singdet.metrics import Counts
from singdet.timeline import Array, Segments, frame_times

CALIBRATION_BINS = 15
MEDIANS_S = (0.0, 0.5, 1.0, 2.0)
THRESHOLDS = sorted(np.arange(0.05, 0.96, 0.025).round(3).tolist(), key=lambda t: abs(t - 0.5))


@dataclass(frozen=True)
class Scored:
    by_group: dict[str, Counts]
    auc: float
    boundary_error_s: float = np.nan
    calibration_error: float = np.nan

    @property
    def counts(self) -> Counts:
        return sum(self.by_group.values(), Counts())


def choose_decision(corpus: Corpus, predictions: Predictions) -> Decision:
    """The most accurate on valid, of those that give both answers there.

    A tie goes to less smoothing, then to the threshold nearer 0.5.
    """
    songs = corpus.songs_in("valid")
    truth = np.concatenate([song.vocals.frames() for song in songs])
    right: dict[Decision, int] = {}
    for median_s in MEDIANS_S:
        values = np.concatenate(
            [_on_frames(Decision(median_s=median_s), song, predictions) for song in songs]
        )
        useful = [t for t in THRESHOLDS if values.min() <= t < values.max()]
        right |= {Decision(t, median_s): int(np.count_nonzero((values > t) == truth)) for t in useful}
    return max(right, key=right.__getitem__, default=Decision())


def score_clips(corpus: Corpus, split: str, predictions: Predictions) -> Scored:
    rows = np.flatnonzero(corpus.clips["split"] == split)
    truth, values = corpus.truth(rows), predictions.clips[corpus.folder.name][rows]
    groups = corpus.clips["song"].iloc[rows].map(lambda number: corpus.songs[number].group)
    members = groups.groupby(groups).indices
    return Scored(
        {str(g): Counts.of(truth[at], values[at] > 0.5) for g, at in members.items()}, _auc(truth, values)
    )


def score_frames(corpus: Corpus, split: str, predictions: Predictions, decision: Decision) -> Scored:
    songs = corpus.songs_in(split)
    by_group: dict[str, Counts] = defaultdict(Counts)
    distances = []
    for song in songs:
        estimate = decision.segments(predictions.along(song), song.vocals.duration_s)
        by_group[song.group] += Counts.of(song.vocals.frames(), estimate.frames())
        distances += boundary_distances(song.vocals, estimate)
    truth = np.concatenate([song.vocals.frames() for song in songs])
    values = np.concatenate([_on_frames(decision, song, predictions) for song in songs])
    raw = np.concatenate([_on_frames(Decision(), song, predictions) for song in songs])
    boundary_error_s = float(np.median(distances)) if distances else np.nan
    return Scored(by_group, _auc(truth, values), boundary_error_s, calibration_error(truth, raw))


def calibration_error(truth: Array, probabilities: Array) -> float:
    """The gap between mean probability and vocal share, averaged over bins of equal width by their size."""
    bins = (probabilities * CALIBRATION_BINS).astype(int).clip(0, CALIBRATION_BINS - 1)
    return float(abs(np.bincount(bins, probabilities - truth)).sum() / len(truth))


def boundary_distances(truth: Segments, estimate: Segments) -> list[float]:
    """From each true start or end of vocals to the nearest estimated one of its kind, in seconds."""
    distances = []
    for side in (0, 1):
        found = np.array([span[side] for span in estimate])
        inner = (span[side] for span in truth if 0 < span[side] < truth.duration_s)
        distances += [float(np.min(abs(found - time_s), initial=truth.duration_s)) for time_s in inner]
    return distances


def _on_frames(decision: Decision, song: Song, predictions: Predictions) -> Array:
    return decision.smooth(predictions.along(song)).at(frame_times(song.vocals.duration_s))


def _auc(truth: Array, values: Array) -> float:
    return float(roc_auc_score(truth, values)) if 0 < truth.sum() < len(truth) else np.nan
