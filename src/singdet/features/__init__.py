"""Feature sets, one a file. Each maps samples `(n,)` to a plane `(frames, bins)`, or a batch of either."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, ClassVar

from singdet import plugins
from singdet.timeline import Array


@dataclass(frozen=True)
class FeatureSet:
    """The fields of a subclass are its settings, in params.yaml and in bundles alike."""

    __pydantic_config__: ClassVar[dict[str, str]] = {"extra": "forbid"}
    # True of sets that give exactly one row for each `hop_samples`. The lab computes them along whole
    # songs, once, where it computes the others for each clip.
    songwise: ClassVar[bool] = False

    def __call__(self, samples: Array) -> Array:
        raise NotImplementedError

    def fetch(self, folder: Path | None = None) -> None:
        """Find any pretrained weights, in `folder` or else by downloading them."""

    def files(self) -> list[Path]:
        """The files of the project that its values depend on."""
        return []

    def kinds(self) -> list[str]:
        """Its own kind, and those of its parts."""
        return [module.rpartition(".")[2] for module in self.modules()]

    def modules(self) -> list[str]:
        """The module that defines it, and those of its parts."""
        return [type(self).__module__]

    def describe(self) -> dict[str, Any]:
        return {"kind": self.kinds()[0], **asdict(self)}


def find(kind: str) -> type[FeatureSet]:
    found: type[FeatureSet] = plugins.subclass_in(plugins.load(__name__, kind), FeatureSet)
    return found


def restore(description: dict[str, Any]) -> FeatureSet:
    """The inverse of `FeatureSet.describe`."""
    settings = dict(description)
    return find(settings.pop("kind"))(**settings)
