"""Editing params.yaml: budgets, and the ready-made entries of entries.yaml. Comments are kept."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from singdet.errors import SettingsError
from singdet.files import replacing
from singdet.lab import config, layout

ENTRIES = Path(__file__).with_name("entries.yaml")
Entry = tuple[str, str, Any]  # a section, a name in it, and its settings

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


@contextmanager
def _editing(path: Path, *, checked: bool) -> Iterator[Any]:
    yaml = YAML()
    yaml.width = 4096
    yaml.representer.add_representer(
        type(None), lambda r, _: r.represent_scalar("tag:yaml.org,2002:null", "null")
    )
    yield (content := yaml.load(path.read_bytes()))
    with replacing(path) as temporary:
        yaml.dump(content, temporary)
        if checked:
            config.load(temporary, name=path)


def set_values(values: dict[str, Any], path: Path = layout.PARAMS) -> None:
    """Set dotted keys. Entries that a user removed stay removed."""
    with _editing(path, checked=False) as content:
        for key, value in values.items():
            *parents, last = key.split(".")
            section = content
            for parent in parents:
                section = section.get(parent, {})
            section[last] = value


def survey() -> list[str]:
    return list(YAML().load(ENTRIES)["survey"])


def add(names: Iterable[str]) -> None:
    """Add entries with all that they need. What params.yaml already has under a name stays as it is."""
    config.load()
    with _editing(layout.PARAMS, checked=True) as content:
        for section, name, settings in _entries(names):
            if not content.get(section):
                content[section] = {}
            content[section].setdefault(name, settings)


def apply(name: str) -> None:
    """Another preset takes the survey's methods out again, if all are as it left them."""
    config.load()
    if name == "survey":
        add(survey())
    else:
        _remove_survey()
    set_values(PRESETS[name])


def _remove_survey() -> None:
    entries = [entry for entry in _entries(survey()) if entry[:2] != ("features", "stft")]
    content = YAML().load(layout.PARAMS)
    if all(content[section].get(name) == settings for section, name, settings in entries):
        # It is refused if the user's own entries have come to use them.
        with suppress(SettingsError), _editing(layout.PARAMS, checked=True) as content:
            for section, name, _ in entries:
                content[section].pop(name, None)


def _entries(names: Iterable[str]) -> Iterator[Entry]:
    known = YAML().load(ENTRIES)
    places = {
        name: section for section in ("survey", "models", "students", "ensembles") for name in known[section]
    }
    for name in names:
        if name not in places:
            raise SettingsError(f"{name!r} is not a ready-made entry; choose from {', '.join(places)}")
        settings = known[places[name]][name]
        needed = [
            *settings.get("members", []),
            *([settings["teacher"]["name"]] if "teacher" in settings else []),
        ]
        yield from _entries(needed)
        if "features" in settings:
            yield "features", settings["features"], known["features"][settings["features"]]
        yield places[name].replace("survey", "models"), name, settings
