"""A folder for each song, as in MUSDB18-HQ: `vocals`, with `mixture` or the stems that add up to it.

Labels come from the vocal stem. A frame is vocal if that is within 35 dB of its loud passages and
above -60 dBFS; gaps no longer than a breath are closed. A folder named `Artist - Title` gives the artist.
"""

import math
from functools import partial
from pathlib import Path

import numpy as np

from singdet import audio
from singdet.errors import SingdetError
from singdet.lab.datasets import Listing, Recording, Track, index, place, split_of
from singdet.timeline import SAMPLE_RATE, Segments, excerpt

CREDIT = "Folders of stems, labelled by the energy of the vocal stem"
SYNTHETIC = False
HOP_SAMPLES, RANGE_DB, SILENCE_DB, BREATH_S = 320, 35, -60, 0.3


def read(root: Path) -> Listing:
    songs: dict[str, dict[str, Path]] = {}
    for name, path in index(root, audio.SUFFIXES, place).items():
        folder, _, part = name.rpartition("/")
        songs.setdefault(folder, {})[part.lower()] = path
    tracks = []
    for name, parts in songs.items():
        artist, dash, _ = Path(name).name.partition(" - ")
        tracks.append(Track(name, partial(_load, parts), split_of(name), artist if dash else ""))
    return Listing(tracks)


def _load(parts: dict[str, Path]) -> Recording:
    if "vocals" not in parts or len(parts) < 2:
        raise SingdetError(
            f"{next(iter(parts.values())).parent}: needs `vocals`, and `mixture` or the other stems"
        )
    # An accompaniment already holds the drums, the bass and the rest.
    names = next((n for n in (["mixture"], ["vocals", "accompaniment"]) if set(n) <= set(parts)), list(parts))
    sounds = {name: audio.load(parts[name]) for name in {"vocals", *names}}
    length = max(map(len, sounds.values()))
    if short := [name for name, sound in sounds.items() if len(sound) < length - SAMPLE_RATE]:
        raise SingdetError(
            f"{parts[short[0]]}: is shorter than the song's other files; export all stems whole"
        )
    voice = excerpt(sounds["vocals"], 0, length)
    power = (
        np.square(excerpt(voice, 0, math.ceil(length / HOP_SAMPLES) * HOP_SAMPLES))
        .reshape(-1, HOP_SAMPLES)
        .mean(axis=1)
    )
    decibels = 10 * np.log10(power + 1e-12)
    active = decibels > max(np.percentile(decibels, 99) - RANGE_DB, SILENCE_DB)
    vocals = Segments.where(active, hop_s=HOP_SAMPLES / SAMPLE_RATE, duration_s=length / SAMPLE_RATE)
    return Recording(
        np.sum([excerpt(sounds[name], 0, length) for name in names], axis=0), vocals.bridged(BREATH_S), voice
    )
