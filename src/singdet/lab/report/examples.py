"""The parts of the report that show single songs and clips."""

import io
from dataclasses import dataclass

import numpy as np
import soundfile
from matplotlib.image import imsave

from singdet.detection.smoothing import Decision
from singdet.features.logmel import LogMel
from singdet.lab.corpora.corpus import Corpus, Song
from singdet.lab.evaluation.predictions import Predictions
from singdet.lab.report.figures import data_url
from singdet.timeline import SAMPLE_RATE, Segments

MISTAKES = 12


@dataclass(frozen=True)
class Lane:
    """One row of a timeline, as SVG paths whose x is in seconds."""

    name: str
    right: str
    missed: str = ""
    false: str = ""


@dataclass(frozen=True)
class Mistake:
    song: str
    start_s: float
    vocal: bool
    probability: float
    picture: str
    sound: str


def timeline(song: Song, methods: dict[str, tuple[Predictions, Decision]]) -> list[Lane]:
    truth = song.vocals
    lanes = [Lane("truth", _path(truth))]
    for name, (predictions, decision) in methods.items():
        found = decision.segments(predictions.along(song), truth.duration_s)
        lanes.append(Lane(name, _path(found), _path(_without(truth, found)), _path(_without(found, truth))))
    return lanes


def mistakes(corpus: Corpus, predictions: Predictions) -> list[Mistake]:
    """The test clips that were wrong with most confidence; no two of them overlap."""
    clips = corpus.clips.assign(probability=predictions.clips[corpus.folder.name]).query("split == 'test'")
    clips = clips[(clips["probability"] > 0.5) != clips["vocal"]]
    chosen: list[Mistake] = []
    for row, clip in clips.loc[
        abs(clips["probability"] - clips["vocal"]).sort_values(ascending=False).index
    ].iterrows():
        name, start_s = corpus.songs[clip["song"]].name, clip["start"] / SAMPLE_RATE
        if any(other.song == name and abs(other.start_s - start_s) < 4 for other in chosen):
            continue
        samples = corpus.clip_samples(np.array([row]))[0]
        picture, sound = io.BytesIO(), io.BytesIO()
        imsave(
            picture,
            LogMel(hop_samples=160, bands=96)(samples).T[::-1],
            cmap="magma",
            vmin=-9,
            vmax=4,
            format="png",
        )
        soundfile.write(sound, samples / max(1, abs(samples).max()), SAMPLE_RATE, format="WAV")
        media = data_url(picture.getvalue(), "image/png"), data_url(sound.getvalue(), "audio/wav")
        chosen.append(Mistake(name, start_s, clip["vocal"], clip["probability"], *media))
        if len(chosen) == MISTAKES:
            break
    return chosen


def _without(a: Segments, b: Segments) -> Segments:
    return Segments.of([*a.gaps(), *b], a.duration_s).gaps()


def _path(segments: Segments) -> str:
    return "".join(f"M{start:.2f} 0H{end:.2f}V1H{start:.2f}Z" for start, end in segments)
