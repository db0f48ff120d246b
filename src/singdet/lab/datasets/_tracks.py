"""What a corpus reader returns."""

from collections.abc import Callable
from dataclasses import dataclass, field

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
    model_labelled: bool = False  # its labels are singdet's own output: fit to train on, but not to score
    columns: dict[str, str] = field(
        default_factory=dict
    )  # such as its genre; the report splits errors by each


@dataclass(frozen=True)
class Listing:
    tracks: list[Track]
    missing: list[str] = field(default_factory=list)  # known to the corpus, but without audio
    left_out: list[str] = field(default_factory=list)  # with audio, but the corpus publishes no labels
