"""The parameters, metrics and tags that MLflow shows of a run.

A name that starts with `frame_` counts frames, and any other counts clips. Scores come from results.csv.
"""

import re
from typing import Any

import pandas as pd

from singdet.lab.training.records import Run, Trial, best_of

SUMMARISED = ("accuracy", "f1", "vocal_missed", "false_vocal", "valid_accuracy")
PREFIXES = {"clip": "", "frame": "frame_", "": ""}
# Columns of results.csv that say which row it is, and those that are the same in all rows of a trial.
NAMING = ("run", "trial", "status", "task", "test_data", "synthetic")
OF_THE_TRIAL = (
    "method train_data epochs commit protocol chosen_epoch train_seconds speed format_version".split()
)
UNSEEN_VALID = "unseen_valid_accuracy"  # under the paper's protocol, of the one trial that left valid unseen
REFUSED = re.compile(r"[^\w. -]")  # by MLflow in a name, which a plug-in's nested settings can have
Row = dict[str, Any]


def flat(settings: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """Nested settings under dotted names."""
    found: dict[str, Any] = {}
    for name, value in settings.items():
        found |= flat(value, f"{prefix}{name}.") if isinstance(value, dict) else {f"{prefix}{name}": value}
    return found


def parameters(run: Run, trial: Trial | None = None) -> dict[str, str]:
    """Flat names, as short as they can be without clashing."""
    facts: dict[str, Any] = dict(trial.facts) | {"seed": trial.seed} if trial else {}
    searched = facts.pop("settings", {})
    settings = dict(facts.pop("recipe", run.settings))
    network = dict(settings.pop("network", {}))
    if "members" in network:
        network["members"] = list(network["members"])
    planes = settings.pop("features", {})
    if searched.get("features", network.get("features")) != network.get("features"):
        planes = {}  # the trial's own recipe was not recorded, and these are the search's
    everything = flat(settings | network | {"features": planes})
    everything |= {"features": network.get("features"), "data": run.train_data}
    if "augment" in network:  # otherwise a run without it would have no place on an axis
        everything["augment"] = network["augment"] is not None
    hidden = ("name", "for_search", "blind", "corpus", "speed")
    found = {k: v for k, v in (everything | facts).items() if k not in hidden and v not in (None, [])}
    return {
        REFUSED.sub("_", name): ", ".join(map(str, value)) if isinstance(value, list) else str(value)
        for name, value in (found | searched).items()
    }


def curves(run: Run, trial: Trial) -> list[dict[str, float]]:
    prefix = PREFIXES[run.curve_task]
    names = {"seconds": "epoch_seconds", "train_loss": "train_loss"}
    return [{names.get(name, prefix + name): value for name, value in row.items()} for row in trial.history]


def objective(run: Run) -> str:
    """What a search maximises."""
    return f"{PREFIXES[run.curve_task]}valid_best_accuracy"


def columns(run: Run, rows: list[Row]) -> tuple[dict[str, float], dict[str, str]]:
    """A trial's rows of results.csv: their numbers, and their text.

    A further corpus has its name in front, as in `mir1k/f1`.
    """
    numbers: dict[str, float] = {}
    text: dict[str, str] = {}
    for row in rows:
        own = row["test_data"] == run.main_data
        prefix = ("" if own else f"{row['test_data']}/") + PREFIXES[row["task"]]
        for column, value in row.items():
            if column in NAMING or pd.isna(value) or (column.startswith("valid_") and not own):
                continue
            name = column if column in OF_THE_TRIAL else prefix + column
            if isinstance(value, str | bool) or column == "format_version":
                text[name] = str(value)
            elif row["status"] == "ok":
                numbers[name] = float(value)
    if rows:
        text["test_data"] = ", ".join(dict.fromkeys(str(row["test_data"]) for row in rows))
    return numbers, text


def blanks(run: Run, rows: list[Row]) -> list[str]:
    """The names that the empty cells of a trial's rows would have."""
    filled = [{column: 0.0 if pd.isna(value) else value for column, value in row.items()} for row in rows]
    return sorted(columns(run, filled)[0].keys() - columns(run, rows)[0].keys())


def final_scores(run: Run, trial: Trial, scores: dict[str, float]) -> dict[str, float]:
    """A list of runs shows a curve's last epoch, so the chosen epoch's accuracies have `chosen_` names."""
    prefix = PREFIXES[run.curve_task]
    final = {name.replace("valid_accuracy", "chosen_valid_accuracy"): value for name, value in scores.items()}
    if run.kind == "search":
        final = {prefix + name.replace("_accuracy", "_best_accuracy"): v for name, v in trial.scores.items()}
        final |= {"pruned": float(trial.status == "pruned"), "trial_number": trial.number}
    if trial.history:
        final |= {"chosen_epoch": trial.chosen_epoch, "last_epoch": len(trial.history)}
        final["train_seconds"] = round(trial.seconds, 1)
        if f"{prefix}accuracy" in scores:
            final[f"{prefix}chosen_test_accuracy"] = scores[f"{prefix}accuracy"]
    return final


def summary(run: Run, trials: list[Trial], scores: list[dict[str, float]]) -> dict[str, float]:
    states = ("ok", "pruned", "diverged", "failed") if run.kind == "search" else ("ok", "diverged")
    counted = trials if run.kind == "search" else trials[: run.trials]
    found: dict[str, float] = {f"trials_{state}": sum(t.status == state for t in counted) for state in states}
    if run.kind == "search":
        best = best_of(trials)
        return found | ({objective(run): best.scores["valid_accuracy"]} if best else {})
    names = [prefix + name for prefix in ("", "frame_") for name in SUMMARISED]
    for name, column in pd.DataFrame(scores).filter([*names, "train_seconds"]).items():
        found |= {f"{name}_mean": column.mean(), f"{name}_std": column.std()}
    return {name: float(value) for name, value in found.items() if pd.notna(value)}


def searched(trials: list[Trial]) -> list[str]:
    """The settings that a search drew. The trials with given settings can have others."""
    drawn = [trial for trial in trials if trial.facts.get("role") == "sampled"] or trials
    return list(dict.fromkeys(name for trial in drawn for name in trial.facts.get("settings", {})))
