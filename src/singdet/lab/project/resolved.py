"""The params.yaml of one run: all that it needs and nothing else, with every default written out."""

from typing import Any

from singdet.lab.methods import Method
from singdet.lab.project.config import Config


def params_of(config: Config, name: str, changes: dict[str, dict[str, Any]]) -> dict[str, Any]:
    """`changes` are the settings that searches gave to runs. Such a run becomes a plain entry of `models`."""
    found: dict[str, Any] = {
        "data": config.data.model_dump(mode="json"),
        "corpora": {
            key: data.model_dump(mode="json", exclude={"name"}) for key, data in config.corpora.items()
        },
        "features": {},
        "train": config.train.model_dump(mode="json"),
        "separator": config.separator.model_dump(mode="json"),
        "models": {},
        "holdout": {"share": config.holdout.share, "models": []},
        "cross": {"models": [], "corpora": []},
        "export": {"models": []},
    }
    for needed in dict.fromkeys(_with_parents(config, name)):
        run = config.runs[needed]
        entry = run.entry
        if isinstance(entry, Method):
            recipe = config.recipe(needed, changes.get(needed))
            entry = recipe.network
            found["features"] |= recipe.features
        settings = entry.model_dump(mode="json")
        if run.group == "fusion":
            settings["members"] = list(run.members)
        if run.group in ("holdout", "cross"):
            found[run.group]["models"].append(run.method)
            found["cross"]["corpora"] += [run.corpus] if run.group == "cross" else []
        section = "models" if run.is_baseline or run.group in ("holdout", "cross", "tuned") else run.group
        found.setdefault(section, {})[run.method] = settings
    return found


def _with_parents(config: Config, name: str) -> list[str]:
    return [*(n for parent in config.runs[name].parents for n in _with_parents(config, parent)), name]
