"""Is one method really better than another? The unit is the song, whose clips rise and fall together.

Where a corpus is split by artist, the unit is the artist.
"""

from itertools import combinations, product

import numpy as np
import pandas as pd

from singdet.timeline import Array

DRAWS = 10_000


def interval(amounts: Array, totals: Array) -> tuple[float, float]:
    """The 95% percentile bootstrap interval of `sum(amounts) / sum(totals)`; NaN for a single song."""
    amounts, totals = amounts[totals > 0], totals[totals > 0]
    if len(totals) < 2:
        return np.nan, np.nan
    rng = np.random.default_rng(0)
    drawn = (rng.integers(len(totals), size=(DRAWS // 10, len(totals))) for _ in range(10))
    low, high = np.percentile([amounts[d].sum(axis=1) / totals[d].sum(axis=1) for d in drawn], [2.5, 97.5])
    return float(low), float(high)


def sign_flip_p(differences: Array) -> float:
    """The two-sided paired permutation test: exact up to 12 songs, and sampled above."""
    differences = differences[differences != 0]
    observed = abs(differences.sum()) * (1 - 1e-9)
    if len(differences) <= 12:
        return float(
            np.mean(abs(np.array(list(product((-1, 1), repeat=len(differences)))) @ differences) >= observed)
        )
    signs = np.random.default_rng(0).integers(2, size=(DRAWS, len(differences)), dtype=np.int8) * 2 - 1
    return float((np.sum(abs(signs @ differences) >= observed) + 1) / (DRAWS + 1))


def smallest_p(units: int) -> float:
    """The least that `sign_flip_p` can give for this many songs, which is when one method wins them all."""
    return max(2.0 ** (1 - units), 1 / (DRAWS + 1))


def holm(p_values: Array) -> Array:
    """Adjusted so that the chance of any false finding among them stays within the level."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.minimum(np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1)), 1)
    return adjusted


def per_song(songs: pd.DataFrame) -> tuple[pd.DataFrame, Array]:
    """For one test corpus and task: right answers by unit and run, averaged over trials, and the totals."""
    by_trial = songs.groupby(["group", "run", "trial"])[["right", "n"]].sum()
    by_group = by_trial.groupby(["group", "run"]).mean()
    return by_group["right"].unstack(), by_group["n"].groupby("group").first().to_numpy()


def all_pairs(songs: pd.DataFrame) -> pd.DataFrame:
    """`difference` is the accuracy of `a` less that of `b`. `p` is not adjusted."""
    rows = []
    for (test_data, task), table in songs.groupby(["test_data", "task"]):
        right, totals = per_song(table)
        for a, b in combinations(right.columns, 2):
            gains = (right[a] - right[b]).to_numpy()
            rows.append(
                (
                    test_data,
                    task,
                    a,
                    b,
                    gains.sum() / totals.sum(),
                    *interval(gains, totals),
                    sign_flip_p(gains),
                )
            )
    return pd.DataFrame(rows, columns=["test_data", "task", "a", "b", "difference", "low", "high", "p"])
