"""Subtitle cues, as SubRip and WebVTT hold them.

Subtitle libraries pass over a cue whose times they cannot read, which here would lose its vocals.
"""

import re
from collections.abc import Iterator
from itertools import groupby

from singdet.labels import _lyrics
from singdet.labels._rows import Row, RowError, seconds

TIMING = re.compile(r"([\d:.,]+) *[-\u2013\u2014]+> *([\d:.,]+)(?:\s+[^\s:]+:\S+)*")  # then any position
LIKE_A_TIMING = re.compile(r"-->|^\W*\d+:\d\d[:.,]\d")
NOT_A_CUE = re.compile(r"(WEBVTT|NOTE|STYLE|REGION)(\s|$)")
REMEDY = "a cue's times should read like 00:01:02,500 --> 00:01:04,000"

Line = tuple[str, str]  # its place and its text


def parse(text: str) -> list[Row]:
    cues: list[tuple[Line, list[str]]] = []
    for block in _blocks(text):
        timed = [bool(LIKE_A_TIMING.search(line)) or bool(TIMING.fullmatch(line)) for _, line in block]
        if not any(timed) and NOT_A_CUE.match(block[0][1]):
            continue
        for index, (where, line) in enumerate(block):
            before_times = timed[index + 1 : index + 2] == [True]
            if timed[index]:
                cues.append(((where, line), []))
            elif before_times and (index == 0 or line.isdigit()):
                continue  # the cue's number or name
            elif not cues or (index == 0 and line.isdigit() and len(block) > 1):
                raise RowError(where, f"{line[:60]!r} is not followed by times; {REMEDY}")
            elif index > 0 or not line.isdigit():
                cues[-1][1].append(line)
    return _lyrics.labelled([_row(*timing, " ".join(lines)) for timing, lines in cues])


def _blocks(text: str) -> Iterator[list[Line]]:
    """The runs of lines between empty ones."""
    lines = ((f"line {number}", line.strip()) for number, line in enumerate(text.split("\n"), start=1))
    return (list(block) for filled, block in groupby(lines, key=lambda line: bool(line[1])) if filled)


def _row(where: str, timing: str, words: str) -> Row:
    match = TIMING.fullmatch(timing)
    start_s, end_s = map(seconds, match.groups()) if match else (None, None)
    if start_s is None or end_s is None:
        raise RowError(where, f"cannot read {timing[:60]!r}; {REMEDY}")
    return Row(start_s, end_s, words, where)
