"""Corpus readers, one a file. Each has `read(root) -> Listing`, `CREDIT` and `SYNTHETIC`.

`read` only lists, so that it is quick. Audio and labels are read when a track is loaded. All that a
reader needs to find and load its files is imported from here.
"""

from types import ModuleType

from singdet import plugins
from singdet.lab.datasets._files import (
    SPLIT_NAMES,
    check_extent,
    files_in,
    frame_values,
    index,
    karaoke_tracks,
    loader,
    place,
    split_of,
    stem,
    uniform,
)
from singdet.lab.datasets._tracks import SPLITS, Listing, Recording, Track

__all__ = [
    "SPLITS",
    "SPLIT_NAMES",
    "Listing",
    "Recording",
    "Track",
    "check_extent",
    "files_in",
    "find",
    "frame_values",
    "index",
    "karaoke_tracks",
    "loader",
    "place",
    "split_of",
    "stem",
    "uniform",
]


def find(name: str) -> ModuleType:
    return plugins.load(__name__, name)
