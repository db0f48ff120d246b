"""What `singdet compare` prints."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from singdet.lab.comparing import pooling, revisions
from singdet.lab.comparing.pooling import FOLDS, Side
from singdet.lab.evaluation import comparison
from singdet.lab.project import reading
from singdet.lab.runs import plan
from singdet.text import printable

Row = dict[str, Any]


def report(names: list[str]) -> str:
    reading_names = dict.fromkeys(names or [revisions.WORKSPACE])
    sides = pooling.sides({name: revisions.read(name) for name in reading_names})
    parts = ["\n".join(note for side in sides for note in _notes(side))]
    if len(sides) > 1:
        parts.append(_settings(sides))
    tasks = dict.fromkeys(task for side in sides for task in side.results["task"])
    parts += [_scores(sides, task) for task in tasks]
    against = f"the same method in {sides[0].name}" if len(sides) > 1 else "the leader on valid"
    parts.append(
        "Accuracy is in percent, as the mean ± standard deviation of the trials. Choose on valid.\n"
        f"`gain` is on test, over {against}, with its 95% interval.\n"
        "`p` is of the paired test over songs (or artists), with Holm's correction within each table."
    )
    return "\n".join(printable(line) for line in "\n\n".join(parts).split("\n"))


def _notes(side: Side) -> Iterator[str]:
    settings, count = side.settings, len(side.revisions)
    about = (
        f"{side.name}: {settings['data.name']}{' (synthetic data)' * bool(side.results['synthetic'].any())}"
    )
    if count > 1:
        about += f", {count} of {settings[FOLDS]} folds pooled"
    elif settings[FOLDS]:
        about += f", only fold {settings[pooling.FOLD]} of {settings[FOLDS]}"
    yield about
    if "paper" in set(side.results["protocol"]):
        yield f"{side.name} has the paper's protocol: no valid scores, and epochs chosen on test"
    if any(revision.name == revisions.WORKSPACE for revision in side.revisions):
        found = reading.read()
        if not found.mistakes and (outdated := plan.outdated(found.config)):
            yield f"{', '.join(outdated)} changed after the workspace's results were made; run `dvc repro`"


def _settings(sides: list[Side]) -> str:
    settings = [side.settings for side in sides]
    rows = [
        {"setting": key}
        | {side.name: str(own.get(key, "-")) for side, own in zip(sides, settings, strict=True)}
        for key in dict.fromkeys(key for own in settings for key in own)
        if any(own.get(key, ...) != settings[0].get(key, ...) for own in settings)
    ]
    return f"Settings that differ\n{_table(rows)}" if rows else "No setting in params.yaml differs."


def _scores(sides: list[Side], task: str) -> str:
    runs = _by_valid(sides, task)
    rows: list[Row] = []
    for run in runs:
        for side in sides:
            if listed := set(
                side.results[(side.results["task"] == task) & (side.results["run"] == run)]["trial"]
            ):
                trials = side.trials[(side.trials["task"] == task) & (side.trials["run"] == run)]
                row = {"method": run} | ({"revision": side.name} if len(sides) > 1 else {})
                row["trials"] = str(len(trials)) + f" of {len(listed)}" * (len(trials) < len(listed))
                row |= {split: _spread(trials[split]) for split in ("valid", "test")}
                reference = run if len(sides) > 1 else _leader(side, task, runs)
                if reference and (side, run) != (sides[0], reference):
                    row |= _paired(side.songs(task, run), sides[0].songs(task, reference))
                rows.append(row)
    tested = [row for row in rows if "p" in row]
    for row, p in zip(tested, comparison.holm(np.array([row["p"] for row in tested])), strict=True):
        row["p"] = f"{p:.2g}"
    return f"{task.capitalize()}s\n{_table(rows)}"


def _by_valid(sides: list[Side], task: str) -> list[str]:
    """By each method's best side. Those without a valid score follow in the order of params.yaml."""
    means = [side.trials[side.trials["task"] == task].groupby("run")["valid"].mean() for side in sides]
    best = pd.concat(means, axis=1).max(axis=1).dropna()
    runs = dict.fromkeys(run for side in sides for run in side.results[side.results["task"] == task]["run"])
    return sorted(runs, key=lambda run: -best.get(run, -1))


def _leader(side: Side, task: str, ranked: list[str]) -> str | None:
    """A run that was trained on a further corpus was validated there too, so it cannot lead."""
    own = side.results[side.results["run"] == side.results["method"]]["run"]
    validated = side.trials[side.trials["task"] == task].dropna(subset="valid")["run"]
    return next((run for run in ranked if run in set(own) & set(validated)), None)


def _paired(songs: pd.DataFrame, reference: pd.DataFrame) -> Row:
    if songs.empty or reference.empty:
        return {}
    if not songs["n"].equals(reference["n"]):
        return {"gain": "other test songs"}
    gains, totals = (songs["right"] - reference["right"]).to_numpy(), songs["n"].to_numpy()
    low, high = comparison.interval(gains, totals)
    interval = f" [{low * 100:+.1f}, {high * 100:+.1f}]" if pd.notna(low) else ""
    gain = f"{gains.sum() / totals.sum() * 100:+.1f}{interval}"
    return {"gain": gain, "songs": str(len(songs)), "p": comparison.sign_flip_p(gains)}


def _spread(accuracies: pd.Series) -> str:
    mean, deviation = accuracies.mean() * 100, accuracies.std() * 100
    return "-" if pd.isna(mean) else f"{mean:.1f}" + (f" ± {deviation:.1f}" if pd.notna(deviation) else "")


def _table(rows: list[Row]) -> str:
    table = pd.DataFrame(rows).fillna("")
    cells = [[printable(cell) for cell in line] for line in (table.columns, *table.to_numpy())]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in cells)
