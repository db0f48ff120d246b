"""Maddage et al. 2004: a threshold on the twice-iterated composite Fourier transform of each beat.

Reconstructed: the statistic (see the `ticft` features). The threshold is fitted on the training songs, and
the paper's corrections from bar and chord structure are left out.
"""

from singdet.lab.methods.classical import Classical
from singdet.lab.parts.classifiers import Classifier, Rule
from singdet.lab.settings import Name


class Maddage2004(Classical):
    paper = "Maddage et al. 2004"

    features: Name = "maddage2004"
    classifier: Classifier = Rule(kind="rule")
