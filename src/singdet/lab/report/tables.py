"""The report's tables, as frames of text."""

from typing import Any

import pandas as pd

from singdet.lab.corpora.corpus import Corpus
from singdet.lab.datasets import SPLITS
from singdet.lab.evaluation import comparison
from singdet.lab.report import published
from singdet.lab.training.records import Trial

NONE = "\N{EN DASH}"


def number(value: Any, digits: int = 1) -> str:
    return NONE if pd.isna(value) else f"{value:,.{digits}f}"


def percent(fraction: Any) -> str:
    return number(100 * fraction)


def mean_and_spread(row: Any) -> str:
    return percent(row.accuracy) + ("" if pd.isna(row.accuracy_std) else f" ± {percent(row.accuracy_std)}")


def interval(low: Any, high: Any) -> str:
    return NONE if pd.isna(low) else f"{percent(low)} to {percent(high)}"


def trial_count(row: Any) -> str:
    return f"{row.trials}" + (f" ({row.diverged} more diverged)" if row.diverged else "")


def corpora(found: list[Corpus]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Corpus": corpus.name + " (synthetic)" * corpus.synthetic,
            "Split": split,
            "Tracks": len(songs),
            "Minutes": number(sum(song.vocals.duration_s for song in songs) / 60),
            "Clips": f"{len(corpus.clips_of(songs)):,}",
            "Vocal clips": f"{corpus.truth(corpus.clips_of(songs)).sum():,}",
        }
        for corpus in found
        for split in SPLITS
        if (songs := corpus.songs_in(split))
    )


def leaderboard(summary: pd.DataFrame, songs: pd.DataFrame, leader: str) -> pd.DataFrame:
    """For one test corpus and task. Each method is tested against `leader`, with Holm's correction."""
    right, totals = comparison.per_song(songs)
    rivals = [run for run in right if run != leader]
    p_values = pd.Series([comparison.sign_flip_p((right[run] - right[leader]).to_numpy()) for run in rivals])
    adjusted = dict(zip(rivals, comparison.holm(p_values.to_numpy()), strict=True))
    rows = []
    for row in summary.sort_values("accuracy", ascending=False).itertuples():
        low, high = (
            comparison.interval(right[row.run].to_numpy(), totals) if row.run in right else (None, None)
        )
        frames_only = {
            "Boundary error (s)": number(row.boundary_error_s, 2),
            "Calibration error": percent(row.calibration_error),
        }
        rows.append(
            {
                "Method": row.run,
                "Accuracy": mean_and_spread(row),
                "95% interval": interval(low, high),
                f"p against {leader}": number(adjusted.get(row.run), 3),
                "F1": percent(row.f1),
                "AUC": percent(row.auc),
                **(frames_only if row.task == "frame" else {}),
                "Valid": percent(row.valid_accuracy),
                "Trials": trial_count(row),
            }
        )
    return pd.DataFrame(rows)


def accuracies(clips: pd.DataFrame, figures: dict[str, float]) -> pd.DataFrame:
    """The paper's Tables 2 and 6."""
    return pd.DataFrame(
        {
            "Method": row.run,
            "Accuracy": mean_and_spread(row),
            **(
                {"Best test epoch (the paper's way)": percent(row.best_test_accuracy)}
                if clips["best_test_accuracy"].notna().any()
                else {}
            ),
            **({"Published": number(figures.get(str(row.run)))} if figures else {}),
            "Trials": trial_count(row),
        }
        for row in clips.itertuples()
    )


def survey(frames: pd.DataFrame, *, with_published: bool) -> pd.DataFrame:
    """The survey's Table 2: the runs that are named for an author and a year, by year."""
    years = frames["run"].str.extract(r"^[a-z]+(\d{4})(?:_|$)")[0]
    rows = []
    for row in frames.assign(year=years).dropna(subset="year").sort_values(["year", "run"]).itertuples():
        accuracy, f1 = published.SURVEY.get(str(row.run), (None, None))
        cells = {
            "Method": row.run,
            "Accuracy": mean_and_spread(row),
            "95% interval": interval(row.accuracy_low, row.accuracy_high),
            "Published": number(accuracy),
            "Precision": percent(row.precision),
            "Recall": percent(row.recall),
            "F1": percent(row.f1),
            "Published F1": number(f1),
            "Training (s)": number(row.train_seconds, 0),
            "Times real time": number(row.speed, 0),
        }
        rows.append({k: v for k, v in cells.items() if with_published or "Published" not in k})
    return pd.DataFrame(rows)


def errors(clips: pd.DataFrame, class_sizes: tuple[int, int], *, with_published: bool) -> pd.DataFrame:
    """The paper's Table 4. `class_sizes` counts the vocal and the non-vocal test clips."""

    def cells(counts: Any, sizes: tuple[int, int], suffix: str = "") -> dict[str, str]:
        return {
            kind + suffix: NONE if pd.isna(count) or not size else f"{number(count)} ({count / size:.1%})"
            for kind, count, size in zip(("Vocal missed", "False vocal"), counts, sizes, strict=True)
        }

    rows = []
    for row in clips.itertuples():
        theirs = cells(
            published.FMA_ERRORS.get(str(row.run), (None, None)),
            published.FMA_TEST_CLIPS,
            ", published for FMA",
        )
        rows.append(
            {"Method": row.run}
            | cells((row.vocal_missed, row.false_vocal), class_sizes)
            | (theirs if with_published else {})
        )
    return pd.DataFrame(rows)


def matrix(summary: pd.DataFrame) -> pd.DataFrame:
    """The paper's Table 5, for one task: a row for each method and training corpus."""
    cells: dict[tuple[Any, Any], dict[Any, str]] = {}
    for row in summary.itertuples():
        theirs = published.CROSS.get((str(row.train_data), str(row.test_data)), {}).get(str(row.method))
        note = f" (published: {theirs})" if theirs and row.task == "clip" else ""
        cells.setdefault((row.method, row.train_data), {})[row.test_data] = percent(row.accuracy) + note
    order = list(summary["method"].unique())
    keys = sorted(cells, key=lambda key: order.index(key[0]))
    return pd.DataFrame(
        {"Method": method, "Trained on": data} | cells[method, data] for method, data in keys
    ).fillna(NONE)


def search(trials: list[Trial], best: Trial | None, epochs: int) -> pd.DataFrame:
    states = pd.Series([trial.status for trial in trials]).value_counts()
    saved = sum(epochs - len(trial.history) for trial in trials if trial.status == "pruned")
    first = trials[0].scores["valid_accuracy"] if trials[0].status == "ok" else float("nan")
    facts = {
        "Trials": ", ".join(
            f"{count} {'complete' if state == 'ok' else state}" for state, count in states.items()
        ),
        "Epochs that pruning saved": f"{saved} of {epochs * len(trials)}",
        "Valid accuracy, the paper's settings": percent(first),
    }
    if best:
        settings = [
            f"{k}: {f'{v:.3g}' if isinstance(v, float) else v}" for k, v in best.facts["settings"].items()
        ]
        facts |= {
            f"Valid accuracy, best (trial {best.number})": percent(best.scores["valid_accuracy"]),
            "Gain, in points": percent(best.scores["valid_accuracy"] - first),
            "Best settings": ", ".join(settings) or "the paper's",
        }
    return pd.DataFrame({"Search": facts.keys(), "Result": facts.values()})
