"""The columns `start,end,label`, in seconds, covering the whole file."""

from singdet.labels._rows import word
from singdet.labels._table import parse as parse
from singdet.timeline import Segments

SUFFIX = ".csv"


def render(vocals: Segments) -> str:
    return "start,end,label\n" + "".join(
        f"{a:.3f},{b:.3f},{word(vocal)}\n" for a, b, vocal in vocals.partition()
    )
