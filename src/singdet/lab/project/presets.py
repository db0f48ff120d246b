"""Budgets and protocols, as values for params.yaml."""

from contextlib import suppress
from typing import Any

from ruamel.yaml import YAML

from singdet.errors import SettingsError
from singdet.lab import layout
from singdet.lab.project import edits, reading

OURS = {
    "train.protocol": "valid",
    "train.dropout_after": "pools",
    "train.average_epochs": 1.0,
    "features.stft.log": True,
    "models.clstm.dropout": 0.1,
}
PRESETS: dict[str, dict[str, Any]] = {
    "demo": OURS
    | {"train.trials": 2, "train.epochs": 6, "train.batch_size": 16, "tune.trials": 4, "tune.minutes": None},
    "cpu": OURS
    | {"train.trials": 2, "train.epochs": 25, "train.batch_size": 64, "tune.trials": 40, "tune.minutes": 12},
    "paper": {
        "train.protocol": "paper",
        "train.dropout_after": "layers",
        "train.average_epochs": 0,
        "features.stft.log": False,
        "models.clstm.dropout": 0.5,
        "train.trials": 10,
        "train.epochs": 200,
        "train.batch_size": 150,
        "tune.trials": 100,
        "tune.minutes": None,
    },
}
PRESETS["survey"] = PRESETS["cpu"] | {"train.trials": 1}

# With their usual settings, these two learn nothing from the demo's few minutes of audio.
# Each setting has its value on the demo, and its usual one.
ON_DEMO: dict[str, dict[str, tuple[Any, Any]]] = {
    "mcnn": {"dropout": (0.1, 0.5), "optimizer": ("adam", "adadelta"), "epoch_share": (2, 1)},
    "fast": {"augment": (False, True), "batch_size": (4, 16), "excerpt_hops": (36, 72)},
}


def survey() -> list[str]:
    return list(YAML().load(edits.ENTRIES)["survey"])


def apply(name: str) -> None:
    """Another preset takes the survey's methods out again, if all are as it left them."""
    reading.load()
    if name == "survey":
        edits.add(survey())
    else:
        _remove_survey()
    edits.set_values(PRESETS[name] | _demo_settings(for_demo=name == "demo"))


def _demo_settings(*, for_demo: bool) -> dict[str, Any]:
    """Another preset takes the demo's values back, and leaves those that the user has set."""
    models = YAML(typ="safe").load(layout.PARAMS).get("models") or {}
    values: dict[str, Any] = {}
    for name, settings in ON_DEMO.items():
        if (entry := models.get(name) or {}).get("method") == name:  # and not, say, the shipped bundle
            # One such value alone may be the user's choice, so two must be the demo's.
            same = [key for key, (demo, _) in settings.items() if entry.get(key) == demo]
            if for_demo:
                values |= {f"models.{name}.{key}": demo for key, (demo, _) in settings.items()}
            elif len(same) > 1:
                values |= {f"models.{name}.{key}": settings[key][1] for key in same}
    return values


def _remove_survey() -> None:
    entries = [entry for entry in edits.ready_made(survey()) if entry[:2] != ("features", "stft")]
    content = YAML().load(layout.PARAMS)
    if all((content.get(section) or {}).get(name) == settings for section, name, settings in entries):
        # It is refused if the user's own entries have come to use them.
        with suppress(SettingsError), edits.editing() as content:
            for section, name, _ in entries:
                content[section].pop(name, None)
