"""A prepared corpus: decoded tracks, their vocal segments and splits, and the clips cut from them."""

import hashlib
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np
import pandas as pd

from singdet.detection.sliding import CLIP_SAMPLES
from singdet.files import read_document
from singdet.fingerprints import digest
from singdet.timeline import SAMPLE_RATE, Array, Segments

MANIFEST = "corpus.json"


def audio_path(folder: Path, number: int, *, voice: bool = False) -> Path:
    return folder / "audio" / f"{number}{'.voice' if voice else ''}.npy"


def audio_hash(samples: Array) -> str:
    """Empty for digital silence, which is rightly the same in many files."""
    return (
        hashlib.sha256(np.ascontiguousarray(samples, np.float32).data).hexdigest()[:16]
        if samples.any()
        else ""
    )


def cut_clips(vocals: Segments) -> list[tuple[int, bool]]:
    """The start sample and class of each clip: 2 s, every 1 s, wholly within one segment."""
    return [
        (start, vocal)
        for start_s, end_s, vocal in vocals.partition()
        for start in range(
            round(start_s * SAMPLE_RATE), round(end_s * SAMPLE_RATE) - CLIP_SAMPLES + 1, SAMPLE_RATE
        )
    ]


@dataclass(frozen=True, eq=False)
class Song:
    """A prepared track. Its audio is memory-mapped when asked for."""

    folder: Path
    number: int
    name: str
    group: str
    split: str
    vocals: Segments
    has_voice: bool
    labelled: bool = True
    audio_hash: str = ""

    def samples(self, *, voice: bool = False) -> Array:
        return _mapped(self, voice)


@lru_cache(maxsize=96)  # each holds a file open
def _mapped(song: Song, voice: bool) -> Array:
    return np.asarray(np.load(audio_path(song.folder, song.number, voice=voice), mmap_mode="r"))


class Corpus:
    def __init__(self, folder: Path) -> None:
        manifest = read_document(folder / MANIFEST)
        self.folder = folder
        self.name: str = manifest["name"]
        self.credit: str = manifest["credit"]
        self.synthetic: bool = manifest["synthetic"]
        self.labelled: bool = manifest.get("labelled", True)
        self.missing: list[str] = manifest["missing"]
        self.left_out: list[str] = manifest.get("left_out", [])
        self.model_labelled: list[str] = manifest.get("model_labelled", [])
        self.columns: dict[str, dict[str, str]] = manifest.get("columns", {})  # such as genre, by song
        self._tracks = manifest["tracks"]
        self.songs = [
            Song(
                folder,
                number,
                track["name"],
                track["group"],
                track["split"],
                Segments.of(track["vocals"], track["duration_s"]),
                track["has_voice"],
                self.labelled,
                track["audio_hash"],
            )
            for number, track in enumerate(manifest["tracks"])
        ]

    @cached_property
    def clips(self) -> pd.DataFrame:
        """One row a clip, song by song, in the order of every clip prediction."""
        rows = [(s.number, s.split, *clip) for s in self.songs for clip in cut_clips(s.vocals)]
        table = pd.DataFrame(rows, columns=["song", "split", "start", "vocal"])
        return table.astype({"song": int, "start": int, "vocal": bool})

    def hash_of(self, *splits: str) -> str:
        """Of the audio, labels and groups of these splits, and of nothing in the others."""
        return digest([track for track in self._tracks if track["split"] in splits])

    def songs_in(self, *splits: str) -> list[Song]:
        return [song for song in self.songs if song.split in splits]

    def clips_of(self, songs: list[Song]) -> Array:
        """The row numbers of these songs' clips."""
        return np.flatnonzero(self.clips["song"].isin([song.number for song in songs]))

    def truth(self, rows: Array) -> Array:
        return np.asarray(self.clips["vocal"].to_numpy()[rows])

    def clip_samples(self, rows: Array) -> Array:
        songs, starts = (self.clips[column].to_numpy()[rows] for column in ("song", "start"))
        audio = {number: self.songs[number].samples() for number in set(songs)}
        return np.stack([audio[n][s : s + CLIP_SAMPLES] for n, s in zip(songs, starts, strict=True)])
