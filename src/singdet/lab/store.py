"""The features of every clip of the main corpus, in memory-mapped shards."""

from pathlib import Path
from typing import Any

import numpy as np

from singdet import features
from singdet.files import read_document, replacing
from singdet.lab.corpus import Corpus
from singdet.timeline import Array

MANIFEST = "features.json"
CLIPS_AT_ONCE = 16  # small enough to stay in the processor's cache


def shard_size(n_clips: int) -> int:
    """At most 64 shards, because each holds a file open during training."""
    return max(2048, -(-n_clips // 64))


def write(corpus_folder: str, folder: str, description: dict[str, Any], shards: list[int]) -> None:
    """The job."""
    corpus, extract = Corpus(Path(corpus_folder)), features.restore(description)
    for shard in shards:
        _write_shard(corpus, extract, folder, shard)


def _write_shard(corpus: Corpus, extract: features.FeatureSet, folder: str, shard: int) -> None:
    size = shard_size(len(corpus.clips))
    rows = np.arange(len(corpus.clips))[shard * size :][:size]
    shape = (len(rows), *extract(corpus.clip_samples(rows[:1])).shape[1:])
    with replacing(Path(folder, f"{shard}.npy")) as path, path.open("wb") as file:
        np.lib.format.write_array_header_1_0(file, {"descr": "<f4", "fortran_order": False, "shape": shape})
        for start in range(0, len(rows), CLIPS_AT_ONCE):
            planes = extract(corpus.clip_samples(rows[start : start + CLIPS_AT_ONCE]))
            file.write(np.ascontiguousarray(planes, "<f4").data)


class Store:
    def __init__(self, folder: Path) -> None:
        manifest = read_document(folder / MANIFEST)
        self._size = shard_size(manifest["clips"])
        self._shards = [np.load(folder / f"{n}.npy", mmap_mode="r") for n in range(manifest["shards"])]

    def __getitem__(self, rows: Array) -> Array:
        return np.stack([self._shards[row // self._size][row % self._size] for row in rows])
