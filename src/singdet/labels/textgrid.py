"""A Praat TextGrid with the interval tier `vocals`. Long and short text forms are read."""

import re
from collections.abc import Iterator

from singdet.labels._rows import Row, RowError, meaning, word
from singdet.timeline import Segments

SUFFIX = ".TextGrid"
# Praat itself reads only the strings and the free-standing numbers, and skips the words between.
TOKEN = re.compile(r'"((?:[^"]|"")*)"|(?<![^\s=])(-?\d[\d.,]*(?:e[+-]?\d+)?)(?!\S)|(\n)', re.IGNORECASE)


def render(vocals: Segments) -> str:
    extent, parts = f"xmin = 0\nxmax = {vocals.duration_s}\n", vocals.partition()
    intervals = "".join(
        f'intervals [{n}]:\nxmin = {start}\nxmax = {end}\ntext = "{word(vocal)}"\n'
        for n, (start, end, vocal) in enumerate(parts, start=1)
    )
    return (
        f'File type = "ooTextFile"\nObject class = "TextGrid"\n\n{extent}tiers? <exists>\nsize = 1\n'
        f'item []:\nitem [1]:\nclass = "IntervalTier"\nname = "vocals"\n{extent}'
        f"intervals: size = {len(parts)}\n{intervals}"
    )


def parse(text: str) -> list[Row]:
    """The only interval tier, or the one named for vocals. An interval without text is non-vocal."""
    tokens, where = _tokens(text), "line 1"

    def take(count: int = 1) -> str:
        nonlocal where
        value = ""
        for _ in range(count):
            value, where = next(tokens)
        return value

    tiers = []
    try:
        if take(2) != "TextGrid":
            raise ValueError
        for _ in range(int(take(3))):
            kind, name, size = take(), take(), int(take(3))
            if kind != "IntervalTier":
                take(2 * size)
                continue
            rows = [
                Row(float(take()), float(take()), take().strip() or word(False), where) for _ in range(size)
            ]
            tiers.append((name, rows))
        if next(tokens, None):
            raise ValueError
    except (StopIteration, ValueError):
        raise RowError(where, "is not a whole TextGrid; save it from Praat as a text file") from None
    found = [rows for name, rows in tiers if len(tiers) == 1 or meaning(name)]
    if len(found) != 1:
        raise RowError("", f"has {len(tiers)} interval tiers; name exactly one of them `vocals`")
    return found[0]


def _tokens(text: str) -> Iterator[tuple[str, str]]:
    line = 1
    for match in TOKEN.finditer(text):
        if not match[3]:
            yield match[2].replace(",", ".") if match[2] else match[1], f"line {line}"
        line += match[0].count("\n")
