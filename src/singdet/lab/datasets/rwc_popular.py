"""RWC Popular with AIST's `RM-P001.VOCA_INST.TXT`, at any depth.

Audio is named as in RWC 2.0, `RWC-P/RWC_P001`, or as on the discs, `rwc-p-m01/1` or `RM-P001`. RWC's
other collections may share the root. Artists come from RWC 2.0's `metadata.csv`, or the files' tags.

The files do not define their labels. Here m, f and g are vocal, and b, n and s are not. Passages
with the rare p, r and unknown are cut out of the audio, so they are neither learned nor scored.
"""

import csv
import re
import unicodedata
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np

from singdet import audio, labels, text
from singdet.errors import LabelError
from singdet.lab.datasets import Listing, Recording, Track, files_in, index
from singdet.labels._rows import Row, RowError, seconds, to_segments, word
from singdet.timeline import SAMPLE_RATE, Segments

CREDIT = "RWC Popular Music Database (Goto et al. 2002), with AIST's annotations; for research"
SYNTHETIC = False
SONGS_BEFORE_DISC = (0, 16, 32, 48, 64, 80, 90)
OTHER_COLLECTION = re.compile(r"RM-[CGJR]\d{3}")
VOCAL, NON_VOCAL, UNSCORED = {"m", "f", "g"}, {"b", "n", "s", "e"}, {"p", "r", "unknown"}


def read(root: Path) -> Listing:
    annotations = {p.name[:7].upper(): p for p in files_in(root, {".txt"}) if ".VOCA_INST." in p.name.upper()}
    songs = {
        name: path
        for name, path in index(root, audio.SUFFIXES, _name).items()
        if not OTHER_COLLECTION.match(name)
    }
    artists = _artists(root)
    tracks = [
        Track(
            name, partial(_load, path, annotations.get(name)), artist=artists.get(name) or audio.artist(path)
        )
        for name, path in songs.items()
    ]
    return Listing(tracks, sorted(set(annotations) - set(songs)))


def _name(path: Path) -> str:
    """As AIST's annotations name the song."""
    if match := re.search(r"rwc-p-m0([1-7])/(\d+)", path.as_posix(), re.IGNORECASE):
        return f"RM-P{SONGS_BEFORE_DISC[int(match[1]) - 1] + int(match[2]):03}"
    return path.stem.upper().replace("RWC_", "RM-")


def _artists(root: Path) -> dict[str, str]:
    """Some artists have ten songs, so a split by song would put their voices on both sides."""
    return {
        f"RM-P{row['PieceNo']:0>3}": row["Artist"]
        for path in files_in(root, {".csv"})
        if path.name == "metadata.csv"
        for row in csv.DictReader(text.read(path).split("\n"), delimiter=";")
        if row.get("CollID") == "P" and row.get("PieceNo") and row.get("Artist")
    }


def _load(path: Path, annotation: Path | None) -> Recording:
    if annotation is None:
        raise LabelError(f"{path}: has no VOCA_INST file; add it or remove the audio")
    samples = audio.load(path)
    duration_s = len(samples) / SAMPLE_RATE
    with labels.located(annotation):
        events = _events(annotation)
        events.append((max([duration_s, *(time_s for time_s, _, _ in events)]), "e", ""))
        rows = [Row(a, b, kind, where) for (a, kind, where), (b, _, _) in pairwise(events)]
        known = [
            Row(r.start_s, r.end_s, word(r.label in VOCAL), r.where) for r in rows if r.end_s != r.start_s
        ]
        vocals = to_segments(known, duration_s)
    unscored = Segments.of([(row.start_s, row.end_s) for row in rows if row.label in UNSCORED], duration_s)
    kept = np.concatenate(
        [samples[round(a * SAMPLE_RATE) : round(b * SAMPLE_RATE)] for a, b in unscored.gaps()]
    )

    def moved(time_s: float) -> float:
        return time_s - Segments.of(unscored, time_s).total_s

    return Recording(kept, Segments.of([(moved(a), moved(b)) for a, b in vocals], len(kept) / SAMPLE_RATE))


def _events(path: Path) -> list[tuple[float, str, str]]:
    """Each row's time, the first part of its label, and its place. A label holds until the next row."""
    events = []
    # AIST saved these on Japanese Windows. NFKC turns its wide spaces and letters into plain ones.
    content = unicodedata.normalize("NFKC", path.read_text("cp932", errors="replace"))
    for number, line in enumerate(content.split("\n"), start=1):
        if cells := line.split():
            time_s, kind = seconds(cells[0]), "".join(cells[1:]).lower().partition(":")[0]
            if time_s is None or kind not in VOCAL | NON_VOCAL | UNSCORED:
                raise RowError(
                    f"line {number}", f"cannot read {line[:40]!r}; write a time, and m, f, g, b, n, s or e"
                )
            events.append((time_s, kind, f"line {number}"))
    return events
