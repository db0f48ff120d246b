"""The one cache of features. Its files are named by a hash of the feature set, its code and the audio.

So every method, corpus and experiment shares it, nothing in it can be stale, and it may be deleted.
"""

import hashlib
from functools import lru_cache
from pathlib import Path

import numpy as np

from singdet import fingerprints
from singdet.detection.sliding import CLIP_SAMPLES
from singdet.features import FeatureSet
from singdet.files import replacing
from singdet.lab import layout
from singdet.lab.corpora.corpus import Corpus, Song, cut_clips
from singdet.timeline import Array

CLIPS_AT_ONCE = 16  # small enough to stay in the processor's cache


def features_key(extract: FeatureSet) -> str:
    """Of a feature set's settings, its code, and any files that it reads."""
    files = [fingerprints.file_digest(path) for path in extract.files()]
    return fingerprints.digest(extract.describe(), fingerprints.fingerprint(extract.modules()), files)


class FeatureCache:
    def __init__(self, extract: FeatureSet) -> None:
        self._extract, self._folder = extract, layout.feature_cache() / features_key(extract)
        self._paths: dict[Song, Path] = {}

    def planes(self, samples: Array) -> Array:
        """The planes of any excerpts."""
        content = hashlib.sha256(np.ascontiguousarray(samples, np.float32).data).hexdigest()[:32]
        path = self._folder / f"{content}-{len(samples)}.npy"
        if not path.exists():
            with replacing(path) as temporary:
                np.save(temporary, self._extract(samples))
        return np.asarray(np.load(path))

    def clip_planes(self, corpus: Corpus, rows: Array) -> Array:
        """The planes of some of a corpus's clips. Each song's are one memory-mapped file."""
        songs = corpus.clips["song"].to_numpy()
        places = rows - np.searchsorted(songs, songs[rows])
        files = (_mapped(self.store_clips(corpus.songs[number])) for number in songs[rows])
        return np.stack([file[place] for file, place in zip(files, places, strict=True)])

    def lacks_clips(self, song: Song) -> bool:
        return bool(cut_clips(song.vocals)) and not self._clips_path(song).exists()

    def store_clips(self, song: Song) -> Path:
        if song not in self._paths:
            if self.lacks_clips(song):
                self._write_clips(song)
            self._paths[song] = self._clips_path(song)
        return self._paths[song]

    def _clips_path(self, song: Song) -> Path:
        return self._folder / f"{fingerprints.digest(song.audio_hash, cut_clips(song.vocals))}-clips.npy"

    def _write_clips(self, song: Song) -> None:
        clips = [song.samples()[start : start + CLIP_SAMPLES] for start, _ in cut_clips(song.vocals)]
        with replacing(self._clips_path(song)) as path, path.open("wb") as file:
            for first in range(0, len(clips), CLIPS_AT_ONCE):
                planes = self._extract(np.stack(clips[first : first + CLIPS_AT_ONCE]))
                if not first:
                    header = {
                        "descr": "<f4",
                        "fortran_order": False,
                        "shape": (len(clips), *planes.shape[1:]),
                    }
                    np.lib.format.write_array_header_1_0(file, header)
                file.write(np.ascontiguousarray(planes, "<f4").data)


def store_clips(extract: FeatureSet, songs: list[Song]) -> None:
    """A job."""
    cache = FeatureCache(extract)
    for song in songs:
        cache.store_clips(song)


@lru_cache(maxsize=96)  # each holds a file open
def _mapped(path: Path) -> Array:
    return np.asarray(np.load(path, mmap_mode="r"))
