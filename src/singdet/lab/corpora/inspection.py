"""Checking a corpus before it is used: its size and balance, and what would leak between splits."""

from dataclasses import dataclass

import pandas as pd

from singdet import progress
from singdet.errors import SingdetError
from singdet.lab.corpora import duplicates, splits
from singdet.lab.corpora.corpus import cut_clips
from singdet.lab.datasets import SPLITS, Listing
from singdet.lab.settings import Splits


@dataclass(frozen=True)
class Findings:
    table: pd.DataFrame
    errors: list[str]  # unusable tracks, and audio that is on both sides of a split
    notes: list[str]  # what a run survives


def inspect(listing: Listing, settings: Splits, remembered: splits.Places | None = None) -> Findings:
    rows, errors = [], []
    with progress.meter("check", len(listing.tracks), "tracks") as update:
        for track, (_, split) in zip(
            listing.tracks, splits.assign(listing.tracks, settings, remembered), strict=True
        ):
            try:
                recording = track.load()
            except (SingdetError, OSError) as error:
                errors.append(str(error))
                continue
            vocals = recording.vocals
            more = {
                "artist": splits.artist_key(track.artist),
                "vocal_s": vocals.total_s,
                "clips": len(cut_clips(vocals)),
            }
            rows.append(duplicates.describe(track.name, split, recording.samples) | more)
            update(len(rows) + len(errors))
    notes = [f"no audio for {name}" for name in listing.missing]
    notes += [f"{name} is left out, because the corpus has no labels for it" for name in listing.left_out]
    notes += _model_labelled(listing)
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
        for a, b in duplicates.across_splits(rows)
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


def _model_labelled(listing: Listing) -> list[str]:
    names = [track.name for track in listing.tracks if track.model_labelled]
    if not names:
        return []
    return [
        *(f"{name} is model-labelled" for name in names),
        f"{len(names)} of {len(listing.tracks)} songs are model-labelled: their labels are still as singdet "
        "wrote them, so they only train. Correct them, "
        "or if they are right run `singdet data checked FILE...`",
    ]
