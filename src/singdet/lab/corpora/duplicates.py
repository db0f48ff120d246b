"""Finding one recording on both sides of a split, even re-encoded or at another level."""

import math
from bisect import bisect
from collections.abc import Iterator
from itertools import combinations, groupby
from typing import Any

import numpy as np

from singdet.errors import SingdetError
from singdet.lab.corpora.corpus import Corpus, audio_hash
from singdet.timeline import SAMPLE_RATE, Array, excerpt

CONTOUR_HOP, CONTOUR_CELLS = 4000, 480  # the first two minutes, four times a second
Row = dict[str, Any]


def describe(name: str, split: str, samples: Array) -> Row:
    about = {"seconds": len(samples) / SAMPLE_RATE, "hash": audio_hash(samples), "contour": _contour(samples)}
    return {"name": name, "split": split, **about}


def refuse_leaks(further: list[Corpus], corpora: list[Corpus]) -> None:
    """Raise if a training song of the `further` corpora is a valid or test song of another corpus."""
    for corpus in further:
        rows = [describe(f"{corpus.name}'s {s.name}", "train", s.samples()) for s in corpus.songs_in("train")]
        rows += [
            describe(f"{other.name}'s {song.split} song {song.name}", "scored", song.samples())
            for other in corpora
            if other.name != corpus.name
            for song in other.songs_in("valid", "test")
        ]
        for pair in across_splits(rows):
            scored, trained = sorted(pair, key=lambda row: row["split"])
            raise SingdetError(
                f"{trained['name']} is {scored['name']}; remove it, so that it is not trained on"
            )


def _contour(samples: Array) -> Array:
    """The changes of loudness, as a unit vector. It survives re-encoding and a change of level."""
    cells = min(math.ceil(len(samples) / CONTOUR_HOP), CONTOUR_CELLS)
    power = np.square(excerpt(samples, 0, CONTOUR_HOP * cells)).reshape(cells, CONTOUR_HOP).mean(axis=1)
    power = np.pad(power, (0, CONTOUR_CELLS - cells))
    changes = np.diff(np.log(power + power.max() * 1e-4 + 1e-20))
    changes[max(len(samples) // CONTOUR_HOP - 2, 0) :] = 0
    return np.asarray(changes / (np.linalg.norm(changes) + 1e-9))


def across_splits(rows: list[Row]) -> Iterator[tuple[Row, Row]]:
    """Pairs across splits: identical audio of any length, and look-alikes of 10 s or more."""
    for key, same in groupby(sorted(rows, key=lambda row: row["hash"]), lambda row: row["hash"]):
        if key:
            yield from combinations({row["split"]: row for row in same}.values(), 2)
    long = sorted((row for row in rows if row["seconds"] >= 10), key=lambda row: row["seconds"])
    contours, lengths = np.array([row["contour"] for row in long]), [row["seconds"] for row in long]
    for index, row in enumerate(long):
        similar_length = contours[index + 1 : bisect(lengths, row["seconds"] + 1)]
        for other in (long[index + 1 + n] for n in np.flatnonzero(similar_length @ row["contour"] > 0.95)):
            if other["split"] != row["split"] and other["hash"] != row["hash"]:
                yield row, other
