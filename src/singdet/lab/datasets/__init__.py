"""Corpus readers, one a file. Each has `read(root) -> Listing`, `CREDIT` and `SYNTHETIC`.

`read` only lists, so that it is quick. Audio and labels are read when a track is loaded.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from types import ModuleType

from singdet import plugins
from singdet.timeline import Array, Segments

SPLITS = ("train", "valid", "test")


@dataclass(frozen=True, eq=False)
class Recording:
    samples: Array
    vocals: Segments
    voice: Array | None = None  # the vocal stem, where the corpus has one


@dataclass(frozen=True)
class Track:
    name: str
    load: Callable[[], Recording]
    split: str | None = None  # None where the corpus has no official split
    artist: str = ""
    song: str = ""  # shared by tracks that are cut from one song; by default the track's name


@dataclass(frozen=True)
class Listing:
    tracks: list[Track]
    missing: list[str] = field(default_factory=list)  # known to the corpus, but without audio


def find(name: str) -> ModuleType:
    return plugins.load(__name__, name)
