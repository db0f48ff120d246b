"""Dividing songs by group, so that no song or singer falls on both sides."""

import hashlib
from collections.abc import Iterable


def draw_groups(groups: Iterable[str], share: float, *, seed: int) -> set[str]:
    """About `share` of the groups: at least one if `share` is positive, and all only if it is 1."""
    ordered = sorted(set(groups), key=lambda g: hashlib.sha256(f"{seed} {g}".encode()).digest())
    if share in (0, 1):
        return set(ordered) if share else set()
    return set(ordered[: min(max(round(share * len(ordered)), 1), len(ordered) - 1)])


def assign_splits(groups: Iterable[str], *, valid: float, test: float, seed: int) -> dict[str, str]:
    """A split for each group of a corpus that has no official one."""
    everyone = set(groups)
    tested = draw_groups(everyone, test, seed=seed)
    rest = everyone - tested
    validated = draw_groups(rest, min(1, valid / (1 - test)), seed=seed) if rest else set()
    return dict.fromkeys(rest, "train") | dict.fromkeys(validated, "valid") | dict.fromkeys(tested, "test")
