"""Regnier and Peeters 2009: thresholds on the vibrato and tremolo of partials, and short gaps closed.

Reconstructed: the tracker and its thresholds (see the `vibrato` features), and a fitted threshold on the
share of partials that pass, in place of the paper's grouping of harmonics.
"""

from singdet.lab.methods.classical import Classical
from singdet.lab.parts.classifiers import Classifier, Rule
from singdet.lab.parts.smoothers import MinDuration, Smoother
from singdet.lab.settings import Name


class Regnier2009(Classical):
    paper = "Regnier and Peeters 2009"

    features: Name = "regnier2009"
    classifier: Classifier = Rule(kind="rule")
    smooth: list[Smoother] = [MinDuration(kind="min_duration", gaps_s=1)]
