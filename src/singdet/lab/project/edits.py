"""Editing params.yaml: setting values, adding ready-made entries and removing runs. Comments are kept."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from copy import deepcopy
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from singdet.errors import SettingsError
from singdet.files import replacing
from singdet.lab import layout
from singdet.lab.project import reading
from singdet.lab.project.config import Config

ENTRIES = Path(__file__).with_name("entries.yaml")
Entry = tuple[str, str, Any]  # a section, a name in it, and its settings


@contextmanager
def editing(path: Path = layout.PARAMS, *, checked: bool = True) -> Iterator[Any]:
    """If `checked`, the file stays as it was unless the result has no mistakes."""
    yaml = YAML()
    yaml.width, yaml.preserve_quotes = 4096, True
    yaml.representer.add_representer(
        type(None), lambda r, _: r.represent_scalar("tag:yaml.org,2002:null", "null")
    )
    yield (content := yaml.load(path.read_bytes()))
    with replacing(path) as temporary:
        yaml.dump(content, temporary)
        if checked:
            reading.load(temporary, name=path)


def set_values(values: dict[str, Any], path: Path = layout.PARAMS) -> None:
    """Set dotted keys. Entries that a user removed stay removed."""
    with editing(path, checked=False) as content:
        for key, value in values.items():
            *parents, last = key.split(".")
            place = section(content, parents[0]) if parents else content
            for parent in parents[1:]:
                place = place.get(parent, {})
            place[last] = value


def section(content: Any, name: str) -> Any:
    """A section to write into. It is made if it is absent, or has only the defaults of the `<<` line."""
    if dict(content.non_merged_items()).get(name) is None:
        content[name] = deepcopy(content.get(name)) or {}
    return content[name]


def add(names: Iterable[str], path: Path = layout.PARAMS) -> None:
    """Add entries with all that they need. What params.yaml already has under a name stays as it is."""
    reading.load(path)
    with editing(path) as content:
        for place, name, settings in ready_made(names):
            if not content.get(place):
                content[place] = {}  # in block style, where `{}` would put all entries on one line
            content[place].setdefault(name, settings)


def ready_made(names: Iterable[str]) -> Iterator[Entry]:
    known = YAML().load(ENTRIES)
    places = {name: place for place in ("survey", "models", "students", "ensembles") for name in known[place]}
    for name in names:
        if name not in places:
            raise SettingsError(f"{name!r} is not a ready-made entry; choose from {', '.join(places)}")
        settings = known[places[name]][name]
        yield from ready_made(settings.get("members", []))
        yield from ready_made([settings["teacher"]["name"]] if "teacher" in settings else [])
        if "features" in settings:
            yield "features", settings["features"], known["features"][settings["features"]]
        yield places[name].replace("survey", "models"), name, settings


def remove(names: Collection[str], path: Path = layout.PARAMS, *, spared: Collection[str] = ()) -> list[str]:
    """Remove runs with all that is built on them, and return the names of all that went.

    Ready-made feature sets that only they used go too, unless they are `spared` or have been changed.
    """
    config = reading.load(path)
    removable = [run.name for run in config.listed_runs() if run.group not in ("cross", "holdout")]
    if unknown := [name for name in names if name not in removable]:
        raise SettingsError(f"{unknown[0]!r} is not among the methods in {path} ({', '.join(removable)})")
    gone = _with_dependants(config, set(names))
    kept = [run for run in config.listed_runs() if run.name not in gone]
    orphans = {member for name in gone for member in config.runs[name].members}
    orphans -= {member for run in kept for member in run.members}
    gone |= {name for name in orphans if config.runs[name].group == "holdout"}
    unused = _features_of(config, gone) - _features_of(config, set(config.runs) - gone) - set(spared)
    ready = YAML().load(ENTRIES)["features"]
    with editing(path) as content:
        for run in (config.runs[name] for name in gone):
            if run.search:
                _drop(content["tune"], "models", run.search)
            elif run.group == "holdout":
                _drop(content["holdout"], "models", run.method)
            elif run.group != "cross":
                _drop(content, run.group, run.name)
            for place in ("cross", "stress", "export"):
                _drop(content.get(place) or {}, "models", run.name)
        for name in unused:
            if content["features"][name] == ready.get(name):
                _drop(content, "features", name)
    return [name for name in config.runs if name in gone]


def keep_only(names: Collection[str], path: Path = layout.PARAMS) -> None:
    """Leave these runs, ready-made ones among them, and what they need. Every feature set stays."""
    add([name for name in names if name not in reading.load(path).runs], path)
    config, needed = reading.load(path), set()
    waiting = list(names)
    while waiting:
        run = config.runs[waiting.pop()]
        needed.add(run.name)
        waiting += [name for name in (*run.parents, run.search, run.method) if name and name not in needed]
    listed = {run.name: run for run in config.listed_runs()}
    others = [name for name, run in listed.items() if name not in needed and run.group != "holdout"]
    remove(others, path, spared=config.features)


def _with_dependants(config: Config, names: set[str]) -> set[str]:
    runs = config.runs.values()
    more = {run.name for run in runs if names & {*run.parents, run.search, run.method}} - names
    return _with_dependants(config, names | more) if more else names


def _features_of(config: Config, names: set[str]) -> set[str]:
    runs = [config.runs[name] for name in names if config.runs[name].is_trained]
    searched = {
        change["features"] for run in runs if run.search for change in config.feature_choices(run.search)
    }
    return searched | {feature for run in runs for feature in config.recipe(run.name).features}


def _drop(parent: Any, key: str, name: str) -> None:
    """Take `name` out of `parent[key]`. The lines after an entry are stored with it, and have to stay."""
    container = parent.get(key, [])
    if name not in container:
        return
    if isinstance(container, list):
        container.remove(name)
        return
    index, comment = list(container).index(name), container.ca.items.get(name, [None] * 4)[2]
    del container[name]
    if not container:
        container.fa.set_flow_style()
    if comment and (following := comment.value.partition("\n")[2]) and (index or not container):
        heir, heirs_key = (container, list(container)[index - 1]) if container else (parent, key)
        own = heir.ca.items.setdefault(heirs_key, [None] * 4)
        comment.value = (own[2].value if own[2] else "\n") + following
        comment.column = own[2].column if own[2] else 0
        own[2] = comment
