"""Where each method finds vocals in each test song, for the page to draw."""

from collections.abc import Collection
from typing import Any

import numpy as np

from singdet.lab.report.study import Study
from singdet.text import printable
from singdet.timeline import Segments, frame_index

MOST_SONGS = 100


def of_songs(study: Study, needed: Collection[int]) -> list[dict[str, Any]]:
    """The first test songs, and the `needed` ones, by their numbers. Times are in frames."""
    tested = study.main.songs_in("test")
    return [
        {
            "number": song.number,
            "name": printable(song.name),
            "frames": frame_index(song.vocals.duration_s),
            "truth": _steps(song.vocals),
            "found": {
                name: _steps(decision.segments(predictions.along(song), song.vocals.duration_s))
                for name, (predictions, decision) in study.answers.items()
            },
        }
        for place, song in enumerate(tested)
        if place < MOST_SONGS or song.number in needed
    ]


def _steps(vocals: Segments) -> list[int]:
    """The lengths of gaps and vocals in turn, which take far fewer digits than their times."""
    edges = [frame_index(time_s) for span in vocals for time_s in span]
    return list(np.diff([0, *edges]).tolist())
