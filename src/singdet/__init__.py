"""Singing-voice detection. `detect` finds the vocals in a file or an array."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from singdet.errors import SingdetError

if TYPE_CHECKING:
    from singdet.detection.detector import Detection, Detector, detect

__all__ = ["Detection", "Detector", "SingdetError", "detect"]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that the command line can limit NumPy's threads before NumPy starts.
    if name in __all__:
        return getattr(import_module("singdet.detection.detector"), name)
    raise AttributeError(f"module 'singdet' has no attribute {name!r}")
