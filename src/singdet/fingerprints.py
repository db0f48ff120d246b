"""Short hashes of settings, and of all the code that some modules can run.

A fingerprint follows every form of import through singdet and the project's plug-ins. It leaves out comments,
docstrings and layout, and is the same on every supported Python.
"""

import ast
import hashlib
import json
from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache
from importlib.util import resolve_name
from pathlib import Path
from typing import Any

from singdet import plugins
from singdet.errors import SettingsError

PACKAGE = Path(__file__).parent
# These name, show, store or schedule work, and cannot change a result.
INERT = {"singdet"} | {
    f"singdet.{module}"
    for module in (
        "detection.registry errors files fingerprints lab lab.jobs lab.layout plugins progress runtime"
    ).split()
}


def digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def fingerprint(modules: Iterable[str], *, ignoring: Collection[str] = ()) -> str:
    return digest(by_module(modules, ignoring=ignoring))


def by_module(modules: Iterable[str], *, ignoring: Collection[str] = ()) -> dict[str, str]:
    """A hash of each of these modules and of all that they import. It is empty for another library's."""
    found: dict[str, str] = {}
    waiting = list(modules)
    while waiting:
        module = waiting.pop()
        if not module or module in found or module in INERT or module in ignoring:
            continue
        waiting.append(module.rpartition(".")[0])  # its package runs first
        if module.partition(".")[0] not in ("singdet", plugins.PACKAGE):
            found[module.partition(".")[0]] = ""
        elif path := source_of(module):
            package = module if path.name == "__init__.py" else module.rpartition(".")[0]
            found[module], imported = _analysed(path.read_bytes(), package, str(path))
            waiting += imported
    return found


def source_of(module: str) -> Path | None:
    top, *rest = module.split(".")
    if not (root := PACKAGE if top == "singdet" else plugins.folder()):
        return None
    base = root.joinpath(*rest)
    # Compared with the listing, because some file systems would take the class `Stft` for stft.py.
    candidates = (base / "__init__.py", base.with_suffix(".py"))
    return next((path for path in candidates if path.is_file() and base.name in _stems(base.parent)), None)


def _stems(folder: Path) -> set[str]:
    return {path.name.removesuffix(".py") for path in folder.iterdir()}


@lru_cache(maxsize=1024)
def _analysed(source: bytes, package: str, path: str) -> tuple[str, list[str]]:
    try:
        tree = ast.parse(source, path)
        return digest(_plain(tree)), list(_imports(tree, package))
    except (SyntaxError, ImportError) as error:
        raise SettingsError(f"{path}: {error}") from None


def _imports(tree: ast.AST, package: str) -> Iterator[str]:
    for node in ast.walk(tree):
        match node:
            case ast.Import(names):
                yield from (alias.name for alias in names)
            case ast.ImportFrom(module, names, level):
                origin = resolve_name("." * level + (module or ""), package)
                yield from (origin, *(f"{origin}.{alias.name}" for alias in names))
            case ast.Call(
                ast.Name("import_module" | "__import__") | ast.Attribute(attr="import_module"),
                [ast.Constant(str(name)), *_],
            ):
                yield resolve_name(name, package)


def _plain(node: Any) -> Any:
    """The tree as lists and text. `ast.dump` would not do: Pythons differ in their empty fields."""
    match node:
        case list():
            return [_plain(item) for item in node if not _is_docstring(item)]
        case ast.Constant(value):
            return ascii(value)
        case ast.JoinedStr(values):  # some versions pad an f-string with empty text, or unwrap a plain one
            parts = [_plain(part) for part in values if getattr(part, "value", None) != ""]
            return parts[0] if len(parts) == 1 else parts
        case ast.AST():
            fields = {name: _plain(value) for name, value in ast.iter_fields(node)}
            return [type(node).__name__, {name: v for name, v in fields.items() if v not in (None, [])}]
    return node


def _is_docstring(node: Any) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
