"""How the methods stand on one task: the leader on valid, and what the test songs can tell from it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from singdet.lab.evaluation import comparison
from singdet.lab.report.cells import counted

LEVEL = 0.05
FEWEST_FOR_INTERVAL = 5  # a bootstrap of fewer songs has too few outcomes to cover 95%


@dataclass(frozen=True)
class Standing:
    task: str
    summary: pd.DataFrame  # a row for each run, of `results.summarise`
    songs: pd.DataFrame  # its rows of `results.SONGS`
    baselines: frozenset[str]
    unit: str = "song"  # or artist

    @cached_property
    def ranked(self) -> pd.DataFrame:
        """By valid, with the runs' names as the index. Ties stay in the order of params.yaml."""
        # A tie must not be broken by the last digit that results.csv stores.
        ranked = self.summary.sort_values(
            "valid_accuracy", ascending=False, kind="stable", key=lambda column: column.round(5)
        )
        return ranked.set_index(ranked["run"].rename(None))

    @cached_property
    def scored(self) -> list[str]:
        return list(self.ranked.index[self.ranked["trials"] > 0])

    @cached_property
    def methods(self) -> list[str]:
        """Those with a score that are not baselines."""
        return [name for name in self.scored if name not in self.baselines]

    @cached_property
    def leaders(self) -> list[str]:
        """All that tie for the best score on valid; none if the methods trained on valid."""
        on_valid = self.ranked["valid_accuracy"][self.methods or self.scored].round(5)
        return list(on_valid.index[on_valid == on_valid.max()])

    @property
    def leader(self) -> str | None:
        return next(iter(self.leaders), None)

    @property
    def units(self) -> int:
        return int(self.songs["group"].nunique())

    @property
    def sample(self) -> str:
        return counted(self.units, f"test {self.unit}")

    def accuracy(self, name: str) -> float:
        return float(self.ranked["accuracy"].get(name, np.nan))

    @cached_property
    def intervals(self) -> dict[str, tuple[float, float]]:
        """Empty if there are too few songs."""
        if self.units < FEWEST_FOR_INTERVAL:
            return {}
        right, totals = comparison.per_song(self.songs)
        return {name: comparison.interval(right[name].to_numpy(), totals) for name in self.scored}

    @property
    def can_test(self) -> bool:
        """Whether a method that won on every song would pass the test, after Holm's correction."""
        return comparison.smallest_p(self.units) * (len(self.scored) - 1) < LEVEL

    @cached_property
    def p_values(self) -> dict[str, float]:
        """Of each other run against the leader, with Holm's correction. Empty if there is no test."""
        if not self.leader or not self.can_test:
            return {}
        right, _ = comparison.per_song(self.songs)
        rivals = [name for name in self.scored if name != self.leader]
        found = [comparison.sign_flip_p((right[name] - right[self.leader]).to_numpy()) for name in rivals]
        return dict(zip(rivals, comparison.holm(np.array(found)).tolist(), strict=True))

    def best_of(self, names: list[str]) -> str | None:
        """On valid. Test decides only where valid cannot, and that can only understate a gain over it."""
        rows = self.ranked.loc[[name for name in self.scored if name in names]]
        on_valid = rows["valid_accuracy"].round(5).fillna(0)
        return None if rows.empty else str(rows["accuracy"][on_valid == on_valid.max()].idxmax())
