"""Finding the vocals in one recording."""

import io
import os
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from numbers import Real
from pathlib import Path
from typing import IO, Any

import numpy as np

from singdet import audio, features, plugins, runtime
from singdet.detection import registry
from singdet.detection.bundle import NETWORK, Bundle, identity_of, plugin_code
from singdet.detection.sliding import slide
from singdet.detection.smoothing import Decision
from singdet.errors import AudioError, SettingsError
from singdet.timeline import SAMPLE_RATE, Array, Segments, Series

PHRASE_S, VERDICT_S, VERDICT_SHARE = 1.5, 5.0, 0.4


@dataclass(frozen=True, eq=False)
class Detection:
    segments: Segments  # pairs of start and end, in seconds
    probabilities: Series  # `.values` at `.times_s`, before smoothing
    lost_s: float = 0.0  # of audio that was never recorded, is unreadable, or is missing from the end
    track: int = 1  # the audio track that was heard, counted from 1
    tracks: int = 1  # how many the file has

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
            "lost_s": self.lost_s,
            "track": self.track,
            "tracks": self.tracks,
        }


class Detector:
    """A loaded model. `threshold` and `min_duration_s` replace the bundle's own.

    `model` is `fast`, `accurate`, a bundle's folder or `models:/NAME@ALIAS`. `weights` is a folder with a
    pretrained encoder's weights, which are otherwise downloaded once. A detector can be pickled, and needs
    its bundle's folder no longer.
    """

    def __init__(
        self,
        model: str | Path = "fast",
        *,
        threshold: float | None = None,
        min_duration_s: float | None = None,
        weights: str | Path | None = None,
    ) -> None:
        with registry.fetched(model) as place:
            self.bundle = Bundle.load(place)
            self.identity = self.bundle.identity
            self._network = (self.bundle.folder / NETWORK).read_bytes()
        self._plugins = plugins.folder() if plugin_code(self.bundle.features) else None
        changes = {"threshold": threshold, "min_duration_s": min_duration_s}
        self.decision: Decision = replace(
            self.bundle.decision, **{k: v for k, v in changes.items() if v is not None}
        )
        self._weights = Path(weights).absolute() if weights else None
        self._fetch_weights()

    def __call__(
        self,
        source: Any,
        sample_rate: float | None = None,
        *,
        track: int | None = None,
        partial: bool = False,
    ) -> Detection:
        """Detect in a file, or in an array of samples at `sample_rate`; see `detect`."""
        if sample_rate is not None and not isinstance(sample_rate, Real):
            raise SettingsError(
                f"sample_rate must be a number, not {sample_rate!r}; a model is chosen in Detector(model)"
            )
        if isinstance(source, str | os.PathLike):
            with audio.opened(Path(source)) as file:
                return self._of_file(file, source, track, partial)
        if isinstance(source, io.TextIOBase):
            raise SettingsError('audio cannot be read as text; open the file with "rb"')
        if hasattr(source, "read"):
            if getattr(source, "closed", False):
                raise SettingsError("the file has been closed; pass an open one, or its path")
            name = getattr(source, "name", None) or "the file"
            with audio.named(name):
                return self._of_file(source, name, track, partial)
        if isinstance(source, bytes | bytearray):
            raise SettingsError("pass a file's bytes as io.BytesIO(...), and samples as an array")
        if sample_rate is None:
            raise SettingsError("an array of samples needs its sample_rate")
        if track not in (None, 1):
            raise SettingsError(f"an array of samples has no audio track {track!r}")
        return self.of_blocks(audio.convert(source, sample_rate))

    def __getstate__(self) -> dict[str, Any]:
        """Without onnxruntime's sessions, which cannot be pickled.

        Feature sets go by their descriptions: one may hold a session too, or be a plug-in that the other
        process has yet to import.
        """
        described = {name: extract.describe() for name, extract in self.bundle.features.items()}
        state = vars(self) | {"bundle": replace(self.bundle, features={}), "features": described}
        state.pop("_session", None)
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        with plugins.using(state["_plugins"]):
            restored = {name: features.restore(about) for name, about in state.pop("features").items()}
        vars(self).update(state, bundle=replace(state["bundle"], features=restored))
        self._fetch_weights()

    def of_blocks(self, blocks: Iterable[Array]) -> Detection:
        counted = Counted(blocks)
        return self.decide(list(self.probabilities(counted)), counted)

    def probabilities(self, blocks: Iterable[Array], *, step_s: float | None = None) -> Iterator[Array]:
        return slide(blocks, self.predict, self.bundle.window, step_s=step_s)

    def decide(self, parts: list[Array], heard: "Counted") -> Detection:
        if not parts:
            raise AudioError("is too short to hold any sound")
        series = Series(np.concatenate(parts), self.bundle.window.hop_s)
        segments = self.decision.segments(series, heard.duration_s)
        if isinstance(file := heard.blocks, audio.Decoding):
            return Detection(segments, series, file.lost_s, file.track, file.tracks)
        return Detection(segments, series)

    def predict(self, samples: Array) -> Array:
        with np.errstate(all="ignore"):
            planes = {name: extract(samples) for name, extract in self.bundle.features.items()}
        if not all(np.isfinite(plane).all() for plane in planes.values()):
            raise AudioError("holds samples far beyond full scale")
        return np.asarray(self._session.run(None, planes)[0])

    def _of_file(self, file: IO[bytes], name: object, track: int | None, partial: bool) -> Detection:
        detection = self.of_blocks(audio.decode(file, track=track, partial=partial))
        if detection.lost_s:
            warnings.warn(audio.loss_notice(name, detection.lost_s), stacklevel=3)
        return detection

    def _fetch_weights(self) -> None:
        for extract in self.bundle.features.values():
            extract.fetch(self._weights)

    @cached_property
    def _session(self) -> Any:
        return runtime.session(self._network)


class Counted:
    """Blocks of samples, and the duration of those that have passed."""

    def __init__(self, blocks: Iterable[Array]) -> None:
        self.blocks, self._samples = blocks, 0

    def __iter__(self) -> Iterator[Array]:
        for block in self.blocks:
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
    rate_or_model: float | str | Path | None = None,
    *,
    sample_rate: float | None = None,
    model: str | Path | None = None,
    threshold: float | None = None,
    min_duration_s: float | None = None,
    weights: str | Path | None = None,
    track: int | None = None,
    partial: bool = False,
) -> Detection:
    """Find the vocals in a file, given as a path or a binary file object, or in an array of samples.

    The second argument is `sample_rate` if it is a number, and otherwise `model`: `fast` (the default),
    `accurate`, a bundle's folder or `models:/NAME@ALIAS`. An array is mono or has its channels on its
    shorter axis. `track` picks one of a file's audio tracks, counted from 1. Raises `SingdetError` for a
    file that is missing or is not audio; and for one that is damaged or cut short, unless `partial`.
    """
    if isinstance(rate_or_model, str | os.PathLike):
        if model is not None:
            raise SettingsError(f"two models are named, {str(rate_or_model)!r} and {str(model)!r}")
        model = rate_or_model
    elif rate_or_model is not None:
        if sample_rate is not None:
            raise SettingsError(f"two sample rates are given, {rate_or_model} and {sample_rate}")
        sample_rate = rate_or_model
    model = "fast" if model is None else model
    options: dict[str, Any] = {"threshold": threshold, "min_duration_s": min_duration_s, "weights": weights}
    # An alias can move to another version at any time, so its model is not kept for the next call.
    is_registered = registry.is_address(model)
    detector = Detector(model, **options) if is_registered else _shared(model, identity_of(model), **options)
    return detector(source, sample_rate, track=track, partial=partial)
