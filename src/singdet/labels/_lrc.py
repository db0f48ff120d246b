"""LRC lyrics: `[01:02.50]words`. A line lasts until the next time, or until a `<01:04.00>` that closes it."""

import math
import re
from dataclasses import replace

from singdet.labels import _lyrics
from singdet.labels._rows import Row, RowError, seconds

LINE = re.compile(r"((?:\[\d[^\[\]]*\]\s*)+)(.*)")  # a line that is sung again has several times
TAG = re.compile(r"\[([a-z#][a-z_ ]*):(.*)\]", re.IGNORECASE)
CLOSING_TIME = re.compile(r"[<\[](\d+:[\d.,:]+)[>\]]$")


def parse(text: str) -> list[Row]:
    events: list[tuple[float, str, str]] = []  # time, words and place
    offset_s = 0.0
    for number, line in enumerate(map(str.strip, text.split("\n")), start=1):
        where = f"line {number}"
        if match := LINE.fullmatch(line):
            events += [(_time(t, where), match[2], where) for t in re.findall(r"\[(.*?)\]", match[1])]
            if closing := CLOSING_TIME.search(match[2]):
                events.append((_time(closing[1], where), "", where))
        elif tag := TAG.fullmatch(line):
            if tag[1].lower() == "offset":
                if (offset_ms := seconds(tag[2].strip() or "0")) is None:
                    raise RowError(
                        where, "the offset is not a number; write milliseconds, as in [offset:500]"
                    )
                offset_s = offset_ms / 1000
        elif line and not line.startswith("#"):
            raise RowError(where, f"cannot read {line[:60]!r}; start each line with a time, as in [01:02.50]")
    if not events:
        raise RowError("", "has no timed lines; start each line with a time, as in [01:02.50]")
    # A positive offset brings the lyrics forward. At one time, a line ends before the next one starts.
    events = sorted((max(round(time_s - offset_s, 9), 0), words, where) for time_s, words, where in events)
    ends_s = [*(time_s for time_s, _, _ in events[1:]), math.inf]
    cues = [
        Row(start_s, end_s, words, where)
        for (start_s, words, where), end_s in zip(events, ends_s, strict=True)
    ]
    *rows, last = _lyrics.labelled(cues, may_be_labels=False)
    if last.vocal:
        raise RowError(
            last.where,
            "the last line has no end, so breaks may be unmarked too; "
            "add a line with only a time, such as [03:05.00], wherever the singing stops",
        )
    return rows or [replace(last, end_s=last.start_s)]


def _time(stamp: str, where: str) -> float:
    # LRC has no hours: a second colon stands before the hundredths.
    time_s = seconds(re.sub(r"^(\d+:\d+):(\d+)$", r"\1.\2", stamp)) if ":" in stamp else None
    if time_s is None:
        raise RowError(where, f"{stamp[:40]!r} is not a time; write it like [01:02.50]")
    return time_s
