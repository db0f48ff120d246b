"""Berenzweig and Ellis 2001: statistics of a speech recogniser's posteriors, classified by an HMM.

Reconstructed: the recogniser (see the `posteriors` features), the block of one second, and the HMM's size.
"""

from singdet.lab.methods.classical import Classical
from singdet.lab.parts.classifiers import Classifier, Hmm
from singdet.lab.settings import Name


class Berenzweig2001(Classical):
    paper = "Berenzweig and Ellis 2001"

    features: Name = "berenzweig2001"
    classifier: Classifier = Hmm(kind="hmm", states=1, stay_frames=10)
