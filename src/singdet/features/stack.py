"""Other feature sets side by side, summarised on one grid with a row for each `hop_samples`.

A part is a feature set's settings and, optionally, those of `Summary`. With `separator`, the folder of a
trained one, the parts read the separated voice.
"""

from dataclasses import dataclass, fields
from functools import cached_property, partial
from pathlib import Path
from typing import Any, ClassVar, Literal

import numpy as np
from pydantic import ConfigDict, TypeAdapter, with_config

from singdet import features
from singdet.features import FeatureSet, _separation
from singdet.features._spectrum import each_row
from singdet.timeline import SAMPLE_RATE, Array


@with_config(ConfigDict(allow_inf_nan=False))
@dataclass(frozen=True)
class Summary:
    deltas: Literal[0, 1, 2] = 0  # add the first, or the first two, derivatives over time
    statistics: tuple[Literal["mean", "std"], ...] = ("mean",)
    block_s: float = 0.0  # what each row's statistics cover; at least the hop

    def __post_init__(self) -> None:
        if not self.statistics or not 0 <= self.block_s <= 60:
            raise ValueError("statistics must list mean, std or both, and block_s be from 0 to 60")

    def __call__(self, plane: Array, frame_samples: int, hop_samples: int, rows: int) -> Array:
        from scipy.ndimage import correlate1d, uniform_filter1d

        orders = [plane.astype(float)]
        for _ in range(self.deltas):  # the slope of a line through five frames
            orders.append(correlate1d(orders[-1], np.arange(-2, 3) / 10, axis=-2, mode="nearest"))
        values = np.concatenate(orders, axis=-1)
        width = max(round(max(self.block_s * SAMPLE_RATE, hop_samples) / frame_samples), 1)
        # A filter of even width reaches one frame further back than ahead.
        centres = (np.arange(rows) + 0.5) * hop_samples / frame_samples + (0.5 if width % 2 else 1)
        frames = centres.astype(int).clip(max=values.shape[-2] - 1)

        def average(x: Array) -> Array:
            return np.asarray(uniform_filter1d(x, width, axis=-2)[..., frames, :])

        found = {"mean": average(values)}
        if "std" in self.statistics:
            found["std"] = np.sqrt(np.maximum(average(values * values) - found["mean"] ** 2, 0))
        return np.concatenate([found[name] for name in self.statistics], axis=-1)


@dataclass(frozen=True)
class Stack(FeatureSet):
    songwise: ClassVar[bool] = True

    parts: tuple[dict[str, Any], ...] = ({"kind": "mfcc"},)
    hop_samples: int = 1600
    separator: str | None = None

    def __post_init__(self) -> None:
        if not self.parts or not 160 <= self.hop_samples <= SAMPLE_RATE:
            raise ValueError(f"parts must list a feature set, and hop_samples be from 160 to {SAMPLE_RATE}")
        for extract, _ in self._parts:
            if extract.songwise or not hasattr(extract, "hop_samples"):
                raise ValueError(f"{extract.kinds()[0]} cannot be a part of a stack")

    @cached_property
    def _parts(self) -> list[tuple[Any, Summary]]:
        names, parts = {field.name for field in fields(Summary)}, []
        for part in self.parts:
            own = {name: value for name, value in part.items() if name not in {"kind", *names}}
            extract = TypeAdapter(features.find(str(part.get("kind")))).validate_python(own)
            parts.append(
                (extract, TypeAdapter(Summary).validate_python({n: part[n] for n in names & set(part)}))
            )
        return parts

    def __call__(self, samples: Array) -> Array:
        if self.separator:
            samples = each_row(partial(_separation.voice, Path(self.separator)), samples)
        rows = samples.shape[-1] // self.hop_samples
        planes = [
            summary(extract(samples), extract.hop_samples, self.hop_samples, rows)
            for extract, summary in self._parts
        ]
        return np.concatenate(planes, axis=-1, dtype=np.float32)

    def fetch(self, folder: Path | None = None) -> None:
        for extract, _ in self._parts:
            extract.fetch(folder)

    def files(self) -> list[Path]:
        return [Path(self.separator, _separation.NETWORK)] if self.separator else []

    def modules(self) -> list[str]:
        return [*super().modules(), *(module for extract, _ in self._parts for module in extract.modules())]
