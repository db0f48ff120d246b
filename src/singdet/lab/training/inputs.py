"""The planes that a method takes, from the feature cache or from samples."""

from singdet.lab.corpora.cache import FeatureCache
from singdet.lab.corpora.corpus import Corpus
from singdet.lab.training.recipe import Recipe
from singdet.timeline import Array

Planes = dict[str, Array]


class Inputs:
    def __init__(self, recipe: Recipe) -> None:
        self._sets, self._songwise = recipe.feature_sets(), recipe.songwise
        self._caches = {name: FeatureCache(extract) for name, extract in self._sets.items()}

    def for_samples(self, samples: Array, *, keep: bool = False) -> Planes:
        """With `keep`, a songwise method's planes are cached."""
        if keep and self._songwise:
            return {name: cache.planes(samples) for name, cache in self._caches.items()}
        return {name: extract(samples) for name, extract in self._sets.items()}

    def for_clips(self, corpus: Corpus, rows: Array) -> Planes:
        if self._songwise:  # it needs few of the training clips, and each is costly
            return self.for_samples(corpus.clip_samples(rows), keep=True)
        return {name: cache.clip_planes(corpus, rows) for name, cache in self._caches.items()}
