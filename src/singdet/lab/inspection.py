"""Checking a corpus before it is used: its size and balance, and what would leak between splits."""

from bisect import bisect
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations, groupby
from typing import Any

import numpy as np
import pandas as pd

from singdet import progress
from singdet.errors import SingdetError
from singdet.lab import splits
from singdet.lab.corpus import audio_hash, cut_clips
from singdet.lab.datasets import SPLITS, Listing
from singdet.lab.settings import Splits
from singdet.timeline import Array, excerpt

CONTOUR_HOP, CONTOUR_CELLS = 4000, 480  # the first two minutes, four times a second


@dataclass(frozen=True)
class Findings:
    table: pd.DataFrame
    errors: list[str]  # unusable tracks, and audio that is on both sides of a split
    notes: list[str]  # what a run survives


def inspect(listing: Listing, settings: Splits) -> Findings:
    rows, errors = [], []
    with progress.meter("check", len(listing.tracks), "tracks") as update:
        for track, (_, split) in zip(listing.tracks, splits.assign(listing.tracks, settings), strict=True):
            try:
                recording = track.load()
            except (SingdetError, OSError) as error:
                errors.append(str(error))
                continue
            vocals, samples = recording.vocals, recording.samples
            rows.append(
                {
                    "name": track.name,
                    "split": split,
                    "artist": splits.artist_key(track.artist),
                    "seconds": vocals.duration_s,
                    "vocal_s": vocals.total_s,
                    "clips": len(cut_clips(vocals)),
                    "hash": audio_hash(samples),
                    "contour": _contour(samples),
                }
            )
            update(len(rows) + len(errors))
    notes = [f"no audio for {name}" for name in listing.missing]
    if not rows:
        return Findings(
            pd.DataFrame(), errors or ["no tracks were found; check the name and the root"], notes
        )
    tracks = pd.DataFrame(rows)
    for artist, found in tracks[tracks["artist"] != ""].groupby("artist")["split"]:
        if found.nunique() > 1:
            notes.append(f"the artist {artist} is in {' and '.join(s for s in SPLITS if s in set(found))}")
    errors += [
        f"{a['name']} ({a['split']}) and {b['name']} ({b['split']}) are the same recording"
        for a, b in _duplicates(rows)
    ]
    sums = tracks.groupby("split")[["seconds", "vocal_s", "clips"]].sum().reindex(SPLITS).dropna()
    table = pd.DataFrame(
        {
            "tracks": tracks["split"].value_counts(),
            "hours": (sums["seconds"] / 3600).round(2),
            "vocal": (sums["vocal_s"] / sums["seconds"]).map("{:.0%}".format),
            "clips": sums["clips"].astype(int),
        },
        index=sums.index,
    )
    return Findings(table, errors, notes)


def _contour(samples: Array) -> Array:
    """The changes of loudness, as a unit vector. It survives re-encoding and a change of level."""
    power = (
        np.square(excerpt(samples, 0, CONTOUR_HOP * CONTOUR_CELLS)).reshape(CONTOUR_CELLS, -1).mean(axis=1)
    )
    changes = np.diff(np.log(power + power.max() * 1e-4 + 1e-20))
    changes[max(len(samples) // CONTOUR_HOP - 2, 0) :] = 0
    return np.asarray(changes / (np.linalg.norm(changes) + 1e-9))


def _duplicates(rows: list[dict[str, Any]]) -> Iterator[tuple[dict[str, Any], dict[str, Any]]]:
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
