"""Feature sets, one a file. Each maps samples `(..., n)` to a plane `(..., frames, bins)`."""

from dataclasses import asdict, dataclass
from typing import Any, ClassVar

from singdet import plugins
from singdet.timeline import Array


@dataclass(frozen=True)
class FeatureSet:
    """The fields of a subclass are its settings, in params.yaml and in bundles alike."""

    __pydantic_config__: ClassVar[dict[str, str]] = {"extra": "forbid"}

    def __call__(self, samples: Array) -> Array:
        raise NotImplementedError

    def describe(self) -> dict[str, Any]:
        return {"kind": type(self).__module__.rpartition(".")[2], **asdict(self)}


def find(kind: str) -> type[FeatureSet]:
    found: type[FeatureSet] = plugins.subclass_in(plugins.load(__name__, kind), FeatureSet)
    return found


def restore(description: dict[str, Any]) -> FeatureSet:
    """The inverse of `FeatureSet.describe`."""
    settings = dict(description)
    return find(settings.pop("kind"))(**settings)
