"""Rows of times and labels as editors and spreadsheets save them: .lab, Audacity and CSV alike."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass

from singdet.labels._rows import Row, RowError, meaning, seconds

COLUMNS = {
    "start": "start starttime begin begintime onset from tmin timestart in",
    "end": "end endtime stop stoptime offset to tmax timeend finish out",
    "duration": "duration length dur",
    "label": "label class tag type value annotation text category vocal vocals isvocal",
    "file": "file filename path audio song track",
    "split": "split set subset",
    "artist": "artist singer",
}
ROLES = {name: role for role, names in COLUMNS.items() for name in names.split()}
UNIT = re.compile(r"[\s_(\[]+(?:in )?(s|secs?|seconds|ms|milliseconds|m+:ss[.s]*)[)\]]?$")
COMMENT = re.compile(r"\s*#(?!N/A|[A-Z/0]+[!?]|#+[\t;,])")  # but not a spreadsheet's #VALUE! or ####
DELIMITERS = ("\t", ";", ",", " ")
LONGEST_LINE = 10_000


@dataclass(frozen=True)
class Header:
    delimiter: str
    width: int
    columns: dict[str, int]
    scales: dict[str, float]


def parse(text: str) -> list[Row]:
    """The rows of one song."""
    entries = list(records(text))
    if len({extra.get("file") for _, extra in entries}) > 1:
        raise RowError("", "lists several songs, but is named as one song's labels; name it labels.csv")
    return [row for row, _ in entries]


def records(text: str) -> Iterator[tuple[Row, dict[str, str]]]:
    """Each row, with what it has in the columns `file`, `split` and `artist`."""
    lines = [
        (f"line {number}", line)
        for number, line in enumerate(text.replace("\xa0", " ").split("\n"), start=1)
        if line.strip(' \t,;"') and not line.startswith("\\")  # Audacity's frequency rows start with \
    ]
    for where, line in lines:
        if len(line) > LONGEST_LINE:
            raise RowError(where, "is too long to be a row of labels; check that this is the right file")
    for index, (where, line) in enumerate(lines[:20]):
        if header := _header(where, line.lstrip("# ")):
            for above in lines[:index]:
                if not COMMENT.match(above[1]) and _bare_row(*above):
                    raise RowError(above[0], "comes before the header; move it below")
            # Such a file's names may start with #, so only files without that column have comments.
            body = lines[index + 1 :] if "file" in header.columns else _uncommented(lines[index + 1 :])
            yield from (_headed_row(*entry, header) for entry in body if entry[1] != line)
            return
    started = False
    for where, line in _uncommented(lines):
        if row := _bare_row(where, line):
            started = True
            yield row, {}
        elif started or not _is_title(line):
            raise RowError(
                where, f"cannot read {line[:60]!r}; write start, end and label, and name any header so"
            )


def _uncommented(lines: list[tuple[str, str]]) -> list[tuple[str, str]]:
    return [(where, line) for where, line in lines if not COMMENT.match(line)]


def _cells(line: str, delimiter: str) -> list[str]:
    line = " ".join(line.split()) if delimiter == " " else line
    return [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])]


def _header(where: str, line: str) -> Header | None:
    for delimiter in DELIMITERS:
        names = [cell.casefold() for cell in _cells(line, delimiter)]
        roles = [ROLES.get(re.sub(r"[\W_]", "", UNIT.sub("", name))) for name in names]
        if "start" not in roles or not {"end", "duration"} & set(roles):
            continue
        if delimiter == " " and None in roles:  # a title, such as "labels from start to end"
            continue
        if twice := [role for role in roles if role and roles.count(role) > 1]:
            raise RowError(where, f"two columns could be the {twice[0]}; rename or remove one")
        if "label" not in roles and (
            unknown := [n for n, role in zip(names, roles, strict=True) if n and not role]
        ):
            raise RowError(
                where, f"is {unknown[0]!r} the label? Name it `label`, or remove it if every row is vocal"
            )
        columns = {role: index for index, role in enumerate(roles) if role}
        units = {role: UNIT.search(names[index]) for role, index in columns.items()}
        scales = {
            role: 0.001 if unit and unit[1] in ("ms", "milliseconds") else 1 for role, unit in units.items()
        }
        return Header(delimiter, len(names), columns, scales)
    return None


def _headed_row(where: str, line: str, header: Header) -> tuple[Row, dict[str, str]]:
    cells = _cells(line, header.delimiter)
    if header.delimiter == " " and header.columns.get("label") == header.width - 1:
        cells[header.width - 1 :] = [" ".join(cells[header.width - 1 :])]
    if any(cells[header.width :]):
        raise RowError(
            where, "has more cells than the header; quote decimal commas, or separate with semicolons"
        )
    values = {role: cells[index] if index < len(cells) else "" for role, index in header.columns.items()}

    def time(role: str) -> float:
        if (value := seconds(values[role])) is None:
            raise RowError(
                where, f"the {role}, {values[role][:40]!r}, is not a time; write seconds or m:ss.s"
            )
        return value * header.scales[role]

    end_s = time("end") if "end" in values else round(time("start") + time("duration"), 9)
    if values.get("label") == "":
        raise RowError(where, "has no label; write sing or nosing")
    extra: dict[str, str] = {role: values[role] for role in ("file", "split", "artist") if role in values}
    return Row(time("start"), end_s, values.get("label", ""), where), extra


def _bare_row(where: str, line: str) -> Row | None:
    """Without a header the two times are start and end, and the label stands before or after them."""
    for delimiter in ("\t", ";", " ", ","):  # spaces before commas, which can be decimal
        cells = [cell for cell in _cells(line, delimiter) if cell]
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


def _is_title(line: str) -> bool:
    """Whether a line is neither a mistyped row nor a header whose names are not understood."""
    words = [word for word in re.split(r"[\s,;\"]+", line) if word]
    several_cells = (
        any(len([c for c in _cells(line, d) if c]) > 1 for d in "\t;") or line.strip(",").count(",") > 1
    )
    like_a_row = any(c.isdigit() for c in line) and (
        meaning(words[-1]) is not None or seconds(words[0]) is not None
    )
    like_a_header = len(words) <= 3 and any(
        ROLES.get(w.casefold()) in ("start", "end", "duration") for w in words
    )
    return not (several_cells or like_a_row or like_a_header)
