"""Scoring a trial's predictions. Smoothing and threshold are chosen on valid; test only scores.

A clip is vocal when its probability is above 0.5. Frames are pooled over songs on the 10 ms grid.
"""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.metrics import roc_auc_score

from singdet.detection.smoothing import Decision
from singdet.lab.corpora.corpus import Corpus, Song
from singdet.lab.evaluation import events
from singdet.lab.evaluation.predictions import Predictions
from singdet.metrics import Counts
from singdet.timeline import Array, Segments, frame_times

CALIBRATION_BINS = 15
MEDIANS_S = (0.0, 0.5, 1.0, 2.0)
THRESHOLDS = sorted(np.arange(0.05, 0.96, 0.025).round(3).tolist(), key=lambda t: abs(t - 0.5))


@dataclass(frozen=True)
class Scored:
    by_song: dict[Song, Counts]
    auc: float
    boundary_error_s: float = np.nan
    calibration_error: float = np.nan
    onset_f1: float = np.nan
    offset_f1: float = np.nan

    @property
    def counts(self) -> Counts:
        return sum(self.by_song.values(), Counts())

    @property
    def by_group(self) -> dict[str, Counts]:
        """By song, or by artist where the split is by artist."""
        groups: dict[str, Counts] = defaultdict(Counts)
        for song, counts in self.by_song.items():
            groups[song.group] += counts
        return groups


def defined_scores(counts: Counts) -> dict[str, float]:
    """`Counts.scores`, with NaN for a score that is 0/0."""
    denominators = {
        "precision": counts.tp + counts.fp,
        "recall": counts.tp + counts.fn,
        "f1": counts.tp + counts.fp + counts.fn,
    }
    return counts.scores() | {name: np.nan for name, count in denominators.items() if not count}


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


def score(corpus: Corpus, split: str, task: str, predictions: Predictions, decision: Decision) -> Scored:
    if task == "clip":
        return score_clips(corpus, split, predictions)
    return score_frames(corpus, split, predictions, decision)


def probabilities(
    corpus: Corpus, split: str, task: str, predictions: Predictions, decision: Decision
) -> tuple[Array, Array]:
    """The truth of each clip or frame of a split, and the probability that its threshold is applied to."""
    songs = corpus.songs_in(split)
    if task == "clip":
        rows = corpus.clips_of(songs)
        return corpus.truth(rows), predictions.clips[corpus.folder.name][rows]
    truth = np.concatenate([song.vocals.frames() for song in songs])
    return truth, np.concatenate([_on_frames(decision, song, predictions) for song in songs])


def score_clips(corpus: Corpus, split: str, predictions: Predictions) -> Scored:
    truth, values = probabilities(corpus, split, "clip", predictions, Decision())
    numbers = corpus.clips["song"][corpus.clips["split"] == split]
    members: dict[Any, Any] = numbers.groupby(numbers).indices
    by_song = {corpus.songs[n]: Counts.of(truth[at], values[at] > 0.5) for n, at in members.items()}
    return Scored(by_song, _auc(truth, values))


def score_frames(corpus: Corpus, split: str, predictions: Predictions, decision: Decision) -> Scored:
    by_song, distances, found = {}, [], dict.fromkeys(events.KINDS, Counts())
    for song in corpus.songs_in(split):
        estimate = decision.segments(predictions.along(song), song.vocals.duration_s)
        by_song[song] = Counts.of(song.vocals.frames(), estimate.frames())
        distances += boundary_distances(song.vocals, estimate)
        for kind in events.KINDS:
            found[kind] += events.matched(events.times_s(song.vocals, kind), events.times_s(estimate, kind))
    return Scored(
        by_song,
        auc=_auc(*probabilities(corpus, split, "frame", predictions, decision)),
        boundary_error_s=float(np.median(distances)) if distances else np.nan,
        calibration_error=calibration_error(*probabilities(corpus, split, "frame", predictions, Decision())),
        onset_f1=defined_scores(found["onset"])["f1"],
        offset_f1=defined_scores(found["offset"])["f1"],
    )


def calibration_error(truth: Array, probabilities: Array) -> float:
    """The gap between mean probability and vocal share, averaged over bins of equal width by their size."""
    bins = (probabilities * CALIBRATION_BINS).astype(int).clip(0, CALIBRATION_BINS - 1)
    return float(abs(np.bincount(bins, probabilities - truth)).sum() / len(truth))


def boundary_distances(truth: Segments, estimate: Segments) -> list[float]:
    """From each true start or end of vocals to the nearest estimated one of its kind, in seconds."""
    distances = []
    for side, kind in enumerate(events.KINDS):
        found = np.array([span[side] for span in estimate])
        inner = events.times_s(truth, kind)
        distances += [float(np.min(abs(found - time_s), initial=truth.duration_s)) for time_s in inner]
    return distances


def _on_frames(decision: Decision, song: Song, predictions: Predictions) -> Array:
    return decision.smooth(predictions.along(song)).at(frame_times(song.vocals.duration_s))


def _auc(truth: Array, values: Array) -> float:
    return float(roc_auc_score(truth, values)) if 0 < truth.sum() < len(truth) else np.nan
