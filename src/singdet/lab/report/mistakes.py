"""Each method's worst mistakes on the test songs, with excerpts to hear."""

import base64
import io
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, zip_longest
from typing import Any

import numpy as np
import soundfile
from matplotlib.image import imsave

from singdet.detection.sliding import CLIP_SAMPLES
from singdet.detection.smoothing import Decision
from singdet.features.logmel import LogMel
from singdet.lab.corpora.corpus import Corpus, Song
from singdet.lab.evaluation.predictions import Predictions
from singdet.timeline import SAMPLE_RATE, Segments, excerpt, frame_times

MOST_MISTAKES = 6  # of one method on one task
MOST_IN_ONE_SONG = 2  # while other songs have mistakes to show
CLIP_S, STRETCH_S = CLIP_SAMPLES / SAMPLE_RATE, 4
BUDGET_BYTES = 9_000_000  # of the page, for all excerpts


@dataclass(frozen=True)
class Mistake:
    """A clip, or a stretch of frames, that a method got wrong."""

    song: Song
    start_s: float
    end_s: float
    vocal: bool  # the truth
    probability: float  # of a stretch, its mean before any smoothing
    threshold: float
    heard_s: tuple[float, float]  # its excerpt


def on_clips(corpus: Corpus, predictions: Predictions) -> Iterator[Mistake]:
    """From the most confident down. None is next to an earlier one."""
    clips = corpus.clips.assign(probability=predictions.clips[corpus.folder.name]).query("split == 'test'")
    wrong = clips[(clips["probability"] > 0.5) != clips["vocal"]]
    doubt = -abs(wrong["probability"] - wrong["vocal"])
    taken: dict[int, list[float]] = {}
    for number, _, start, vocal, probability in wrong.iloc[np.argsort(doubt, kind="stable")].to_numpy():
        start_s, others = start / SAMPLE_RATE, taken.setdefault(number, [])
        if all(abs(other - start_s) >= 2 * CLIP_S for other in others):
            others.append(start_s)
            span = (start_s, start_s + CLIP_S)
            yield Mistake(corpus.songs[number], *span, bool(vocal), float(probability), 0.5, span)


def on_frames(corpus: Corpus, predictions: Predictions, decision: Decision) -> Iterator[Mistake]:
    """The wrong stretches, from the longest down. The excerpt is around a stretch's middle."""
    stretches = []
    for song in corpus.songs_in("test"):
        found = decision.segments(predictions.along(song), song.vocals.duration_s)
        stretches += [(song, *span, True) for span in _without(song.vocals, found)]
        stretches += [(song, *span, False) for span in _without(found, song.vocals)]
    for song, start_s, end_s, vocal in sorted(stretches, key=lambda stretch: stretch[1] - stretch[2]):
        if len(times_s := start_s + frame_times(end_s - start_s)):  # a shorter one is in no score
            probability = float(predictions.along(song).at(times_s).mean())
            # On whole seconds, so that methods that fail at one place share an excerpt.
            first_s = max(
                min(round((start_s + end_s - STRETCH_S) / 2), song.vocals.duration_s - STRETCH_S), 0
            )
            heard_s = (first_s, min(first_s + STRETCH_S, song.vocals.duration_s))
            yield Mistake(song, start_s, end_s, vocal, probability, decision.threshold, heard_s)


def gallery(corpus: Corpus, answers: dict[str, tuple[Predictions, Decision]]) -> dict[str, Any]:
    """For the page: `mistakes` by task and method, and the `excerpts` that they point into.

    Every list gets its first mistake whatever the budget, and then they take turns until it is spent.
    """
    lists = {("clip", name): _varied(on_clips(corpus, answer[0])) for name, answer in answers.items()}
    lists |= {("frame", name): _varied(on_frames(corpus, *answer)) for name, answer in answers.items()}
    shown: dict[str, dict[str, list[Any]]] = {task: {name: [] for name in answers} for task, _ in lists}
    excerpts: dict[str, dict[str, str]] = {}
    spent = 0
    for rank, turn in enumerate(zip_longest(*lists.values())):
        for (task, name), mistake in zip(lists, turn, strict=True):
            if not mistake:
                continue
            key = f"{mistake.song.number} {mistake.heard_s[0]:.2f} {mistake.heard_s[1]:.2f}"
            if key not in excerpts:
                if rank and spent > BUDGET_BYTES:
                    continue
                excerpts[key] = _media(mistake.song, *mistake.heard_s)
                spent += sum(map(len, excerpts[key].values()))
            shown[task][name].append(vars(mistake) | {"song": mistake.song.number, "excerpt": key})
    return {"mistakes": shown, "excerpts": excerpts}


def _varied(mistakes: Iterator[Mistake]) -> list[Mistake]:
    """The first few, but not all from one hard song."""
    chosen: list[Mistake] = []
    passed_over = []
    for mistake in islice(mistakes, 10 * MOST_MISTAKES):
        if sum(other.song is mistake.song for other in chosen) < MOST_IN_ONE_SONG:
            chosen.append(mistake)
        else:
            passed_over.append(mistake)
    return (chosen + passed_over)[:MOST_MISTAKES]


def _media(song: Song, start_s: float, end_s: float) -> dict[str, str]:
    """MP3, which every browser plays, at about 32 kbit/s."""
    samples = excerpt(song.samples(), round(start_s * SAMPLE_RATE), round((end_s - start_s) * SAMPLE_RATE))
    picture, sound = io.BytesIO(), io.BytesIO()
    plane = LogMel(hop_samples=320, bands=96)(samples).T[::-1]
    imsave(picture, plane, cmap="magma", vmin=-9, vmax=4, format="jpeg")
    quiet = samples / max(1, abs(samples).max())
    soundfile.write(sound, quiet, SAMPLE_RATE, format="MP3", bitrate_mode="CONSTANT", compression_level=0.85)
    return {"picture": _data_url(picture, "image/jpeg"), "sound": _data_url(sound, "audio/mpeg")}


def _data_url(content: io.BytesIO, kind: str) -> str:
    return f"data:{kind};base64,{base64.b64encode(content.getvalue()).decode()}"


def _without(a: Segments, b: Segments) -> Segments:
    return Segments.of([*a.gaps(), *b], a.duration_s).gaps()
