"""MIR-1K: `Wavfile/<singer>_<song>_<clip>` (left accompaniment, right voice), `vocal-nonvocalLabel/`."""

from pathlib import Path

from singdet import audio
from singdet.errors import LabelError
from singdet.lab.datasets import Listing, frame_values, index, karaoke_tracks
from singdet.timeline import Segments

CREDIT = "MIR-1K (Hsu and Jang 2010); for research"
SYNTHETIC = False
HOP_S = 0.02


def read(root: Path) -> Listing:
    annotations, clips = (
        index(root / "vocal-nonvocalLabel", {".vocal"}),
        index(root / "Wavfile", audio.SUFFIXES),
    )
    tracks = []
    for name, path in clips.items():
        tracks += karaoke_tracks(
            path, annotations.get(name), _vocals, artist=name.partition("_")[0], song=name.rpartition("_")[0]
        )
    return Listing(tracks, sorted(set(annotations) - set(clips)))


def _vocals(path: Path, duration_s: float) -> Segments:
    flags = frame_values(path, HOP_S, duration_s)
    if other := set(flags) - {0, 1}:
        raise LabelError(f"{path}: holds {other.pop():g}, but each line should be 0 or 1")
    # A flag describes two hops, and is centred between them.
    return Segments.where(flags == 1, hop_s=HOP_S, start_s=HOP_S / 2, duration_s=duration_s)
