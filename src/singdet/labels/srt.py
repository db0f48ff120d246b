"""SubRip subtitles: a cue for each vocal segment."""

from singdet.labels._cues import parse as parse
from singdet.timeline import Segments

SUFFIX = ".srt"


def render(vocals: Segments) -> str:
    rows = [row for row in vocals.partition() if row[2] or not vocals]  # players refuse a file without cues
    return "".join(
        f"{n}\n{_stamp(start)} --> {_stamp(end)}\n{'[singing]' if vocal else '[instrumental]'}\n\n"
        for n, (start, end, vocal) in enumerate(rows, start=1)
    )


def _stamp(time_s: float) -> str:
    ms = round(time_s * 1000)
    return f"{ms // 3_600_000:02}:{ms // 60_000 % 60:02}:{ms // 1000 % 60:02},{ms % 1000:03}"
