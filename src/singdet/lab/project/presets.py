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

FAST = {"augment": True, "batch_size": 16, "excerpt_hops": 72}
# On the demo's few minutes of audio, those would leave it three steps an epoch.
FAST_ON_DEMO = {"augment": False, "batch_size": 4, "excerpt_hops": 36}


def survey() -> list[str]:
    return list(YAML().load(edits.ENTRIES)["survey"])


def apply(name: str) -> None:
    """Another preset takes the survey's methods out again, if all are as it left them."""
    models, values = reading.load().models, PRESETS[name]
    if "fast" in models and models["fast"].method == "fast":  # and not, say, the shipped bundle
        settings = FAST_ON_DEMO if name == "demo" else FAST
        values = values | {f"models.fast.{key}": value for key, value in settings.items()}
    if name == "survey":
        edits.add(survey())
    else:
        _remove_survey()
    edits.set_values(values)


def _remove_survey() -> None:
    entries = [entry for entry in edits.ready_made(survey()) if entry[:2] != ("features", "stft")]
    content = YAML().load(layout.PARAMS)
    if all((content.get(section) or {}).get(name) == settings for section, name, settings in entries):
        # It is refused if the user's own entries have come to use them.
        with suppress(SettingsError), edits.editing() as content:
            for section, name, _ in entries:
                content[section].pop(name, None)
