"""Lukashevich et al. 2007: MFCCs, a Gaussian mixture for each class, and ARMA smoothing of their ratio.

Reconstructed: the mixtures' size and the filter, whose coefficients the paper fits to each song.
"""

from singdet.lab.methods.classical import Classical
from singdet.lab.parts.classifiers import Classifier, Gmm
from singdet.lab.parts.smoothers import Arma, Smoother
from singdet.lab.settings import Name


class Lukashevich2007(Classical):
    paper = "Lukashevich et al. 2007"

    features: Name = "lukashevich2007"
    classifier: Classifier = Gmm(kind="gmm")
    smooth: list[Smoother] = [Arma(kind="arma")]
