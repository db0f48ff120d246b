"""Telling labels that are still as singdet wrote them from those that a person made or corrected.

Labels are known by their content and never by their name, because people move and rename files.
"""

import hashlib
import json
import os
import shutil
import sqlite3
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from singdet import labels, plugins, text
from singdet.detection.detector import detect
from singdet.errors import AudioError, LabelError, SingdetError
from singdet.timeline import FRAME_S, Segments

MEMORY = ".singdet.sqlite"  # of `singdet detect --out`


def remembered_hashes(root: Path, label_files: Iterable[Path]) -> set[str]:
    """The hashes of all that `detect` wrote into the root, a folder above it or a folder within it."""
    # The label files' folders are named too, because the search does not follow linked folders.
    starts = {root, *(path.parent for path in label_files)}
    starts = {Path(spelt(folder)) for folder in starts for spelt in (os.path.abspath, os.path.realpath)}
    around = {folder / MEMORY for start in starts for folder in (start, *start.parents)}
    memories = {path.resolve(): path for path in [*around, *root.rglob(MEMORY)] if path.is_file()}
    return {digest for path in memories.values() for digest in _hashes_in(path)}


def _hashes_in(memory: Path) -> list[str]:
    # SQLite makes files beside such a database even to read it, and DVC would see them. The log
    # holds the rows of a run that was killed.
    with TemporaryDirectory() as folder:
        try:
            for name in (MEMORY, f"{MEMORY}-wal"):
                if memory.with_name(name).exists():
                    shutil.copyfile(memory.with_name(name), Path(folder, name))
            with closing(sqlite3.connect(Path(folder, MEMORY))) as database:
                return [digest for (digest,) in database.execute("SELECT sha256 FROM outputs")]
        except (sqlite3.Error, OSError) as error:
            raise SingdetError(
                f"{memory}: cannot be read ({error}), and it tells which labels singdet wrote; "
                "wait for any `singdet detect` there to end, or else restore or delete that file"
            ) from None


def is_own_output(label_file: Path, song: Path, remembered: set[str]) -> bool:
    """Whether a memory holds these labels, or else the default model gives them for this song."""
    try:
        content, vocals = text.read(label_file), labels.read_alone(label_file)
    except (LabelError, OSError):
        return False  # loading the track says what is wrong
    # Written out again, labels that an editor only saved or converted are the bytes that they were.
    renderings = [labels.find(name).render(vocals) for name in plugins.names(labels.__name__)]
    is_detection = False
    if label_file.suffix.lower() == ".json":  # which holds more than the segments
        document = json.loads(content)
        renderings.append(json.dumps(document) + "\n")
        is_detection = "probabilities" in document
    if any(hashlib.sha256(form.encode()).hexdigest() in remembered for form in [content, *renderings]):
        return True
    # Detecting takes time, so it is spent only on a file that has singdet's own layout and grid.
    has_own_layout = is_detection or content.split() in (form.split() for form in renderings)
    return has_own_layout and _is_on_the_grid(vocals) and _is_detected(vocals, song)


def _is_on_the_grid(vocals: Segments) -> bool:
    frames = np.array([time_s / FRAME_S for span in vocals for time_s in span if time_s < vocals.duration_s])
    return bool(np.allclose(frames, frames.round(), rtol=0, atol=1e-5))


def _is_detected(vocals: Segments, song: Path) -> bool:
    try:
        found = detect(song).segments
    except AudioError:
        return False  # loading the track says what is wrong
    # Another processor's rounding can move a boundary by a frame.
    return len(found) == len(vocals) and np.allclose(found.spans, vocals.spans, rtol=0, atol=1.5 * FRAME_S)
