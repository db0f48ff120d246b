"""One JSON object: `duration_s`, and the vocal `segments` with `start_s` and `end_s`."""

import json
from typing import Any

from singdet.labels._json import expecting
from singdet.labels._rows import Row, word
from singdet.timeline import Segments

SUFFIX = ".json"


def render(vocals: Segments, **more: Any) -> str:
    segments = [{"start_s": start, "end_s": end} for start, end in vocals]
    return json.dumps({"duration_s": vocals.duration_s, "segments": segments} | more) + "\n"


def parse(text: str) -> list[Row]:
    with expecting("duration_s, and segments with start_s and end_s"):
        content = json.loads(text)
        rows = [
            Row(
                float(segment["start_s"]),
                float(segment["end_s"]),
                str(segment.get("label", "sing")),
                f"segment {n}",
            )
            for n, segment in enumerate(content["segments"], start=1)
        ]
        last_s = max((row.end_s for row in rows), default=0)
        return [*rows, Row(last_s, max(float(content["duration_s"]), last_s), word(False), "duration_s")]
