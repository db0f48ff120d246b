"""The research pipeline. `Project` opens a project's results in Python."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from singdet.lab.notebook import Project

__all__ = ["Project"]


def __getattr__(name: str) -> Any:
    # Loaded on first use, because every stage and job imports this package.
    if name in __all__:
        return getattr(import_module("singdet.lab.notebook"), name)
    raise AttributeError(f"module 'singdet.lab' has no attribute {name!r}")
