"""The planes that a method takes: from the feature store, from the cache, or from samples."""

import hashlib
from typing import Any

import numpy as np

from singdet.files import replacing
from singdet.lab import layout, provenance
from singdet.lab.corpus import Corpus
from singdet.lab.recipe import Recipe
from singdet.lab.store import Store
from singdet.timeline import Array

Planes = dict[str, Array]


class Inputs:
    def __init__(self, recipe: Recipe) -> None:
        self._sets = recipe.feature_sets()
        self._stores = {
            n: Store(layout.FEATURES / n) for n, extract in self._sets.items() if not extract.songwise
        }
        self._caches = {
            name: layout.planes() / provenance.features_hash(extract)
            for name, extract in self._sets.items()
            if recipe.songwise
        }

    def of_samples(self, samples: Array, *, keep: bool = False) -> Planes:
        """With `keep`, songwise planes are cached under a hash of the samples."""
        return {
            name: self._cached(name, samples) if keep and self._caches else extract(samples)
            for name, extract in self._sets.items()
        }

    def of_clips(self, corpus: Corpus, rows: Array) -> Planes:
        if corpus.folder.name == layout.MAIN and len(self._stores) == len(self._sets):
            return {name: store[rows] for name, store in self._stores.items()}
        return self.of_samples(corpus.clip_samples(rows), keep=True)

    def _cached(self, name: str, samples: Array) -> Any:
        content = hashlib.sha256(np.ascontiguousarray(samples, np.float32).data).hexdigest()[:32]
        path = self._caches[name] / f"{content}-{len(samples)}.npy"
        if not path.exists():
            with replacing(path) as temporary:
                np.save(temporary, self._sets[name](samples))
        return np.load(path)
