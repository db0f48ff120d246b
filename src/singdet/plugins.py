"""Feature sets, methods and corpus readers are found by the name of their file."""

import importlib
import pkgutil
from functools import cache
from types import ModuleType
from typing import Any

from singdet.errors import SettingsError


def names(package: str) -> list[str]:
    """The plug-ins of a package: every module whose name has no leading underscore."""
    modules = pkgutil.iter_modules(importlib.import_module(package).__path__)
    return sorted(module.name for module in modules if not module.name.startswith("_"))


@cache
def load(package: str, name: str) -> ModuleType:
    if name not in names(package):
        raise SettingsError(f"{name!r} is unknown; choose from {', '.join(names(package))}")
    return importlib.import_module(f"{package}.{name}")


def subclass_in(module: ModuleType, base: type) -> Any:
    """The one subclass of `base` that the module defines."""
    (found,) = (
        value
        for value in vars(module).values()
        if isinstance(value, type) and issubclass(value, base) and value.__module__ == module.__name__
    )
    return found
