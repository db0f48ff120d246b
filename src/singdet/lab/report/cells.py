"""Numbers as the report writes them. A cell keeps its numbers too, to sort by and for the CSV file."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd

NONE = "\N{EN DASH}"
MINUS = "\N{MINUS SIGN}"


@dataclass(frozen=True)
class Cell:
    text: str
    numbers: dict[str, float] = field(default_factory=dict)  # by what each adds to its column's name

    def __str__(self) -> str:
        return self.text

    @property
    def order(self) -> float | None:
        return next(iter(self.numbers.values()), None)


def number(value: Any, digits: int = 1) -> Cell:
    return Cell(NONE) if pd.isna(value) else Cell(f"{value:,.{digits}f}", {"": float(value)})


def percent(fraction: Any) -> Cell:
    return number(None if fraction is None else 100 * fraction)


def share(count: float, total: float) -> Cell:
    return percent(count / total if total else None)


def gain(fraction: Any) -> Cell:
    """In points, with its sign unless it rounds to nothing."""
    if pd.isna(fraction):
        return Cell(NONE)
    size = f"{abs(100 * fraction):.1f}"
    return Cell(size if size == "0.0" else f"{'+' if fraction > 0 else MINUS}{size}", {"": 100 * fraction})


def p_value(p: float | None) -> Cell:
    return Cell("< 0.001", {"": p}) if p is not None and p < 0.001 else number(p, 3)


def mean_and_spread(row: Any) -> Cell:
    mean = percent(row.accuracy)
    if pd.isna(row.accuracy_std):
        return mean
    return Cell(f"{mean} ± {percent(row.accuracy_std)}", mean.numbers | {"SD": 100 * row.accuracy_std})


def interval(low: Any, high: Any) -> Cell:
    if pd.isna(low):
        return Cell(NONE)
    return Cell(f"{percent(low)} to {percent(high)}", {"low": 100 * low, "high": 100 * high})


def errors(count: Any, total: float) -> Cell:
    """A mean count over trials, and its share of the class."""
    if pd.isna(count) or not total:
        return Cell(NONE)
    text = f"{number(count, 0 if count >= 1000 or count == round(count) else 1)} ({share(count, total)}%)"
    return Cell(text, {"%": 100 * count / total, "count": count})


def trial_count(row: Any) -> Cell:
    if not row.diverged:
        return number(row.trials, 0)
    text = f"{row.trials} ({row.diverged} {'more ' * bool(row.trials)}diverged)"
    return Cell(text, {"": row.trials, "diverged": row.diverged})


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
