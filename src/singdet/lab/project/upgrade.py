"""Bringing a project's files up to the installed singdet. Each step yields what it did."""

import re
import shutil
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from singdet import plugins
from singdet.errors import SettingsError
from singdet.files import replacing, write_text
from singdet.lab import layout
from singdet.lab.project import edits, own_source, version
from singdet.lab.project.creation import TEMPLATE

PIPELINE, IGNORED = Path("dvc.yaml"), Path(".gitignore")
SAVED = (layout.PARAMS, PIPELINE, Path("dvc.lock"), layout.REPORTS, layout.BUNDLES)
WITH_OWN_SOURCE = "0.2.0"


def present_version() -> str:
    if layout.is_source_checkout() or Path("recipes/shipped").is_dir():
        raise SettingsError("this is a clone of singdet itself; `git pull` upgrades it")
    if not layout.PARAMS.exists() or not (
        version.recorded() or own_source.FOLDER.is_dir() or PIPELINE.exists()
    ):
        raise SettingsError("this is not a project; run `singdet upgrade` in the folder that has params.yaml")
    return version.recorded() or WITH_OWN_SOURCE


def files(old: str) -> Iterator[str]:
    """The version is recorded last, so that an upgrade that is cut short can be run again."""
    changes = own_source.changes() if old == WITH_OWN_SOURCE else []
    made = {change.plugin: own_source.as_plugin(change, changes) for change in changes if change.plugin}
    for path, content in made.items():
        if path.exists() and path.read_bytes() != content:
            raise SettingsError(f"{path} is in the way of your own source; move it, and upgrade again")
    names = (Path(f"before-upgrade{f'-{n}' * (n > 1)}") for n in count(1))
    backup = next(name for name in names if not name.exists())
    for path in [*SAVED, *(change.path for change in changes)]:
        if path.exists():
            (backup / path).parent.mkdir(parents=True, exist_ok=True)
            (shutil.copytree if path.is_dir() else shutil.copy2)(path, backup / path)
    yield f"copied the settings, pipeline, reports and bundles, and any source that you changed, to {backup}"
    yield from _pipeline(backup)
    if old == WITH_OWN_SOURCE:
        yield from _plugins(changes, made, backup)
        yield from _ignored()
        yield from _settings()
    version.record()
    yield f"recorded singdet {version.INSTALLED} in {layout.VERSION}"
    if old == WITH_OWN_SOURCE and own_source.FOLDER.exists():
        shutil.rmtree(own_source.FOLDER)
        shutil.rmtree(".singdet/planes", ignore_errors=True)
        if not any(own_source.FOLDER.parent.iterdir()):
            own_source.FOLDER.parent.rmdir()
        yield f"removed {own_source.FOLDER}, the copy of singdet, and its cache of features"


def _pipeline(backup: Path) -> Iterator[str]:
    """The user's own stages and variables go into the new dvc.yaml."""
    template = TEMPLATE / PIPELINE
    if PIPELINE.exists() and PIPELINE.read_bytes() == template.read_bytes():
        return
    edited = PIPELINE.exists() and not own_source.is_as_released(PIPELINE)
    old = YAML().load(PIPELINE) if edited else {}
    with replacing(PIPELINE) as temporary:
        shutil.copyfile(template, temporary)
    yield f"replaced {PIPELINE}" + f"; edits to singdet's own stages are only in {backup / PIPELINE}" * edited
    known = YAML().load(template)
    stages = {name: stage for name, stage in old.get("stages", {}).items() if name not in known["stages"]}
    variables = [item for item in old.get("vars", []) if item not in known["vars"]] if stages else []
    if stages:
        with edits.editing(PIPELINE, checked=False) as content:
            content["stages"].update(stages)
            content["vars"].extend(variables)
        yield f"kept your stages: {', '.join(stages)}"
    for name, stage in stages.items():
        if re.search(r"\$\{src\}|src/singdet", repr(stage)):
            yield f"your stage {name} names the copy of singdet, which is going; edit it"


def _plugins(changes: list[own_source.Change], made: dict[Path, bytes], backup: Path) -> Iterator[str]:
    for subfolder in plugins.SUBFOLDERS.values():
        (layout.PLUGINS / subfolder).mkdir(parents=True, exist_ok=True)
    if not (note := layout.PLUGINS / "README.md").exists():
        shutil.copyfile(TEMPLATE / note, note)
    for change in changes:
        if not change.plugin:
            yield f"your edit to {change.path} no longer runs; it is kept in {backup / change.path}"
            continue
        change.plugin.parent.mkdir(parents=True, exist_ok=True)
        change.plugin.write_bytes(made[change.plugin])
        replaces = ", where it takes the place of singdet's own" * (not change.is_new)
        yield f"moved {change.path} to {change.plugin}{replaces}"


def _ignored() -> Iterator[str]:
    old = IGNORED.read_bytes().decode() if IGNORED.exists() else ""
    if (new := re.sub(r"^/data/\*(?=\s*$)", "/data/?*", old, flags=re.MULTILINE)) != old:
        write_text(IGNORED, new)
        yield f"mended {IGNORED}, which hid data/*.dvc from DVC; `dvc push` now backs up those corpora"


def _settings() -> Iterator[str]:
    """So that the same params.yaml means what it did."""
    done = []
    with edits.editing(checked=False) as content:
        earlier: list[Any] = []
        for section in ("models", "students"):
            for name, entry in (content.get(section) or {}).items():
                twins = earlier.count(dict(entry))
                earlier.append(dict(entry))
                if twins and "seed" not in entry:  # a copy, because a YAML alias is its original
                    content[section][name] = entry.copy()
                    content[section][name].yaml_set_anchor(None)
                    content[section][name]["seed"] = twins
                    done.append(f"gave {section}.{name} a seed of its own, because its name no longer is one")
            for name, entry in (content.get(section) or {}).items():
                augment = entry.get("augment")
                if isinstance(augment, dict) and augment.get("noise") == 0 and "bare" not in augment:
                    augment["bare"] = 0
                    done.append(f"set {section}.{name}.augment.bare to 0, which `noise: 0` used to imply")
    text = layout.PARAMS.read_text(encoding="utf-8")
    if not re.search("^<<:", text, re.MULTILINE):
        ending = (TEMPLATE / layout.PARAMS).read_text(encoding="utf-8").rpartition("\n\n")[2]
        write_text(layout.PARAMS, f"{text}\n{ending}")
        done.append(f"added a last line to {layout.PARAMS}, which lets you delete any section")
    yield from done
