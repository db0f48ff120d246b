"""One JSON object: `duration_s`, and the vocal `segments` with `start_s` and `end_s`.

Other tools' lists of spans are read too, bare or within an object. A span is an object whose keys are
named as a table's columns are, or a list of two times with any label before or after them.
"""

import json
from dataclasses import replace
from typing import Any

from singdet.labels import _columns
from singdet.labels._json import expecting
from singdet.labels._rows import Row, RowError, require_one_song, seconds, word
from singdet.timeline import Segments

SUFFIX = ".json"
LISTS = ("segments", "spans", "intervals", "events", "timestamps", "labels", "vocals")


def render(vocals: Segments, **more: Any) -> str:
    segments = [{"start_s": start, "end_s": end} for start, end in vocals]
    return json.dumps({"duration_s": vocals.duration_s, "segments": segments} | more) + "\n"


def parse(text: str) -> list[Row]:
    with expecting("a list of spans, each with a start and an end, alone or as `segments`"):
        content = json.loads(text)
        if isinstance(content, list):
            return _rows(content, vocal_by_default=False)
        spans = content[next((key for key in LISTS if key in content), "segments")]
        if not isinstance(spans, list):
            raise TypeError
        if "duration_s" not in content:
            return _rows(spans, vocal_by_default=False)
        return _whole_song(_rows(spans, vocal_by_default=True), float(content["duration_s"]))


def _rows(spans: list[Any], *, vocal_by_default: bool) -> list[Row]:
    records: list[_columns.Record] = []
    units = set()
    for number, span in enumerate(spans, start=1):
        where = f"segment {number}"
        named = span if isinstance(span, dict) else _named(span)
        if not (columns := _columns.recognise(where, list(named))):
            raise RowError(where, "should have a start and an end; name its keys so")
        if not vocal_by_default:
            columns.require_label(where)
        units.add(columns.in_milliseconds)
        if len(units) > 1:
            raise RowError(where, "has other units than the segments before it; give all in seconds")
        records.append((where, columns.cells([_cell(value) for value in named.values()])))
    require_one_song({cells.get("file") for _, cells in records})
    rows = _columns.to_rows(records, units.pop()) if records else []
    return [replace(row, label=row.label or word(True)) for row in rows] if vocal_by_default else rows


def _cell(value: Any) -> str:
    return "" if value is None else str(value).strip()


def _named(span: Any) -> dict[str, Any]:
    match span:
        case [start, end]:
            return {"start": start, "end": end}
        case [str(label), start, end] if seconds(label) is None:
            return {"start": start, "end": end, "label": label}
        case [start, end, label]:
            return {"start": start, "end": end, "label": label}
    return {}


def _whole_song(rows: list[Row], duration_s: float) -> list[Row]:
    """With non-vocal rows wherever there are none, so that the rows tell the song's length."""
    gaps = Segments.of([(row.start_s, row.end_s) for row in rows], duration_s).gaps()
    spans = [*gaps, (duration_s, duration_s)]  # the last is for a song that ends on vocals
    return [*rows, *(Row(start_s, end_s, word(False), "duration_s") for start_s, end_s in spans)]
