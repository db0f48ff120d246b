"""Vembu and Baumann 2005: MFCC, PLP and LFPC together, classified by a small neural network.

Reconstructed: the block length, and the network's size and training.
"""

from singdet.lab.methods.classical import Classical
from singdet.lab.parts.classifiers import Classifier, Mlp
from singdet.lab.settings import Name


class Vembu2005(Classical):
    paper = "Vembu and Baumann 2005"

    features: Name = "vembu2005"
    classifier: Classifier = Mlp(kind="mlp")
