"""The job that tries whether networks can be built, before anything is trained."""

from dataclasses import replace

import numpy as np

from singdet import plugins
from singdet.detection.sliding import CLIP_SAMPLES
from singdet.errors import SingdetError
from singdet.features import FeatureSet
from singdet.lab.training.recipe import Recipe


def find(recipes: list[Recipe]) -> list[str]:
    """For each network, why it cannot be built on its features; empty if it can."""
    from singdet.lab.training import model
    from singdet.lab.training.devices import Devices

    Devices()
    reasons = []
    for recipe in recipes:
        try:
            bins = {name: _bins(extract) for name, extract in recipe.feature_sets().items()}
            model.build(recipe, {name: (np.zeros(count), np.ones(count)) for name, count in bins.items()})
            reasons.append("")
        except SingdetError as error:
            reasons.append(str(error))
        except Exception as error:  # a plug-in can raise anything
            reasons.append(plugins.explain(error))
    return reasons


def _bins(extract: FeatureSet) -> int:
    if getattr(extract, "separator", None):  # it may not be trained yet, and changes no shape
        extract = replace(extract, separator=None)  # type: ignore[call-arg]
    return int(extract(np.zeros(CLIP_SAMPLES, np.float32)).shape[1])
