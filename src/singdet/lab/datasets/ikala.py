"""iKala: `Wavfile/<song>_<part>` (left accompaniment, right voice) and `PitchLabel/*.pv`.

A frame is vocal if it has a pitch, or lies in a gap no longer than a consonant.
Singers come from `id_mapping.txt`, where there is one.
"""

from pathlib import Path

from singdet import audio, text
from singdet.lab.datasets import Listing, frame_values, index, karaoke_tracks
from singdet.timeline import Segments

CREDIT = "iKala (Chan et al. 2015); for research"
SYNTHETIC = False
HOP_S, CONSONANT_S = 0.032, 0.15


def read(root: Path) -> Listing:
    annotations, clips = index(root / "PitchLabel", {".pv"}), index(root / "Wavfile", audio.SUFFIXES)
    mapping = root / "id_mapping.txt"
    rows = [line.split() for line in text.read(mapping).split("\n")] if mapping.exists() else []
    singers = {row[1]: row[0] for row in rows if len(row) == 2}
    tracks = []
    for name, path in clips.items():
        song = name.partition("_")[0]
        tracks += karaoke_tracks(
            path, annotations.get(name), _vocals, artist=singers.get(song, ""), song=song
        )
    return Listing(tracks, sorted(set(annotations) - set(clips)))


def _vocals(path: Path, duration_s: float) -> Segments:
    pitched = frame_values(path, HOP_S, duration_s) > 0
    return Segments.where(pitched, hop_s=HOP_S, duration_s=duration_s).bridged(CONSONANT_S)
