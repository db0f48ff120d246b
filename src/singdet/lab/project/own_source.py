"""Turning what a user added to a project's copy of singdet 0.2 into plug-ins."""

import ast
import hashlib
import json
from dataclasses import dataclass
from importlib.util import resolve_name
from pathlib import Path

from singdet import plugins
from singdet.lab import layout

FOLDER = Path("src/singdet")
RELEASED: dict[str, str] = json.loads(Path(__file__).with_name("files_of_0_2_0.json").read_bytes())
MOVED = {
    f"singdet.lab.{module}": f"singdet.lab.{package}.{module}"
    for package, modules in {
        "corpora": "corpus download draws duplicates splits",
        "evaluation": "comparison predictions results",
        "project": "space",
        "training": "recipe records",
    }.items()
    for module in modules.split()
} | {"singdet.lab.training.cells": "singdet.lab.methods._cells"}


@dataclass(frozen=True)
class Change:
    path: Path
    plugin: Path | None  # where it lives on; None for an edit to singdet itself, which no plug-in can carry

    @property
    def is_new(self) -> bool:
        return self.path.as_posix() not in RELEASED


def is_as_released(path: Path) -> bool:
    content = path.read_bytes().replace(b"\r\n", b"\n")  # git may have changed the line ends
    return hashlib.sha256(content).hexdigest()[:16] == RELEASED.get(path.as_posix())


def changes() -> list[Change]:
    files = (path for path in sorted(FOLDER.rglob("*")) if path.is_file() and "__pycache__" not in path.parts)
    return [Change(path, _plugin_for(path)) for path in files if not is_as_released(path)]


def as_plugin(change: Change, everything: list[Change]) -> bytes:
    """The file, with its imports pointing at where the modules now are."""
    source = change.path.read_bytes()
    if change.path.suffix != ".py":
        return source
    moved = MOVED | {_module(other.path): _module(other.plugin) for other in everything if other.plugin}
    moved.pop(_module(change.path), None)
    package = _module(change.path.parent)
    try:
        imports = [
            node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Import | ast.ImportFrom)
        ]
    except SyntaxError:
        return source
    lines = source.removeprefix(b"\xef\xbb\xbf").splitlines(keepends=True)
    for node in sorted(imports, key=lambda node: (node.lineno, node.col_offset), reverse=True):
        assert node.end_lineno
        if statements := _redirected(node, package, moved):
            before, after = lines[node.lineno - 1][: node.col_offset], lines[node.end_lineno - 1]
            middle = "; ".join(statements).encode()
            lines[node.lineno - 1 : node.end_lineno] = [before + middle + after[node.end_col_offset :]]
    return b"".join(lines)


def _plugin_for(path: Path) -> Path | None:
    is_new = path.as_posix() not in RELEASED
    for package, subfolder in plugins.SUBFOLDERS.items():
        home = FOLDER.parent.joinpath(*package.split("."))
        if path.is_relative_to(home) and (is_new or not path.name.startswith("_")):
            return layout.PLUGINS / subfolder / path.relative_to(home)
    is_code = path.suffix == ".py" and "labels" not in path.parts
    return layout.PLUGINS / path.relative_to(FOLDER) if is_new and is_code else None


def _module(path: Path) -> str:
    parts = path.with_suffix("").parts
    return ".".join(part for part in parts[parts[0] == "src" :] if part != "__init__")


def _redirected(node: ast.Import | ast.ImportFrom, package: str, moved: dict[str, str]) -> list[str]:
    """The statements that replace an import; none if it can stay."""
    if isinstance(node, ast.Import):
        if not any(alias.asname and alias.name in moved for alias in node.names):
            return []
        return [f"import {ast.unparse(ast.alias(moved.get(a.name, a.name), a.asname))}" for a in node.names]
    origin = resolve_name("." * node.level + (node.module or ""), package)
    by_origin: dict[str, list[str]] = {}
    for alias in node.names:
        submodule = moved.get(f"{origin}.{alias.name}")
        home, _, name = (submodule or f"{moved.get(origin, origin)}.{alias.name}").rpartition(".")
        bound = alias.asname or alias.name
        by_origin.setdefault(home, []).append(name if name == bound else f"{name} as {bound}")
    if list(by_origin) == [origin] and not node.level:
        return []
    return [f"from {home} import {', '.join(names)}" for home, names in by_origin.items()]
