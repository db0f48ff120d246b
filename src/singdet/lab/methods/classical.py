"""A method made of parts: a stack of features, a classifier of frames, and any smoothers.

The survey's classical methods are this class with other defaults.
"""

from typing import Any

from pydantic import model_validator

from singdet.lab.methods import Songwise
from singdet.lab.parts.adaptation import Adaptation
from singdet.lab.parts.classifiers import Classifier, Forest
from singdet.lab.settings import Name, Whole


class Classical(Songwise):
    paper = "singdet"
    trainer = "singdet.lab.training.classical"
    excerpt_s = (0, 600, 0)  # so a song is read whole, and memory is still bounded

    features: Name = "lehner2013"
    projection: Whole = 0  # reduce the frames to so many principal components
    classifier: Classifier = Forest(kind="forest")
    adapt: Adaptation | None = None

    @model_validator(mode="before")
    @classmethod
    def _complete(cls, settings: dict[str, Any]) -> dict[str, Any]:
        """A classifier without a `kind` changes the method's own."""
        if isinstance(given := settings.get("classifier"), dict) and "kind" not in given:
            return settings | {"classifier": cls.model_fields["classifier"].default.model_dump() | given}
        return settings

    def search_space(self) -> dict[str, Any]:
        return {f"classifier.{name}": entry for name, entry in self.classifier.space.items()}
