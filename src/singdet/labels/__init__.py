"""Label files, one format a file. Each has `SUFFIX`, `parse(text) -> rows` and `render(vocals) -> text`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType

from singdet import plugins, text
from singdet.errors import LabelError
from singdet.labels._rows import Row, RowError, to_segments
from singdet.timeline import Segments

SUFFIXES = {
    ".lab": "lab",
    ".txt": "audacity",
    ".csv": "csv",
    ".tsv": "csv",
    ".json": "json",
    ".jams": "jams",
    ".textgrid": "textgrid",
    ".srt": "srt",
}


def find(name: str) -> ModuleType:
    return plugins.load(__name__, name)


@contextmanager
def located(path: Path) -> Iterator[None]:
    """Put the file's name in any complaint about its rows."""
    try:
        yield
    except RowError as error:
        raise LabelError(f"{path}{' ' + error.where if error.where else ''}: {error}") from None


def read_rows(path: Path) -> list[Row]:
    with located(path):
        rows: list[Row] = find(SUFFIXES[path.suffix.lower()]).parse(text.read(path))
    return rows


def read(path: Path, duration_s: float) -> Segments:
    """The vocal segments of a recording of this length."""
    rows = read_rows(path)
    with located(path):
        return to_segments(rows, duration_s)
