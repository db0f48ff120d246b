"""An Audacity label track. Only vocals are listed, so that moving a boundary is one drag."""

from singdet.labels._rows import word
from singdet.labels._table import parse as parse
from singdet.timeline import Segments

SUFFIX = ".txt"


def render(vocals: Segments) -> str:
    rows = [row for row in vocals.partition() if row[2] or not vocals]  # an instrumental keeps its one row
    return "".join(f"{start:.6f}\t{end:.6f}\t{word(vocal)}\n" for start, end, vocal in rows)
