"""The samples themselves, as a plane of one bin."""

from dataclasses import dataclass

from singdet.features import FeatureSet
from singdet.timeline import Array


@dataclass(frozen=True)
class Pcm(FeatureSet):
    def __call__(self, samples: Array) -> Array:
        return samples[..., None]
