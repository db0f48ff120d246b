"""What the names of a table's columns, or of a JSON object's keys, say about their cells."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from singdet.labels import _lyrics
from singdet.labels._rows import Row, RowError, seconds

NAMES = {
    "start": "start starttime begin begintime onset onsettime from tmin tstart timestart in",
    "end": "end endtime stop stoptime offset offsettime to tmax tend timeend finish out",
    "duration": "duration length dur",
    "label": "label labels class classname tag type value annotation category eventlabel "
    "vocal vocals isvocal issinging isspeech",
    "words": "text lyric lyrics transcript",
    "file": "file filename path audio song track",
    "split": "split set subset",
    "artist": "artist singer",
}
ROLES = {name: role for role, names in NAMES.items() for name in names.split()}
# These have their role only if no other column does.
VAGUE_ROLES = {"time": "start", "name": "label", "event": "label", "word": "words", "line": "words"}
# These cannot hold a row's class, so rows without a label may have them.
HARMLESS = {"", "id", "index", "confidence", "speaker", "channel"}
UNIT = re.compile(r"[\s_(\[]+(?:in[ _])?(s|secs?|seconds|ms|msec|millis|milliseconds|m+:ss[.s]*)[)\]]?$")
MILLISECONDS = ("ms", "msec", "millis", "milliseconds")
TIME_ROLES = ("start", "end", "duration")
IN_THOUSANDS = re.compile(r"0|[1-9]\d{0,2}(?:[,.' \u2019\u202f]\d{3})*")

Record = tuple[str, dict[str, str]]  # a row's place, and its cells by role


@dataclass(frozen=True)
class Columns:
    positions: dict[str, int]  # by role
    in_milliseconds: frozenset[str]  # roles
    unknown: tuple[str, ...]  # names

    def cells(self, row: Sequence[str]) -> dict[str, str]:
        return {role: row[index] if index < len(row) else "" for role, index in self.positions.items()}

    def require_label(self, where: str) -> None:
        """Rows without a label count as vocal, which is wrong if another column holds their class."""
        if self.unknown and not {"label", "words"} & set(self.positions):
            raise RowError(
                where,
                f"is {self.unknown[0][:40]!r} the label? Name it `label`, or remove it if every row is vocal",
            )


def recognise(where: str, names: Sequence[str], *, may_be_prose: bool = False) -> Columns | None:
    """None unless the names give a start, and an end or a duration. In prose, all must be known."""
    spelt = [re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).casefold() for name in names]
    keys = [re.sub(r"[\W_]", "", UNIT.sub("", name)) for name in spelt]
    roles = [ROLES.get(key) for key in keys]
    for index, key in enumerate(keys):
        if key in VAGUE_ROLES and VAGUE_ROLES[key] not in roles:
            roles[index] = VAGUE_ROLES[key]
    if "start" not in roles or not {"end", "duration"} & set(roles):
        return None
    if may_be_prose and None in roles:
        return None
    positions: dict[str, int] = {}
    for index, role in enumerate(roles):
        if role and positions.setdefault(role, index) != index:
            raise RowError(where, f"two columns could be the {role}; rename or remove one")
    units = {role: UNIT.search(spelt[index]) for role, index in positions.items()}
    return Columns(
        positions,
        frozenset(role for role, unit in units.items() if unit and unit[1] in MILLISECONDS),
        tuple(n for n, key, role in zip(names, keys, roles, strict=True) if not role and key not in HARMLESS),
    )


def to_rows(records: list[Record], in_milliseconds: frozenset[str]) -> list[Row]:
    """One row for each record."""
    # 10,000 ms is ten seconds if every cell is written so: read as decimals, all would be under 1 s.
    in_thousands = all(
        IN_THOUSANDS.fullmatch(cells[role]) for _, cells in records for role in in_milliseconds & set(cells)
    )

    def time(where: str, cells: dict[str, str], role: str) -> float:
        cell = cells[role]
        scaled = role in in_milliseconds and ":" not in cell
        if (value := seconds(re.sub(r"\D", "", cell) if scaled and in_thousands else cell)) is None:
            raise RowError(where, f"the {role}, {cell[:40]!r}, is not a time; write seconds or m:ss.s")
        return value / 1000 if scaled else value

    rows = []
    for where, cells in records:
        start_s = time(where, cells, "start")
        if "end" in cells:
            end_s = time(where, cells, "end")
        else:
            end_s = round(start_s + time(where, cells, "duration"), 9)
        if cells.get("label") == "":
            raise RowError(where, "has no label; write sing or nosing")
        rows.append(Row(start_s, end_s, cells.get("label", cells.get("words", "")), where))
    has_words = bool(records) and all("words" in cells and "label" not in cells for _, cells in records)
    return _lyrics.labelled(rows) if has_words else rows
