"""The sides of a comparison. Revisions that differ only in their fold are one side, and are pooled."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from singdet.lab.comparing.revisions import Revision

FOLD, FOLDS = "data.fold", "data.folds"
TRIAL = ["task", "run", "trial"]


@dataclass(frozen=True, eq=False)
class Side:
    name: str
    revisions: list[Revision]

    @property
    def settings(self) -> dict[str, Any]:
        folds = sorted(revision.settings[FOLD] for revision in self.revisions)
        pooled = {FOLD: ", ".join(map(str, folds))} if len(folds) > 1 else {}
        return self.revisions[0].settings | pooled

    @cached_property
    def results(self) -> pd.DataFrame:
        return pd.concat(revision.results for revision in self.revisions)

    @cached_property
    def trials(self) -> pd.DataFrame:
        """`valid` and `test` accuracy of each trial that converged in every fold.

        Test is pooled over all folds' songs. Valid is the mean of the folds, whose counts are not stored.
        """
        folds = self.results[self.results["status"] == "ok"].groupby(TRIAL, sort=False)["valid_accuracy"]
        valid = folds.mean()[folds.size() == len(self.revisions)]
        totals = self._all_songs.groupby(TRIAL)[["n", "right"]].sum()
        return valid.to_frame("valid").join((totals["right"] / totals["n"]).rename("test")).reset_index()

    def songs(self, task: str, run: str) -> pd.DataFrame:
        """By test song or artist: `n`, and `right` as the mean of these trials."""
        own = self.trials[(self.trials["task"] == task) & (self.trials["run"] == run)]
        return self._all_songs.merge(own[TRIAL]).groupby("group")[["n", "right"]].mean()

    @cached_property
    def _all_songs(self) -> pd.DataFrame:
        return pd.concat(revision.songs for revision in self.revisions)


def sides(given: dict[str, list[Revision]]) -> list[Side]:
    """`given` holds what each name stands for. A named cross-validation is whole, and nothing joins it."""
    found: list[Side] = []
    for name, revisions in given.items():
        lone = len(revisions) == 1
        at = next((n for n, side in enumerate(found) if lone and _is_further_fold(revisions[0], side)), None)
        if at is None:
            found.append(Side(name, revisions))
        else:
            first = found[at].revisions[0].name
            found[at] = Side(f"{first} +{len(found[at].revisions)}", [*found[at].revisions, *revisions])
    return found


def _is_further_fold(revision: Revision, side: Side) -> bool:
    """Its test songs must be new too; with other places in `splits`, a song could be counted twice."""
    return all(
        revision.settings[FOLD] != other.settings[FOLD]
        and revision.settings | {FOLD: 0} == other.settings | {FOLD: 0}
        and set(revision.songs["group"]).isdisjoint(other.songs["group"])
        for other in side.revisions
    )
