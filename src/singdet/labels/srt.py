"""SubRip subtitles: a cue for each vocal segment."""

from singdet.labels._rows import Row, RowError, seconds
from singdet.timeline import Segments

SUFFIX = ".srt"


def render(vocals: Segments) -> str:
    rows = [row for row in vocals.partition() if row[2] or not vocals]  # players refuse a file without cues
    return "".join(
        f"{n}\n{_stamp(start)} --> {_stamp(end)}\n{'[singing]' if vocal else '[instrumental]'}\n\n"
        for n, (start, end, vocal) in enumerate(rows, start=1)
    )


def parse(text: str) -> list[Row]:
    lines, rows = [*text.split("\n"), ""], []
    for index, line in enumerate(lines):
        if "-->" in line:
            start_s, end_s = (seconds(part.strip()) for part in line.split("-->", 1))
            if start_s is None or end_s is None:
                raise RowError(f"line {index + 1}", "should read like 00:01:02,500 --> 00:01:04,000")
            rows.append(Row(start_s, end_s, lines[index + 1].strip(), f"line {index + 1}"))
    return rows


def _stamp(time_s: float) -> str:
    ms = round(time_s * 1000)
    return f"{ms // 3_600_000:02}:{ms // 60_000 % 60:02}:{ms // 1000 % 60:02},{ms % 1000:03}"
