"""Rows of times and labels as editors and spreadsheets save them: .lab, Audacity and CSV alike."""

import csv
import re
from dataclasses import dataclass
from itertools import pairwise

from singdet.labels import _columns
from singdet.labels._rows import Row, RowError, meaning, require_one_song, seconds

COMMENT = re.compile(r"\s*#(?!N/A|[A-Z/0]+[!?]|#+[\t;,])")  # but not a spreadsheet's #VALUE! or ####
FREQUENCIES = re.compile(r"\\\s")  # Audacity's second row of a label
RANGE = re.compile(r"(?<=\d)(?:[-\u2013\u2014]| +(?:[-\u2013\u2014]|-+>|to) +)(?=\d)")  # as in 0:10-0:15
DATE = re.compile(r"\b(?:\d{4}-\d\d-\d\d|\d\d?[./]\d\d?[./]\d{4})(?:[ T]\d\d?:\d\d(?::\d\d)?)?\b")
THOUSANDS = re.compile(r"(?<![\d.:])[1-9]\d{0,2}([.,])\d{3}(?!\d)")  # or three decimals
DELIMITERS = ("\t", ";", ",", " ")
LONGEST_LINE = 10_000

Entry = tuple[Row, dict[str, str]]


@dataclass(frozen=True)
class Header:
    delimiter: str
    width: int
    columns: _columns.Columns


def parse(text: str) -> list[Row]:
    """The rows of one song."""
    entries = records(text)
    require_one_song({cells.get("file") for _, cells in entries})
    return [row for row, _ in entries]


def records(text: str) -> list[Entry]:
    """Each row, with its cells by role, such as `file`, `split` and `artist`."""
    lines = [
        (f"line {number}", line)
        for number, line in enumerate(text.replace("\xa0", " ").split("\n"), start=1)
        if line.strip(' \t,;"') and not FREQUENCIES.match(line)
    ]
    for where, line in lines:
        if len(line) > LONGEST_LINE:
            raise RowError(where, "is too long to be a row of labels; check that this is the right file")
    entries = _entries(lines)
    _refuse_thousands(entries, dict(lines))
    return entries


def _refuse_thousands(entries: list[Entry], lines: dict[str, str]) -> None:
    """A start of 1,200 after one of 70.5 is a spreadsheet's 1200 s, or else 1.2 s in a row out of order."""

    def start_as_written(row: Row) -> re.Match[str] | None:
        matches = THOUSANDS.finditer(lines[row.where])
        return next((match for match in matches if seconds(match[0]) == row.start_s), None)

    for (before, its_cells), (row, cells) in pairwise(entries):
        steps_back = row.start_s < before.start_s < 1000 and cells.get("file") == its_cells.get("file")
        if steps_back and (start := start_as_written(row)):
            earlier = start_as_written(before)
            if not earlier or earlier[1] != start[1]:
                raise RowError(
                    row.where,
                    f"{start[0]} could be {row.start_s:g} s or {row.start_s * 1000:g} s; "
                    "write times without a thousands separator, or put the rows in order",
                )


def _entries(lines: list[tuple[str, str]]) -> list[Entry]:
    for index, (where, line) in enumerate(lines[:20]):
        if header := header_of(where, line.lstrip("# ")):
            for above in _uncommented(lines[:index]):
                if _bare_row(*above) or _starts_with_two_numbers(above[1]):
                    raise RowError(above[0], "comes before the header; move it below, or start it with #")
            body = lines[index + 1 :]
            # Such a file's names may start with #, so only files without that column have comments.
            if "file" not in header.columns.positions:
                body = _uncommented(body)
            found = [(place, _headed_cells(place, row, header)) for place, row in body if row != line]
            rows = _columns.to_rows(found, header.columns.in_milliseconds)
            return [(row, cells) for row, (_, cells) in zip(rows, found, strict=True)]
    return [(row, {}) for row in _bare_rows(_uncommented(lines))]


def _bare_rows(lines: list[tuple[str, str]]) -> list[Row]:
    """A title stands above rows. Text without any, such as a tool's error message, is not labels."""
    rows: list[Row] = []
    for where, line in lines:
        if row := _bare_row(where, line):
            rows.append(row)
        elif rows or not _is_title(line):
            raise _unreadable(where, line)
    if lines and not rows:
        raise _unreadable(*lines[0])
    return rows


def _unreadable(where: str, line: str) -> RowError:
    return RowError(
        where,
        f"cannot read {line[:60]!r}; write start, end and label, name any header so, and start a note with #",
    )


def _uncommented(lines: list[tuple[str, str]]) -> list[tuple[str, str]]:
    return [(where, line) for where, line in lines if not COMMENT.match(line)]


def cells_of(line: str, delimiter: str) -> list[str]:
    line = " ".join(line.split()) if delimiter == " " else line
    return [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])]


def header_of(where: str, line: str) -> Header | None:
    for delimiter in DELIMITERS:
        names = cells_of(line, delimiter)
        # With spaces, a title such as "labels from start to end" would pass for a header.
        if not (columns := _columns.recognise(where, names, may_be_prose=delimiter == " ")):
            continue
        columns.require_label(where)
        return Header(delimiter, len(names), columns)
    return None


def _headed_cells(where: str, line: str, header: Header) -> dict[str, str]:
    cells, last = cells_of(line, header.delimiter), header.width - 1
    if header.delimiter == " " and last in map(header.columns.positions.get, ("label", "words")):
        cells[last:] = [" ".join(cells[last:])]
    if any(cells[header.width :]):
        raise RowError(
            where, "has more cells than the header; quote decimal commas, or separate with semicolons"
        )
    return header.columns.cells(cells)


def _bare_row(where: str, line: str) -> Row | None:
    """Without a header the two times are start and end, and the label stands before or after them."""
    for delimiter in ("\t", ";", " ", ","):  # spaces before commas, which can be decimal
        cells = [cell for cell in cells_of(RANGE.sub(delimiter, line, count=1), delimiter) if cell]
        if delimiter == " " and any(cell.endswith(",") for cell in cells):
            continue
        times = [seconds(cell) for cell in cells]
        if len(cells) == 3 and None not in times and meaning(cells[2]) is not None:
            times[2] = None
        match [time for time in times if time is not None]:
            case [start_s, end_s]:
                label = " ".join(cell for cell, time in zip(cells, times, strict=True) if time is None)
                return Row(start_s, end_s, label, where)
    return None


def _starts_with_two_numbers(line: str) -> bool:
    return bool(re.match(r"\W*\d[\d:.,]*\W+\d", DATE.sub("", line)))


def _is_title(line: str) -> bool:
    """Whether a line is neither a mistyped row nor a header whose names are not understood."""
    undated = DATE.sub("date", line)
    words = re.findall(r"[^\s,;\"]+", undated)
    if not words:
        return False
    several_cells = (
        any(len([c for c in cells_of(line, d) if c]) > 1 for d in "\t;") or line.strip(",").count(",") > 1
    )
    # One whole number after a word, as in "take 2", is no time. Digits in any other way could be.
    runs_of_digits = len(re.findall(r"\d+", re.sub(r"\.(mp3|mp4|m4a)\b", "", undated)))
    starts_a_row = re.match(r"\W*\d", undated) or (len(words) <= 3 and meaning(words[0]) is not None)
    like_a_row = (
        runs_of_digits > 1
        or (runs_of_digits == 1 and bool(starts_a_row))
        or (len(words) > 1 and not words[-1].isdigit() and meaning(words[-1]) is not None)
    )
    like_a_header = len(words) <= 3 and any(
        _columns.ROLES.get(word.casefold()) in _columns.TIME_ROLES for word in words
    )
    return not (several_cells or like_a_row or like_a_header)
