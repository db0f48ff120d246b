"""JAMS, with one `tag_open` annotation whose values are `sing` and `nosing`."""

import json

from singdet.labels._json import expecting
from singdet.labels._rows import Row, RowError, meaning, word
from singdet.timeline import Segments

SUFFIX = ".jams"


def render(vocals: Segments) -> str:
    annotation = {
        "namespace": "tag_open",
        "time": 0,
        "duration": vocals.duration_s,
        "annotation_metadata": {"annotation_tools": "singdet", "data_source": "model-labelled"},
        "sandbox": {},
        "data": [
            {"time": start, "duration": round(end - start, 6), "value": word(vocal), "confidence": None}
            for start, end, vocal in vocals.partition()
        ],
    }
    metadata = {"duration": vocals.duration_s, "jams_version": "0.3.4"}
    return (
        json.dumps({"file_metadata": metadata, "annotations": [annotation], "sandbox": {}}, indent=1) + "\n"
    )


def parse(text: str) -> list[Row]:
    """The one annotation that holds vocal labels; beats, chords and the like are passed over."""
    with expecting("JAMS annotations whose data has time, duration and value"):
        annotations = [
            [
                Row(
                    float(o["time"]),
                    round(float(o["time"]) + float(o["duration"]), 9),
                    str(o["value"]),
                    f"observation {n}",
                )
                for n, o in enumerate(annotation["data"], start=1)
            ]
            for annotation in json.loads(text)["annotations"]
            if annotation["namespace"].startswith(("tag", "segment"))
        ]
    found = [rows for rows in annotations if len(annotations) == 1 or any(meaning(r.label) for r in rows)]
    if len(found) != 1:
        raise RowError("", f"has {len(found)} tag or segment annotations with vocal labels; keep exactly one")
    return found[0]
