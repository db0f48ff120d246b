"""Rows of `start end sing|nosing`, in seconds, that cover the whole file, as in the Jamendo Corpus."""

from singdet.labels._rows import word
from singdet.labels._table import parse as parse
from singdet.timeline import Segments

SUFFIX = ".lab"


def row(start_s: float, end_s: float, vocal: bool) -> str:
    return f"{start_s:.3f} {end_s:.3f} {word(vocal)}\n"


def render(vocals: Segments) -> str:
    return "".join(row(*part) for part in vocals.partition())
