"""What the rows of any label file mean, and what makes them wrong or ambiguous."""

import math
import re
from collections.abc import Set
from dataclasses import dataclass
from itertools import pairwise

from singdet.timeline import Segments

VOCAL = frozenset(
    "sing singing sung singer singingvoice vocal vocals voice voices voiced vox voc v speech spoken rap "
    "choir 1 yes y true".split()
)
NON_VOCAL = frozenset(
    "instrumental instrument instruments instr inst music mus accompaniment silence silent sil none nv "
    "0 no n false".split()
) | {prefix + word for prefix in ("no", "non", "not") for word in VOCAL if len(word) > 2}
# The classes of inaSpeechSegmenter and of AudioSet. Only a row means them so: a folder `male` says nothing.
OTHER_TOOLS = {
    **dict.fromkeys("male female malesinging femalesinging childsinging rapping humming".split(), True),
    **dict.fromkeys("noise noenergy".split(), False),
}
SHORTEST_S = 0.004  # under half a frame
OVERRUN_S = 2.0  # labels made on another decoder's audio can end a little late
OVERLAP_S = 0.05
TIME = re.compile(
    r"(?:(?:(\d+):)?(\d+):)?([+-]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[+-]?\d+)?)(?: ?s)?", re.IGNORECASE
)


class RowError(Exception):
    def __init__(self, where: str, message: str) -> None:
        super().__init__(message)
        self.where = where


@dataclass(frozen=True, slots=True)
class Row:
    start_s: float
    end_s: float
    label: str
    where: str  # such as "line 7"
    transcribed: bool = False  # from lyrics or captions, which may overlap and need not cover the song

    @property
    def vocal(self) -> bool | None:
        """None if the label is missing or not known."""
        return OTHER_TOOLS.get(_key(self.label), meaning(self.label))


def word(vocal: bool) -> str:
    return "sing" if vocal else "nosing"


def seconds(text: str) -> float | None:
    """Seconds, `m:ss.s` or `h:mm:ss.s`, with a decimal point or comma; None for anything else."""
    if len(text) > 40 or not (match := TIME.fullmatch(text)):
        return None
    hours, minutes, rest = match.groups()
    value = float(rest.replace(",", "."))
    if minutes and (not 0 <= value < 60 or (hours and int(minutes) >= 60)):
        return None
    return round(3600 * int(hours or 0) + 60 * int(minutes or 0) + value, 9)


def meaning(label: str) -> bool | None:
    """Whether a label says vocal; None if it is not known."""
    key = _key(label)
    return True if key in VOCAL else False if key in NON_VOCAL else None


def _key(label: str) -> str:
    return re.sub(r"(?<=\w)[\s_-]+|[\[\]()]|(?<=^[01])[.,]0+$", "", label.casefold())


def require_one_song(names: Set[str | None]) -> None:
    if len(names) > 1:
        raise RowError(
            "",
            "lists several songs, but is named as one song's labels; write a file for each song, "
            "or in a corpus name the table labels.csv",
        )


def last_time_s(rows: list[Row]) -> float:
    return max((row.end_s for row in rows), default=0)


def stated_length_s(rows: list[Row]) -> float | None:
    """The song's length, if the rows run from its start without a gap and the last one is non-vocal."""
    ordered = sorted((row for row in rows if not row.transcribed), key=lambda row: (row.start_s, row.end_s))
    reached_s = 0.0
    for row in ordered:
        if row.start_s > reached_s + OVERLAP_S:
            return None
        reached_s = max(reached_s, row.end_s)
    return reached_s if ordered and ordered[-1].vocal is False else None


def to_segments(rows: list[Row], duration_s: float) -> Segments:
    """Time that no row covers is non-vocal, and rows that all lack a label are vocal spans."""
    if not rows:
        raise RowError("", "has no labels; for an instrumental, write one `nosing` row over its whole length")
    unlabelled = not any(row.label for row in rows)
    if unlabelled and len(rows) > 1 and all(a.end_s == b.start_s for a, b in pairwise(rows)):
        raise RowError(rows[0].where, "the rows have no labels and leave no gaps; add sing or nosing to each")
    reach: dict[bool, Row] = {}  # for each class, the row that has reached furthest
    spans: dict[bool, list[tuple[float, float]]] = {True: [], False: []}
    for row in sorted(rows, key=lambda row: row.start_s):
        vocal = unlabelled or row.vocal
        if vocal is None:
            problem = (
                f"the label {row.label[:40]!r} is unknown" if row.label else "has no label, unlike other rows"
            )
            raise RowError(row.where, f"{problem}; write sing or nosing")
        _check_times(row, vocal, duration_s)
        other = reach.get(not vocal)
        if other and not row.transcribed and min(other.end_s, row.end_s) - row.start_s > OVERLAP_S:
            raise RowError(
                row.where, f"overlaps {other.where}, which has the opposite label; shorten one of them"
            )
        if vocal not in reach or row.end_s > reach[vocal].end_s:
            reach[vocal] = row
        spans[vocal].append((row.start_s, row.end_s))
    listed = Segments.of(spans[False], duration_s)
    if not spans[True] and not rows[0].transcribed and listed.gaps().total_s > OVERRUN_S:
        raise RowError(
            rows[-1].where, "only some non-vocal spans are listed; label the rest as sing or nosing"
        )
    if spans[True] and max(end - start for start, end in spans[True]) < SHORTEST_S:
        raise RowError(
            reach[True].where,
            f"no vocal span lasts even {SHORTEST_S * 1000:g} ms; give the times in seconds, "
            "not in a spreadsheet's fractions of a day",
        )
    if (length_s := stated_length_s(rows)) is not None and length_s + OVERRUN_S < duration_s / 2:
        raise RowError(
            reach[False].where,
            f"the labels end at {length_s:g} s, but the song lasts {duration_s:.1f} s; check that the times "
            "are seconds and that the labels are this song's, or extend this row to the end",
        )
    return Segments.of(spans[True], duration_s)


def _check_times(row: Row, vocal: bool, duration_s: float) -> None:
    start, end = row.start_s, row.end_s
    if not (math.isfinite(start) and math.isfinite(end)) or start < 0:
        raise RowError(
            row.where, "has a negative or impossible time; give seconds from the start of the audio"
        )
    if end < start:
        raise RowError(
            row.where, f"ends ({end:g} s) before it starts ({start:g} s); swap or fix the two times"
        )
    if vocal and end == start:
        raise RowError(row.where, f"marks a point ({start:g} s), not a span; give it an end or remove it")
    if vocal and end > duration_s + OVERRUN_S:
        raise RowError(
            row.where,
            f"has vocals until {end:g} s, but the song ends at {duration_s:.1f} s; "
            "check that the times are seconds and that the labels are this song's",
        )
