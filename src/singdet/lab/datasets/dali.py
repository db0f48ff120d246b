"""DALI: `annotations/<id>.gz`, and audio named `<id>` anywhere under the root.

Words are vocal, and so are gaps between them that are no longer than a breath.
"""

import gzip
import io
import pickle
from pathlib import Path
from typing import Any

from singdet import audio, labels, text
from singdet.errors import LabelError
from singdet.lab.datasets import Listing, Track, index, loader
from singdet.labels._rows import Row, to_segments
from singdet.timeline import Segments

CREDIT = "DALI (Meseguer-Brocal, Cohen-Hadria and Peeters 2018); CC BY-NC-SA 4.0"
SYNTHETIC = False
BREATH_S = 0.3


class Annotations:
    """Stands in for DALI's class, as a holder of its attributes."""

    info: dict[str, Any]
    annotations: dict[str, Any]


class DataOnly(pickle.Unpickler):
    """A pickle can name any function and have it called. This one gets only data."""

    def find_class(self, module: str, name: str) -> Any:
        if (module, name) == ("DALI.Annotations", "Annotations"):
            return Annotations
        if (module.replace("._core", ".core"), name) in NUMPY_SCALARS:
            return super().find_class(module.replace(".core", "._core"), name)
        raise pickle.UnpicklingError(f"it asks to run {module}.{name}")


NUMPY_SCALARS = {("numpy.core.multiarray", "scalar"), ("numpy", "dtype"), ("_codecs", "encode")}


def read(root: Path) -> Listing:
    annotations, songs = index(root / "annotations", {".gz"}), index(root, audio.SUFFIXES)
    annotations.pop("DALI_DATA_INFO", None)
    tracks = [
        Track(
            name,
            loader(path, annotations.get(name), _vocals),
            artist=_open(annotations[name])[0] if name in annotations else "",
        )
        for name, path in songs.items()
    ]
    return Listing(tracks, sorted(set(annotations) - set(songs)))


def _open(path: Path) -> tuple[str, list[Row]]:
    """The artist and the words."""
    try:
        with gzip.open(path) as file:
            data = file.read(text.LIMIT_BYTES + 1)
        if len(data) > text.LIMIT_BYTES:
            raise ValueError("it unpacks to over 50 MB")
        song = DataOnly(io.BytesIO(data)).load()
        times = [word["time"] for word in song.annotations["annot"]["words"]]
        return str(song.info["artist"]), [
            Row(float(a), float(b), "sing", f"word {n}") for n, (a, b) in enumerate(times, 1) if a != b
        ]
    except (
        OSError,
        EOFError,
        pickle.UnpicklingError,
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
    ) as error:
        raise LabelError(f"{path}: is not a DALI annotation ({error})") from None


def _vocals(path: Path, duration_s: float) -> Segments:
    with labels.located(path):
        return to_segments(_open(path)[1], duration_s).bridged(BREATH_S)
