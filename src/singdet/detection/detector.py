"""Finding the vocals in one recording."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from singdet import audio, runtime
from singdet.detection.bundle import NETWORK, Bundle, identity_of
from singdet.detection.sliding import slide
from singdet.detection.smoothing import Decision
from singdet.errors import AudioError, SettingsError
from singdet.timeline import SAMPLE_RATE, Array, Segments, Series

PHRASE_S, VERDICT_S, VERDICT_SHARE = 1.5, 5.0, 0.4


@dataclass(frozen=True, eq=False)
class Detection:
    segments: Segments  # pairs of start and end, in seconds
    probabilities: Series  # `.values` at `.times_s`, before smoothing

    @property
    def duration_s(self) -> float:
        return self.segments.duration_s

    @property
    def vocal_fraction(self) -> float:
        return self.segments.total_s / self.duration_s

    @property
    def first_vocal_s(self) -> float | None:
        return self.segments[0][0] if self.segments else None

    @property
    def last_vocal_s(self) -> float | None:
        return self.segments[-1][1] if self.segments else None

    @property
    def has_vocals(self) -> bool:
        """Whether phrases of 1.5 s or more add up to 5 s. Neither need exceed 40% of a short clip."""
        enough_s = VERDICT_SHARE * self.duration_s
        phrases = [end - start for start, end in self.segments if end - start >= min(PHRASE_S, enough_s)]
        return sum(phrases) >= min(VERDICT_S, enough_s)

    def summary(self) -> dict[str, Any]:
        return {
            "has_vocals": self.has_vocals,
            "vocal_fraction": round(self.vocal_fraction, 4),
            "first_vocal_s": self.first_vocal_s,
            "last_vocal_s": self.last_vocal_s,
            "duration_s": self.duration_s,
        }


class Detector:
    """A loaded model. `threshold` and `min_duration_s` replace the bundle's own.

    `weights` is a folder with a pretrained encoder's weights, which are otherwise downloaded once.
    """

    def __init__(
        self,
        model: str | Path = "fast",
        *,
        threshold: float | None = None,
        min_duration_s: float | None = None,
        weights: str | Path | None = None,
    ) -> None:
        self.bundle = Bundle.load(model)
        changes = {"threshold": threshold, "min_duration_s": min_duration_s}
        self.decision: Decision = replace(
            self.bundle.decision, **{k: v for k, v in changes.items() if v is not None}
        )
        for extract in self.bundle.features.values():
            extract.fetch(Path(weights) if weights else None)

    def __call__(self, source: Any, sample_rate: float | None = None) -> Detection:
        """Detect in a file, or in an array of samples at `sample_rate`."""
        if isinstance(source, str | os.PathLike):
            with audio.opened(Path(source)) as file:
                return self.of_blocks(audio.decode(file))
        if sample_rate is None:
            raise SettingsError("an array of samples needs its sample_rate")
        return self.of_blocks(audio.convert(source, sample_rate))

    def of_blocks(self, blocks: Iterable[Array]) -> Detection:
        counted = Counted(blocks)
        return self.decide(list(self.probabilities(counted)), counted.duration_s)

    def probabilities(self, blocks: Iterable[Array], *, step_s: float | None = None) -> Iterator[Array]:
        return slide(blocks, self.predict, self.bundle.window, step_s=step_s)

    def decide(self, parts: list[Array], duration_s: float) -> Detection:
        if not parts:
            raise AudioError("is too short to hold any sound")
        series = Series(np.concatenate(parts), self.bundle.window.hop_s)
        return Detection(self.decision.segments(series, duration_s), series)

    def predict(self, samples: Array) -> Array:
        with np.errstate(all="ignore"):
            planes = {name: extract(samples) for name, extract in self.bundle.features.items()}
        if not all(np.isfinite(plane).all() for plane in planes.values()):
            raise AudioError("holds samples far beyond full scale")
        return np.asarray(self._session.run(None, planes)[0])

    @cached_property
    def _session(self) -> Any:
        return runtime.session(self.bundle.folder / NETWORK)


class Counted:
    """Blocks of samples, and the duration of those that have passed."""

    def __init__(self, blocks: Iterable[Array]) -> None:
        self._blocks, self._samples = blocks, 0

    def __iter__(self) -> Iterator[Array]:
        for block in self._blocks:
            self._samples += len(block)
            yield block

    @property
    def duration_s(self) -> float:
        return max(round(self._samples / SAMPLE_RATE, 3), 0.001)


@lru_cache(maxsize=4)
def _shared(model: str | Path, _identity: str, **options: Any) -> Detector:
    return Detector(model, **options)


def detect(
    source: Any,
    sample_rate: float | None = None,
    *,
    model: str | Path = "fast",
    threshold: float | None = None,
    min_duration_s: float | None = None,
    weights: str | Path | None = None,
) -> Detection:
    """Find the vocals in a file, or in an array of samples at `sample_rate`.

    An array is mono or has its channels on its shorter axis. `model` is `fast`, `accurate` or a bundle's
    folder. Raises `SingdetError` for audio that is missing, damaged or not audio.
    """
    options = {"threshold": threshold, "min_duration_s": min_duration_s, "weights": weights}
    return _shared(model, identity_of(model), **options)(source, sample_rate)
