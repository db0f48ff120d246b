"""MIR-1K: `Wavfile/<singer>_<song>_<clip>` (left accompaniment, right voice), `vocal-nonvocalLabel/`.

Nearly every 2 s of its mixtures has voice, so each accompaniment is a track too. Split by singer.
"""

from functools import partial
from pathlib import Path

import numpy as np

from singdet import audio
from singdet.lab.datasets import Listing, Recording, Track
from singdet.lab.datasets._files import by_stem, labels_of
from singdet.timeline import SAMPLE_RATE, Segments

CREDIT = "MIR-1K (Hsu and Jang 2010); for research"
SYNTHETIC = False


def read(root: Path) -> Listing:
    labels = by_stem(root / "vocal-nonvocalLabel", {".vocal"})
    clips = by_stem(root / "Wavfile", audio.SUFFIXES)
    tracks = []
    for name, path in clips.items():
        singer = name.partition("_")[0].lower()
        tracks += [
            Track(name, singer, partial(_mixture, path, labels)),
            Track(f"{name} accompaniment", singer, partial(_accompaniment, path)),
        ]
    return Listing(tracks, missing=sorted(set(labels) - set(clips)))


def _mixture(path: Path, labels: dict[str, Path]) -> Recording:
    accompaniment, voice = audio.load(path, channel=0), audio.load(path, channel=1)
    flags = labels_of(path, labels).read_text(encoding="utf-8-sig").split()
    active = np.array(flags) == "1"
    # Flag i is of a 40 ms window that starts at i * 20 ms.
    vocals = Segments.where(active, hop_s=0.02, start_s=0.01, duration_s=len(voice) / SAMPLE_RATE)
    return Recording(accompaniment + voice, vocals, voice)


def _accompaniment(path: Path) -> Recording:
    samples = audio.load(path, channel=0)
    return Recording(samples, Segments((), len(samples) / SAMPLE_RATE))
