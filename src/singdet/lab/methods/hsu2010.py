"""Hsu and Jang 2010: MFCCs with two derivatives, and an HMM whose states are mixtures, decoded by Viterbi.

Departure: there are two states, because our labels do not tell voiced from unvoiced singing.
Reconstructed: the transition probabilities.
"""

from singdet.lab.methods.classical import Classical
from singdet.lab.parts.classifiers import Classifier, Gmm
from singdet.lab.parts.smoothers import Smoother, Viterbi
from singdet.lab.settings import Name


class Hsu2010(Classical):
    paper = "Hsu and Jang 2010"

    features: Name = "hsu2010"
    classifier: Classifier = Gmm(kind="gmm")
    smooth: list[Smoother] = [Viterbi(kind="viterbi", stay_s=10)]
