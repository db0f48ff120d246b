"""The report's tables, as frames of text and `Cell`s."""

from typing import Any

import pandas as pd

from singdet.lab.corpora.corpus import Corpus
from singdet.lab.datasets import SPLITS
from singdet.lab.report import cells, published
from singdet.lab.report.standing import Standing
from singdet.lab.report.study import Search


def corpora(found: list[Corpus]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Corpus": corpus.name + " (synthetic)" * corpus.synthetic,
            "Split": split,
            "Tracks": cells.number(len(songs), 0),
            "Minutes": cells.number(sum(song.vocals.duration_s for song in songs) / 60),
            "Clips": cells.number(len(corpus.clips_of(songs)), 0),
            "Vocal clips": cells.number(corpus.truth(corpus.clips_of(songs)).sum(), 0),
        }
        for corpus in found
        for split in SPLITS
        if (songs := corpus.songs_in(split))
    )


def leaderboard(standing: Standing) -> pd.DataFrame:
    """A column that there are too few songs for is left out."""
    rows = []
    for row in standing.ranked.itertuples():
        name = str(row.run)
        line = {"Method": name, "Valid": cells.percent(row.valid_accuracy)}
        line["Accuracy"] = cells.mean_and_spread(row)
        if standing.intervals:
            line["95% interval"] = cells.interval(*standing.intervals.get(name, (None, None)))
        if standing.p_values:
            line["p"] = cells.p_value(standing.p_values.get(name))
        line |= {"F1": cells.percent(row.f1), "AUC": cells.percent(row.auc), "Trials": cells.trial_count(row)}
        rows.append(line)
    return pd.DataFrame(rows)


def boundaries(frames: Standing) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Method": row.run,
            "Onset F": cells.percent(row.onset_f1),
            "Offset F": cells.percent(row.offset_f1),
            "Boundary error (s)": cells.number(row.boundary_error_s, 2),
            "Calibration error": cells.percent(row.calibration_error),
        }
        for row in frames.ranked.itertuples()
    )


def gains(standing: Standing, ensembles: dict[str, list[str]]) -> pd.DataFrame:
    rows = []
    for name, members in ensembles.items():
        best = standing.best_of(members)
        own, theirs = standing.accuracy(name), standing.accuracy(best or "")
        rows.append(
            {
                "Method": name,
                "Accuracy": cells.mean_and_spread(standing.ranked.loc[name]),
                "Best member": best or cells.NONE,
                "Its accuracy": cells.percent(theirs),
                "Gain": cells.gain(own - theirs),
            }
        )
    return pd.DataFrame(rows)


def accuracies(clips: pd.DataFrame, figures: dict[str, float]) -> pd.DataFrame:
    """The paper's Tables 2 and 6."""
    return pd.DataFrame(
        {
            "Method": row.run,
            "Accuracy": cells.mean_and_spread(row),
            **(
                {"Best test epoch (the paper's way)": cells.percent(row.best_test_accuracy)}
                if clips["best_test_accuracy"].notna().any()
                else {}
            ),
            **({"Published": cells.number(figures.get(str(row.run)))} if figures else {}),
            "Trials": cells.trial_count(row),
        }
        for row in clips.itertuples()
    )


def survey(frames: pd.DataFrame, *, with_published: bool) -> pd.DataFrame:
    """The survey's Table 2: the runs that are named for an author and a year, by year."""
    years = frames["run"].str.extract(r"^[a-z]+(\d{4})(?:_|$)")[0]
    rows = []
    for row in frames.assign(year=years).dropna(subset="year").sort_values(["year", "run"]).itertuples():
        accuracy, f1 = published.SURVEY.get(str(row.run), (None, None))
        line = {
            "Method": row.run,
            "Accuracy": cells.mean_and_spread(row),
            "95% interval": cells.interval(row.accuracy_low, row.accuracy_high),
            "Published": cells.number(accuracy),
            "Precision": cells.percent(row.precision),
            "Recall": cells.percent(row.recall),
            "F1": cells.percent(row.f1),
            "Published F1": cells.number(f1),
            "Training (s)": cells.number(row.train_seconds, 0),
            "Times real time": cells.number(row.speed, 0),
        }
        rows.append({k: v for k, v in line.items() if with_published or "Published" not in k})
    return pd.DataFrame(rows)


def errors(standing: Standing, *, with_published: bool = False) -> pd.DataFrame:
    """For clips, the paper's Table 4."""
    totals = _mean_counts(standing.songs, "run")
    rows = []
    for name in standing.scored:
        row = standing.ranked.loc[name]
        line = {
            "Method": name,
            "Precision": cells.percent(row.precision),
            "Recall": cells.percent(row.recall),
        }
        line |= _error_cells(totals.loc[name])
        if with_published:
            counts = published.FMA_ERRORS.get(name, (None, None))
            pairs = zip(("Vocal missed", "False vocal"), counts, published.FMA_TEST_CLIPS, strict=True)
            line |= {f"{kind}, published for FMA": cells.errors(count, size) for kind, count, size in pairs}
        rows.append(line)
    return pd.DataFrame(rows)


def errors_by(standing: Standing, title: str, values: dict[int, str]) -> pd.DataFrame:
    """A row for each method and value. `values` holds each song's, such as its genre, by its number."""
    songs = standing.songs.assign(value=standing.songs["song"].map(values))
    totals: Any = _mean_counts(songs, "run", "value")
    return pd.DataFrame(
        {
            "Method": name,
            title: row.Index,
            f"{standing.task.title()}s": cells.number(row.n, 0),
            "Accuracy": cells.share(row.right, row.n),
            **_error_cells(row),
        }
        for name in standing.scored
        for row in totals.loc[name].itertuples()
    )


def _mean_counts(songs: pd.DataFrame, *keys: str) -> pd.DataFrame:
    """Summed over songs, and averaged over trials."""
    counts = ["n", "right", "vocal", "vocal_missed", "false_vocal"]
    return songs.groupby([*keys, "trial"], sort=False)[counts].sum().groupby(list(keys), sort=False).mean()


def _error_cells(row: Any) -> dict[str, cells.Cell]:
    return {
        "Vocal missed": cells.errors(row.vocal_missed, row.vocal),
        "False vocal": cells.errors(row.false_vocal, row.n - row.vocal),
    }


def matrix(summary: pd.DataFrame, *, with_published: bool = True) -> pd.DataFrame:
    """The paper's Table 5, for one task: a row for each method and training corpus."""
    found: dict[tuple[Any, Any], dict[Any, cells.Cell]] = {}
    for row in summary.itertuples():
        cell = cells.percent(row.accuracy)
        theirs = published.CROSS.get((str(row.train_data), str(row.test_data)), {}).get(str(row.method))
        if theirs and with_published and row.task == "clip":
            cell = cells.Cell(f"{cell} (published: {theirs})", cell.numbers | {"published": theirs})
        found.setdefault((row.method, row.train_data), {})[row.test_data] = cell
    order = list(summary["method"].unique())
    absent = dict.fromkeys(summary["test_data"], cells.number(None))
    return pd.DataFrame(
        {"Method": method, "Trained on": data} | absent | found[method, data]
        for method, data in sorted(found, key=lambda key: order.index(key[0]))
    )


def search(found: Search) -> pd.DataFrame:
    trials, best = found.trials, found.best
    states = pd.Series([trial.status for trial in trials]).value_counts()
    saved = sum(found.epochs - len(trial.history) for trial in trials if trial.status == "pruned")
    first = trials[0].scores["valid_accuracy"] if trials[0].status == "ok" else float("nan")
    facts: dict[str, Any] = {
        "Trials": ", ".join(
            f"{count} {'complete' if state == 'ok' else state}" for state, count in states.items()
        ),
        "Epochs that pruning saved": f"{saved} of {found.epochs * len(trials)}",
        "Valid accuracy, untuned": cells.percent(first),
    }
    if best:
        settings = [
            f"{k}: {f'{v:.3g}' if isinstance(v, float) else v}" for k, v in best.facts["settings"].items()
        ]
        facts |= {
            f"Valid accuracy, best (trial {best.number})": cells.percent(best.scores["valid_accuracy"]),
            "Gain on valid, in points": cells.gain(best.scores["valid_accuracy"] - first),
            "Best settings": ", ".join(settings) or "the untuned model's",
        }
    return pd.DataFrame({"Search": facts.keys(), "Result": map(str, facts.values())})
