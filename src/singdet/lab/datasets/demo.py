"""The built-in demo corpus. Its root holds only `demo.json`; the songs are synthesised from that."""

from functools import partial
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from pydantic import Field, ValidationError

from singdet.errors import SingdetError
from singdet.lab.datasets import SPLITS, Listing, Recording, Track, _synthesis
from singdet.lab.settings import Count, Settings, Whole
from singdet.timeline import SAMPLE_RATE, Segments

CREDIT = "Synthesised by singdet"
SYNTHETIC = True


class Plan(Settings):
    seed: Whole
    songs: dict[Literal["train", "valid", "test"], Count]
    seconds: Annotated[int, Field(ge=8, le=600)]


def read(root: Path) -> Listing:
    path = root / "demo.json"
    if not path.exists():
        raise SingdetError(f"{root} has no demo.json; for real songs set data.name as well as data.root")
    try:
        plan = Plan.model_validate_json(path.read_text(encoding="utf-8-sig"))
    except ValidationError as error:
        problem = error.errors()[0]
        raise SingdetError(f"{path}: {'.'.join(map(str, problem['loc']))} {problem['msg']}") from None
    return Listing(
        [
            Track(
                f"{split} {n}",
                partial(_song, [plan.seed, SPLITS.index(split), n], plan.seconds),
                split,
            )
            for split, count in plan.songs.items()
            for n in range(count)
        ]
    )


def _song(seed: list[int], seconds: int) -> Recording:
    """Passages of singing alternate with passages of a lead instrument, over one band."""
    rng = np.random.default_rng(seed)
    key_hz, singer = 110 * 2 ** rng.random(), _synthesis.Singer.draw(rng)
    accompaniment = _synthesis.band(seconds * SAMPLE_RATE, key_hz, rng)
    voice = np.zeros_like(accompaniment)
    spans, start_s, singing = [], 0.0, bool(rng.integers(2))
    while start_s < seconds - 1:
        end_s = min(round(start_s + rng.uniform(3, 8), 2), seconds)
        passage = slice(round(start_s * SAMPLE_RATE), round(end_s * SAMPLE_RATE))
        length = passage.stop - passage.start
        if singing:
            voice[passage] = singer.sing(length, key_hz, rng) * rng.uniform(1.2, 2.2)
            spans.append((start_s, end_s))
        elif rng.random() < 0.6:
            accompaniment[passage] += _synthesis.lead(length, key_hz, rng) * rng.uniform(0.7, 1.4)
        start_s, singing = end_s, not singing
    mixture = accompaniment + voice
    gain = rng.uniform(0.5, 0.9) / np.abs(mixture).max()
    return Recording(mixture * gain, Segments.of(spans, seconds), voice * gain)
