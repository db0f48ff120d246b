"""Rows of `start end sing|nosing`, in seconds."""

from pathlib import Path

from singdet.timeline import Segments


def read(path: Path, duration_s: float) -> Segments:
    rows = [line.split() for line in path.read_text(encoding="utf-8-sig").splitlines() if line.strip()]
    return Segments.of(((float(a), float(b)) for a, b, c in rows if c == "sing"), duration_s)
