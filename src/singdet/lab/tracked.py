"""What MLflow shows of a run: its parameters, each trial's final scores, and their summary."""

from typing import Any

import pandas as pd

from singdet.lab.records import Run, Trial

SUMMARISED = ("accuracy", "f1", "vocal_missed", "false_vocal", "valid_accuracy", "frame_accuracy")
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
    return {
        k: v
        for k, v in everything.items()
        if k not in ("name", "blind", "corpus", "settings") and v not in (None, {}, [])
    }


def final_scores(trial: Trial, scores: dict[str, float]) -> dict[str, float]:
    if not trial.history:
        return scores
    final = {
        "chosen_valid_accuracy" if name == "valid_accuracy" else name: value for name, value in scores.items()
    }
    if "accuracy" not in scores:  # a search trial: every figure is a validation figure, and says so
        final = {name.replace("chosen_valid", "valid_best"): value for name, value in final.items()}
    final |= {"speed": trial.facts["speed"]} if "speed" in trial.facts else {}
    return final | {"chosen_epoch": trial.chosen_epoch, "train_seconds": trial.seconds}


def summary(run: Run, trials: list[Trial], scores: Scores) -> dict[str, float]:
    if run.kind == "search":
        best = max((scores[t.number]["valid_accuracy"] for t in trials if t.status == "ok"), default=0)
        counts = {
            f"trials_{status}": sum(t.status == status for t in trials)
            for status in ("ok", "pruned", "diverged", "failed")
        }
        return {"valid_best_accuracy": best, **counts}
    scored = trials[: run.trials]
    table = pd.DataFrame([scores[t.number] for t in scored if t.status == "ok"]).filter(SUMMARISED)
    spread = {f"{name}_mean": table[name].mean() for name in table} | {
        f"{name}_std": table[name].std() for name in table
    }
    counts = {f"trials_{status}": sum(t.status == status for t in scored) for status in ("ok", "diverged")}
    return {name: float(value) for name, value in spread.items() if pd.notna(value)} | counts
