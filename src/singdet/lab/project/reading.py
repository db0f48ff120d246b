"""Reading params.yaml. Each entry is read on its own, so that all mistakes are reported at once."""

import os
from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter
from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from singdet import features
from singdet.errors import SettingsError
from singdet.lab import layout, methods
from singdet.lab.methods import Method
from singdet.lab.parts.combiners import Ensemble
from singdet.lab.project import sections
from singdet.lab.project.checks import Checker
from singdet.lab.project.config import Config, validated
from singdet.lab.settings import Name, Separator, Settings, Train

MAPPING, NAME = TypeAdapter(dict[str, Any]), TypeAdapter(Name)
PLAIN_SECTIONS: dict[str, type[Settings]] = {
    "data": sections.Data,
    "train": Train,
    "separator": Separator,
    "holdout": sections.Holdout,
    "tune": sections.Tune,
    "cross": sections.Cross,
    "stress": sections.Stress,
    "export": sections.Export,
    "compute": sections.Compute,
}
VARIABLES = {"scheduler": "DASK_SCHEDULER_ADDRESS", "optuna_storage": "OPTUNA_STORAGE"}


@dataclass(frozen=True)
class Reading:
    config: Config  # without the entries that have mistakes of their own
    mistakes: list[str]  # each starts with its key

    def blames(self, key: str) -> bool:
        return any(mistake.startswith((f"{key}:", f"{key}.")) for mistake in self.mistakes)


def load(path: Path = layout.PARAMS, *, name: Path | None = None) -> Config:
    """`name` stands for the path in messages."""
    reading = read(path)
    if reading.mistakes and Path("src/singdet").is_dir() and not layout.is_source_checkout():
        raise SettingsError("this project runs its own copy of singdet 0.2; run `singdet upgrade` first")
    refuse(reading.mistakes, name or path)
    return reading.config


def refuse(mistakes: list[str], path: Path = layout.PARAMS) -> None:
    if len(mistakes) > 1:
        raise SettingsError("\n  ".join([f"{path} has {len(mistakes)} mistakes:", *mistakes]))
    if mistakes:
        raise SettingsError(f"{path}: {mistakes[0]}")


def read(path: Path = layout.PARAMS) -> Reading:
    content, reader = _content(path), _Reader()
    known = [section.name for section in fields(Config)]
    reader.mistakes += [f"{key}: no such setting; check its spelling" for key in content if key not in known]
    found: dict[str, Any] = {}
    for key, kind in PLAIN_SECTIONS.items():
        found[key] = (
            reader.attempt(key, kind.model_validate, content.get(key) or {}) or kind.model_construct()
        )
    if "data" in reader.unread:
        found["data"] = sections.Data(name="demo", root=Path())  # a stand-in, so that the rest is checked
    found["corpora"] = reader.entries("corpora", content, _corpus)
    found["features"] = reader.entries("features", content, _feature_set)
    found["models"] = reader.entries("models", content, _model)
    found["students"] = reader.entries("students", content, lambda _, entry: methods.parse(entry))
    found["fusion"] = reader.entries("fusion", content, lambda _, entry: _fusion(entry, found["models"]))
    found["ensembles"] = reader.entries("ensembles", content, lambda _, entry: Ensemble.model_validate(entry))
    config = Config(**found)
    overrides = {key: os.environ[name] for key, name in VARIABLES.items() if os.environ.get(name)}
    mistakes = [*reader.mistakes, *Checker(config, reader.unread).mistakes()]
    config = replace(config, compute=config.compute.model_copy(update=overrides))
    return Reading(config, list(dict.fromkeys(mistakes)))


class _Reader:
    def __init__(self) -> None:
        self.mistakes: list[str] = []
        self.unread: set[str] = set()  # the keys of sections and entries that have mistakes

    def attempt(self, key: str, parse: Callable[[Any], Any], value: Any) -> Any:
        try:
            return validated(parse, value, key)
        except SettingsError as error:
            self.mistakes += str(error).splitlines()
            self.unread.add(key)
            return None

    def entries(
        self, section: str, content: dict[str, Any], parse: Callable[[str, dict[str, Any]], Any]
    ) -> dict[str, Any]:
        def parse_entry(item: tuple[str, Any]) -> Any:
            return parse(NAME.validate_python(item[0]), MAPPING.validate_python(item[1]))

        items = (self.attempt(section, MAPPING.validate_python, content.get(section) or {}) or {}).items()
        parsed = {item[0]: self.attempt(f"{section}.{item[0]}", parse_entry, item) for item in items}
        return {name: entry for name, entry in parsed.items() if entry is not None}


def _content(path: Path) -> dict[str, Any]:
    try:
        content = YAML(typ="safe", pure=True).load(path.read_bytes())
    except FileNotFoundError:
        raise SettingsError(
            f"no {path} here; run this in a project, or make one with `singdet init DIR`"
        ) from None
    except MarkedYAMLError as error:
        raise SettingsError(f"{path} line {error.problem_mark.line + 1}: {error.problem}") from None
    except YAMLError as error:
        raise SettingsError(f"{path}: {error}") from None
    if not isinstance(content, dict):
        raise SettingsError(f"{path}: should hold sections such as `data:` and `models:`")
    return content


def _corpus(name: str, entry: dict[str, Any]) -> sections.Data:
    return sections.Data.model_validate(entry | {"name": name})


def _feature_set(_: str, entry: dict[str, Any]) -> dict[str, Any]:
    return TypeAdapter(features.find(str(entry.pop("kind", None)))).validate_python(entry).describe()


def _model(_: str, entry: dict[str, Any]) -> Method | sections.Baseline:
    baseline = sections.BASELINES.get(str(entry.get("method")))
    return baseline.model_validate(entry) if baseline else methods.parse(entry)


def _fusion(entry: dict[str, Any], models: dict[str, Settings]) -> Method:
    """params.yaml names the members, and the method holds their settings."""
    names = entry.get("members")
    if not isinstance(names, list) or not 2 <= len(set(map(str, names))) == len(names):
        raise ValueError("members should name two or more different models")
    members = {n: models[n].model_dump(mode="json") if n in models else {} for n in map(str, names)}
    return methods.parse(entry | {"method": "fusion", "members": members})
