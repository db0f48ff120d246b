"""Folders of audio that is wholly of one class, named as labels are: `vocal/` and `non_vocal/`.

They may lie within `train/`, `valid/` and `test/`, or hold them. Files named `<song>_<number>` count
as cut from one song, and stay on one side of any split that is drawn.
"""

import re
from functools import partial
from pathlib import Path

from singdet import audio
from singdet.errors import LabelError
from singdet.lab.datasets import Listing, Track, index, place, split_of, stem, uniform
from singdet.labels._rows import meaning

CREDIT = "Folders of vocal and non-vocal clips"
SYNTHETIC = False


def read(root: Path) -> Listing:
    tracks = []
    for name, path in index(root, audio.SUFFIXES, place).items():
        classes = {meaning(folder) for folder in name.split("/")[:-1] if len(folder) > 1} - {None}
        if len(classes) != 1:
            raise LabelError(f"{path}: its folders do not give one class; put it in vocal/ or non_vocal/")
        song = re.sub(r"_\d+$", "", stem(path))
        tracks.append(
            Track(
                name,
                partial(uniform, path, vocal=bool(classes.pop())),
                split_of(name),
                audio.artist(path),
                song,
            )
        )
    return Listing(tracks)
