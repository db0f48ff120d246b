"""The built-in demo corpus. Its root holds only `demo.json`; the songs are synthesised from that."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from pydantic import Field, ValidationError

from singdet.errors import SingdetError
from singdet.lab.datasets import SPLITS, Listing, Recording, Track, _synthesis
from singdet.lab.settings import Count, Settings, Whole
from singdet.timeline import SAMPLE_RATE, Array, Segments

CREDIT = "Synthesised by singdet"
SYNTHETIC = True


@dataclass(frozen=True)
class Genre:
    """Levels are amplitudes beside the band's 1, and each passage draws its own from the range."""

    voice_levels: tuple[float, float]
    decoy: Callable[[int, float, np.random.Generator], Array]  # plays in some passages without voice
    decoy_share: float
    cymbal_level: float = 0


PLAIN = Genre((1.2, 2.2), _synthesis.lead, 0.6)  # of every song, if demo.json names no genres
GENRES = {
    "ballad": Genre((0.35, 1.3), _synthesis.lead, 0.8, cymbal_level=0.08),
    "jazz": Genre((0.6, 1.5), _synthesis.reed, 0.8),
    "rock": Genre((0.6, 1.5), _synthesis.wah, 0.8, cymbal_level=0.2),
}


class Plan(Settings):
    seed: Whole
    songs: dict[Literal["train", "valid", "test"], Count]
    seconds: Annotated[int, Field(ge=8, le=600)]
    genres: list[Literal["ballad", "jazz", "rock"]] = []  # each split's songs take these in turn


def read(root: Path) -> Listing:
    path = root / "demo.json"
    if not path.exists():
        raise SingdetError(f"{root} has no demo.json; for real songs set data.name as well as data.root")
    try:
        plan = Plan.model_validate_json(path.read_text(encoding="utf-8-sig"))
    except ValidationError as error:
        problem = error.errors()[0]
        raise SingdetError(f"{path}: {'.'.join(map(str, problem['loc']))} {problem['msg']}") from None
    return Listing([_track(plan, split, n) for split, count in plan.songs.items() for n in range(count)])


def _track(plan: Plan, split: str, number: int) -> Track:
    name = plan.genres[number % len(plan.genres)] if plan.genres else None
    seed = [plan.seed, SPLITS.index(split), number]
    load = partial(_song, seed, plan.seconds, GENRES[name] if name else PLAIN)
    return Track(f"{split} {number}", load, split, columns={"genre": name} if name else {})


def _song(seed: list[int], seconds: int, genre: Genre = PLAIN) -> Recording:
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
            voice[passage] = singer.sing(length, key_hz, rng) * rng.uniform(*genre.voice_levels)
            spans.append((start_s, end_s))
        elif rng.random() < genre.decoy_share:
            accompaniment[passage] += genre.decoy(length, key_hz, rng) * rng.uniform(0.7, 1.4)
        start_s, singing = end_s, not singing
    if genre.cymbal_level:
        accompaniment += genre.cymbal_level * _synthesis.cymbals(len(accompaniment), rng)
    mixture = accompaniment + voice
    gain = rng.uniform(0.5, 0.9) / np.abs(mixture).max()
    return Recording(mixture * gain, Segments.of(spans, seconds), voice * gain)
