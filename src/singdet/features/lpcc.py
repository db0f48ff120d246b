"""The cepstrum of the linear prediction model, without its 0th coefficient."""

from dataclasses import dataclass

from singdet.features._prediction import cepstrum
from singdet.features.lpc import Lpc
from singdet.timeline import Array


@dataclass(frozen=True)
class Lpcc(Lpc):
    def __call__(self, samples: Array) -> Array:
        return cepstrum(super().__call__(samples))
