"""Methods, one a file, and all that a plug-in needs to write one.

Each file defines one subclass of `Method`, whose fields are its settings. Keras and scikit-learn are imported
inside the functions that need them: every stage reads these settings, and few have to pay for TensorFlow.
"""

from typing import Any

from singdet import plugins
from singdet.detection.sliding import Window
from singdet.lab.methods._base import Method, Network, Tensor
from singdet.lab.methods._frames import CentreFrameCnn, FrameNetwork, Songwise, SongwiseNetwork, gated
from singdet.lab.methods._layers import classify, dropout, paper_cnn, require_samples

__all__ = [
    "CentreFrameCnn",
    "FrameNetwork",
    "Method",
    "Network",
    "Songwise",
    "SongwiseNetwork",
    "Tensor",
    "Window",
    "classify",
    "dropout",
    "gated",
    "paper_cnn",
    "require_samples",
]


def find(name: str) -> type[Method]:
    found: type[Method] = plugins.subclass_in(plugins.load(__name__, name), Method)
    return found


def parse(settings: dict[str, Any]) -> Method:
    return find(str(settings.get("method"))).model_validate(settings)
