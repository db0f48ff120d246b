"""Label files, one format a file.

A format that singdet writes has `SUFFIX`, `parse(text) -> rows` and `render(vocals) -> text`, and is
found by its name. One that it only reads has `parse` alone, and an underscore before its name.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType

from singdet import audio, plugins, text
from singdet.errors import LabelError
from singdet.files import walk
from singdet.labels import _cues, _lrc, _rttm, _table, jams, json, textgrid
from singdet.labels._rows import Row, RowError, last_time_s, to_segments
from singdet.timeline import Segments

__all__ = [
    "SUFFIXES",
    "Row",
    "RowError",
    "files_by_name",
    "find",
    "is_companion",
    "located",
    "preferred",
    "read",
    "read_alone",
    "read_rows",
    "song_name",
    "to_segments",
]

PARSERS: dict[str, Callable[[str], list[Row]]] = {
    ".lab": _table.parse,
    ".txt": _table.parse,
    ".csv": _table.parse,
    ".tsv": _table.parse,
    ".json": json.parse,
    ".jams": jams.parse,
    ".textgrid": textgrid.parse,
    ".srt": _cues.parse,
}
# Players and other tools leave these beside songs that have labels too.
COMPANIONS = {".lrc": _lrc.parse, ".vtt": _cues.parse, ".rttm": _rttm.parse}
SUFFIXES = PARSERS | COMPANIONS


def find(name: str) -> ModuleType:
    return plugins.load(__name__, name)


def files_by_name(folder: Path) -> dict[str, list[Path]]:
    """The label files that count, at any depth, by their path within the folder without its suffix."""
    found: dict[str, list[Path]] = {}
    problems: list[str] = []
    for path in walk(folder, SUFFIXES, problems):
        name = text.composed(path.relative_to(folder).with_suffix("").as_posix())
        found.setdefault(name, []).append(path)
    if problems:
        raise LabelError(problems[0])
    return {name: preferred(paths) for name, paths in found.items()}


def song_name(name: str) -> str:
    """A name without any audio extension, as `song.mp3.lab` leaves one and a table's `song.mp3` has."""
    stem, dot, extension = name.rpartition(".")
    return stem if dot + extension.lower() in audio.SUFFIXES else name


def is_companion(path: Path) -> bool:
    return path.suffix.lower() in COMPANIONS


def preferred(paths: list[Path]) -> list[Path]:
    """Of one song's files, those that count: its lyrics and the like do only if it has no others."""
    return [path for path in paths if not is_companion(path)] or paths


@contextmanager
def located(path: Path) -> Iterator[None]:
    """Put the file's name in any complaint about its rows."""
    try:
        yield
    except RowError as error:
        raise LabelError(f"{path}{' ' + error.where if error.where else ''}: {error}") from None


def read_rows(path: Path) -> list[Row]:
    content = text.read(path)
    with located(path):
        return SUFFIXES[path.suffix.lower()](content) if content.strip() else []


def read_alone(path: Path) -> Segments:
    """The vocal segments where the audio is not at hand: the recording ends with the last row."""
    rows = read_rows(path)
    with located(path):
        return to_segments(rows, last_time_s(rows))


def read(path: Path, duration_s: float) -> Segments:
    """The vocal segments of a recording of this length."""
    rows = read_rows(path)
    with located(path):
        return to_segments(rows, duration_s)
