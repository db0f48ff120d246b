"""A trial's vocal probabilities, for clips and along songs, keyed by the corpus's folder name."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np

from singdet.files import FORMAT_VERSION, replacing
from singdet.lab.corpora.corpus import Song
from singdet.timeline import Array, Series

FILE = "predictions.npz"


@dataclass
class Predictions:
    clips: dict[str, Array] = field(default_factory=dict)  # one for each clip; NaN if not predicted
    songs: dict[tuple[str, int], Series] = field(default_factory=dict)
    speed: float = np.nan  # times real time on one core

    def along(self, song: Song) -> Series:
        return self.songs[song.folder.name, song.number]

    def covers(self, songs: list[Song]) -> bool:
        return all((song.folder.name, song.number) in self.songs for song in songs)

    def save(self, folder: Path) -> None:
        arrays: dict[str, Any] = {f"clips/{corpus}": values for corpus, values in self.clips.items()}
        arrays |= {f"songs/{corpus}/{n}/{s.hop_s}": s.values for (corpus, n), s in self.songs.items()}
        with replacing(folder / FILE) as path:
            np.savez(path, format_version=FORMAT_VERSION, speed=self.speed, **arrays)

    @classmethod
    def load(cls, folder: Path) -> Self:
        loaded = cls()
        with np.load(folder / FILE) as arrays:
            for key in arrays:
                match key.split("/"):
                    case ["clips", corpus]:
                        loaded.clips[corpus] = arrays[key]
                    case ["songs", corpus, number, hop_s]:
                        loaded.songs[corpus, int(number)] = Series(arrays[key], float(hop_s))
                    case ["speed"]:
                        loaded.speed = float(arrays[key])
        return loaded
