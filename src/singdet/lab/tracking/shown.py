"""What MLflow shows of a run: its parameters, curves and scores, and their summary.

A name that starts with `frame_` counts frames, and any other counts clips. Scores come from results.csv.
"""

from typing import Any

import pandas as pd

from singdet.lab.training.records import Run, Trial

SCORES = ("accuracy", "precision", "recall", "f1", "vocal_missed", "false_vocal", "auc", "valid_accuracy")
SUMMARISED = ("accuracy", "f1", "vocal_missed", "false_vocal", "valid_accuracy")
PREFIXES = {"clip": "", "frame": "frame_", "": ""}
Scores = dict[int, dict[str, float]]  # by trial


def parameters(run: Run, facts: dict[str, Any]) -> dict[str, Any]:
    """Flat names, as short as they can be without clashing."""
    settings = dict(run.settings)
    network = dict(settings.pop("network", {})) | facts.get("settings", {})
    if "members" in network:
        network["members"] = list(network["members"])
    train = {f"train.{name}": value for name, value in settings.pop("train", {}).items()}
    planes = {
        f"features.{name}.{k}": v
        for name, plane in settings.pop("features", {}).items()
        for k, v in plane.items()
    }
    everything = settings | network | train | planes | facts | {"data": run.train_data}
    hidden = ("name", "for_search", "blind", "corpus", "settings", "speed")
    return {k: v for k, v in everything.items() if k not in hidden and v not in (None, {}, [])}


def curves(run: Run, trial: Trial) -> list[dict[str, float]]:
    prefix = PREFIXES[run.curve_task]
    names = {"seconds": "epoch_seconds", "train_loss": "train_loss"}
    return [{names.get(name, prefix + name): value for name, value in row.items()} for row in trial.history]


def scores_in(table: pd.DataFrame, run: Run) -> Scores:
    """A run's rows of results.csv. A further corpus has its name in front, as in `mir1k/f1`."""
    scores: Scores = {}
    for row in table[(table["run"] == run.name) & (table["status"] == "ok")].to_dict("records"):
        own = row["test_data"] == run.main_data
        prefix = ("" if own else f"{row['test_data']}/") + PREFIXES[row["task"]]
        found = {prefix + name: row[name] for name in SCORES if own or name != "valid_accuracy"}
        found["speed"] = row["speed"]
        scores.setdefault(row["trial"], {}).update({k: float(v) for k, v in found.items() if pd.notna(v)})
    return scores


def final_scores(run: Run, trial: Trial, scores: dict[str, float]) -> dict[str, float]:
    """The plain name `valid_accuracy` is a curve's, so that of the chosen epoch has another."""
    final = {name.replace("valid_accuracy", "chosen_valid_accuracy"): value for name, value in scores.items()}
    if run.kind == "search":
        prefix = PREFIXES[run.curve_task]
        final = {prefix + name.replace("_accuracy", "_best_accuracy"): v for name, v in trial.scores.items()}
    if trial.history:
        final |= {"chosen_epoch": trial.chosen_epoch, "train_seconds": round(trial.seconds, 1)}
    return final


def summary(run: Run, trials: list[Trial], scores: Scores) -> dict[str, float]:
    states = ("ok", "pruned", "diverged", "failed") if run.kind == "search" else ("ok", "diverged")
    counted = trials if run.kind == "search" else trials[: run.trials]
    found: dict[str, float] = {f"trials_{state}": sum(t.status == state for t in counted) for state in states}
    if run.kind == "search":
        best = max((trial.scores["valid_accuracy"] for trial in trials if trial.status == "ok"), default=0)
        return found | {f"{PREFIXES[run.curve_task]}valid_best_accuracy": best}
    names = [prefix + name for prefix in ("", "frame_") for name in SUMMARISED]
    for name, column in pd.DataFrame(list(scores.values())).filter(names).items():
        found |= {f"{name}_mean": column.mean(), f"{name}_std": column.std()}
    return {name: float(value) for name, value in found.items() if pd.notna(value)}
