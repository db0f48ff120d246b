"""Scheirer and Slaney's radio clips with Berenzweig's labels: `wavfile/` and `mvlabfile/`.

Rows are `start DURATION vox|mus`. With only 25 minutes of audio, every clip serves as test data.
"""

from pathlib import Path

from singdet import audio, labels, text
from singdet.lab.datasets import Listing, Track, index, loader, place
from singdet.labels._rows import Row, to_segments
from singdet.labels._table import parse
from singdet.timeline import Segments

CREDIT = "Scheirer and Slaney 1997, labelled for Berenzweig and Ellis 2001; for research"
SYNTHETIC = False


def read(root: Path) -> Listing:
    annotations = index(root / "mvlabfile", {".lab"}, lambda path: place(path).replace("training/", "train/"))
    clips = {
        name: path
        for name, path in index(root / "wavfile", audio.SUFFIXES, place).items()
        if "/music/" in name
    }
    tracks = [
        Track(name, loader(path, annotations.get(name), _vocals), "test") for name, path in clips.items()
    ]
    return Listing(tracks, sorted(set(annotations) - set(clips)))


def _vocals(path: Path, duration_s: float) -> Segments:
    with labels.located(path):
        rows = [
            Row(r.start_s, round(r.start_s + r.end_s, 9), r.label, r.where) for r in parse(text.read(path))
        ]
        return to_segments(rows, duration_s)
