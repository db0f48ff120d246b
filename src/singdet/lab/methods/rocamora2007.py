"""Rocamora and Herrera 2007: statistics of MFCCs, spectral descriptors and the harmonic coefficient; an SVM.

Reconstructed: the block of one second, the SVM's settings, and its sample of the training frames.
"""

from singdet.lab.methods.classical import Classical
from singdet.lab.parts.classifiers import Classifier, Svm
from singdet.lab.settings import Name


class Rocamora2007(Classical):
    paper = "Rocamora and Herrera 2007"

    features: Name = "rocamora2007"
    classifier: Classifier = Svm(kind="svm")
