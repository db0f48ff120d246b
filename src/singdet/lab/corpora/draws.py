"""Samples: seeded draws among named groups, which do not depend on their order, and evenly spaced ones."""

import hashlib
import math
from collections.abc import Iterable
from typing import Any


def draw_groups(groups: Iterable[str], share: float, *, seed: int) -> set[str]:
    """About `share` of the groups: at least one if `share` is positive, and all only if it is 1."""
    ordered = shuffled(groups, seed)
    if share in (0, 1):
        return set(ordered) if share else set()
    return set(ordered[: min(max(round(share * len(ordered)), 1), len(ordered) - 1)])


def shuffled(groups: Iterable[str], seed: int) -> list[str]:
    return sorted(set(groups), key=lambda g: hashlib.sha256(f"{seed} {g}".encode(errors="replace")).digest())


def thinned(items: Any, at_most: int) -> Any:
    """Evenly spaced items of a list, or rows of an array."""
    return items[:: max(math.ceil(len(items) / at_most), 1)]
