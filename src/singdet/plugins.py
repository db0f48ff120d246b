"""Feature sets, methods and corpus readers are found by the name of their file.

A project's own lie in its `plugins` folder, which is imported as the package `plugins`. One of them takes the
place of a built-in one of the same name.
"""

import importlib
import os
import pkgutil
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from importlib.machinery import ModuleSpec
from importlib.util import module_from_spec
from pathlib import Path
from types import ModuleType
from typing import Any

from singdet.errors import SettingsError

PACKAGE, VARIABLE = "plugins", "SINGDET_PLUGINS"
# The built-in packages that a project can add to, each with its subfolder in `plugins`.
SUBFOLDERS = {
    "singdet.features": "features",
    "singdet.lab.datasets": "datasets",
    "singdet.lab.methods": "methods",
}
_chosen: ContextVar[Path | None] = ContextVar("plug-in folder")


class UnknownName(SettingsError):
    """No file has the name that was asked for."""


def folder() -> Path | None:
    """The one that `using` chose, or that of the project in the current folder, or `SINGDET_PLUGINS`."""
    if Path("params.yaml").is_file() and Path(PACKAGE).is_dir():
        return _chosen.get(Path(PACKAGE).resolve())
    return _chosen.get(Path(os.environ[VARIABLE]).resolve() if os.environ.get(VARIABLE) else None)


@contextmanager
def using(chosen: Path | None) -> Iterator[None]:
    """Look for plug-ins in this folder or, with None, nowhere."""
    token = _chosen.set(chosen and chosen.resolve())
    try:
        yield
    finally:
        _chosen.reset(token)


def names(package: str) -> list[str]:
    """Every module of the package, and of its plug-ins, whose name has no leading underscore."""
    return sorted({*_built_in(package), *own_names(package)})


def own_names(package: str) -> list[str]:
    root = folder()
    return _modules_in(str(root / SUBFOLDERS[package])) if root and package in SUBFOLDERS else []


def require(package: str, name: str) -> None:
    if name not in names(package):
        raise UnknownName(f"{name!r} is unknown; choose from {', '.join(names(package))}")


def load(package: str, name: str) -> ModuleType:
    require(package, name)
    if name in own_names(package):
        return _import_own(f"{PACKAGE}.{SUBFOLDERS[package]}.{name}")
    return importlib.import_module(f"{package}.{name}")


def subclass_in(module: ModuleType, base: type) -> Any:
    """The one subclass of `base` that the module defines, apart from any whose name starts with `_`."""
    found = [
        value
        for name, value in vars(module).items()
        if isinstance(value, type) and issubclass(value, base) and value.__module__ == module.__name__
        if not name.startswith("_")
    ]
    if len(found) != 1:
        raise SettingsError(
            f"{module.__file__} should define one subclass of {base.__name__}, and defines {len(found)}"
        )
    return found[0]


def register() -> None:
    """Let `import plugins...` reach the current folder of plug-ins, and no longer an earlier one."""
    root, present = folder(), sys.modules.get(PACKAGE)
    if not root or str(root) in getattr(present, "__path__", []):
        return
    if present and getattr(present, "__file__", None):
        raise SettingsError(f"{root} cannot be imported, because {present.__file__} has taken its name")
    for name in [name for name in sys.modules if name.partition(".")[0] == PACKAGE]:
        del sys.modules[name]
    specification = ModuleSpec(PACKAGE, None, is_package=True)
    specification.submodule_search_locations = [str(root)]
    sys.modules[PACKAGE] = module_from_spec(specification)


def explain(error: Exception) -> str:
    """An error in a user's code, with the line of the plug-in that it came from."""
    frames = traceback.extract_tb(error.__traceback__)
    places = [f"{f.filename} line {f.lineno}: " for f in frames if f.filename.startswith(str(folder()))]
    return f"{''.join(places[-1:])}{type(error).__name__}: {error}"


def _import_own(module: str) -> ModuleType:
    register()
    try:
        return importlib.import_module(module)
    except Exception as error:  # a plug-in can raise anything
        raise SettingsError(f"{module} cannot be imported: {explain(error)}") from error


@cache
def _built_in(package: str) -> list[str]:
    return _modules_in(*importlib.import_module(package).__path__)


def _modules_in(*paths: str) -> list[str]:
    return [module.name for module in pkgutil.iter_modules(paths) if not module.name.startswith("_")]
