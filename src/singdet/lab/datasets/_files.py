"""Finding a corpus's files. Audio is matched to labels by stem, whatever its extension."""

from collections.abc import Callable, Collection
from functools import partial
from pathlib import Path

import numpy as np

from singdet import audio, text
from singdet.errors import LabelError, SingdetError
from singdet.files import walk
from singdet.lab.datasets._tracks import Recording, Track
from singdet.labels._rows import OVERRUN_S, seconds
from singdet.timeline import SAMPLE_RATE, Array, Segments

SPLIT_NAMES = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("valid", "validation", "val", "dev"), "valid"),
    **dict.fromkeys(("test", "testing"), "test"),
}
ReadLabels = Callable[[Path, float], Segments]


def stem(path: Path | str) -> str:
    """A file's name without its folder and extension."""
    return text.composed(Path(path).stem)


def files_in(folder: Path, suffixes: Collection[str]) -> list[Path]:
    """The files with these suffixes, such as `.lab`, at any depth."""
    if not folder.is_dir():
        raise SingdetError(f"{folder}: no such folder; check the corpus's name and root")
    problems: list[str] = []
    found = list(walk(folder, suffixes, problems))
    if problems:
        raise SingdetError(problems[0])
    return found


def index(folder: Path, suffixes: Collection[str], key: Callable[[Path], str] = stem) -> dict[str, Path]:
    """The files with these suffixes at any depth, by `key` of their path within the folder."""
    found: dict[str, Path] = {}
    for path in files_in(folder, suffixes):
        if (first := found.setdefault(key(path.relative_to(folder)), path)) != path:
            raise SingdetError(f"{first} and {path} have one name; remove or rename one of them")
    return found


def place(path: Path) -> str:
    """A relative path without its extension."""
    return text.composed(path.with_suffix("").as_posix())


def split_of(name: str) -> str | None:
    """The split that one of a path's folders is named for."""
    return next((SPLIT_NAMES[f] for f in name.lower().split("/")[:-1] if f in SPLIT_NAMES), None)


def loader(path: Path, labels: Path | None, read: ReadLabels) -> Callable[[], Recording]:
    """A track's `load`: it decodes the audio, and calls `read(labels, duration_s)`."""
    return partial(_load, path, labels, read, karaoke=False)


def karaoke_tracks(
    path: Path, labels: Path | None, read: ReadLabels, *, artist: str, song: str
) -> list[Track]:
    """The mixture of a file with accompaniment on the left and voice on the right, and the left alone.

    Such corpora are sung almost throughout, so their non-vocal clips must come from the accompaniment.
    """
    return [
        Track(stem(path), partial(_load, path, labels, read, karaoke=True), None, artist, song),
        Track(
            f"{stem(path)} accompaniment", partial(uniform, path, vocal=False, channel=0), None, artist, song
        ),
    ]


def _load(path: Path, labels: Path | None, read: ReadLabels, *, karaoke: bool) -> Recording:
    if labels is None:
        raise LabelError(f"{path}: has no label file; add its labels or remove the audio")
    voice = audio.load(path, channel=1) if karaoke else None
    samples = audio.load(path) if voice is None else audio.load(path, channel=0) + voice
    return Recording(samples, read(labels, len(samples) / SAMPLE_RATE), voice)


def uniform(path: Path, *, vocal: bool, channel: int | None = None) -> Recording:
    """A recording that is of one class throughout."""
    samples = audio.load(path, channel=channel)
    duration_s = len(samples) / SAMPLE_RATE
    return Recording(samples, Segments.of([(0, duration_s)] * vocal, duration_s))


def frame_values(path: Path, hop_s: float, duration_s: float) -> Array:
    """A file with one number a line, which must span the audio."""
    values = []
    for number, line in enumerate(text.read(path).rstrip().split("\n"), start=1):
        if (value := seconds(line.strip())) is not None:
            values.append(value)
        elif line.strip():
            raise LabelError(f"{path} line {number}: {line[:40]!r} is not a number; write one number a line")
    check_extent(path, len(values) * hop_s, duration_s)
    return np.array(values)


def check_extent(path: Path, extent_s: float, duration_s: float) -> None:
    """Refuse a label file that covers more or less time than its audio."""
    if not extent_s or abs(extent_s - duration_s) > OVERRUN_S:
        raise LabelError(
            f"{path}: covers {extent_s:.1f} s, but its audio lasts {duration_s:.1f} s; check that they match"
        )
