"""Ramona et al. 2008: many descriptors at two time scales, an SVM, a silence gate, and short gaps closed.

Reconstructed: the list of descriptors, from which the paper selects automatically; the SVM's settings and
its sample of the training frames; and the gate's level.
"""

from singdet.lab.methods.classical import Classical
from singdet.lab.parts.classifiers import Classifier, Svm
from singdet.lab.parts.smoothers import Gate, MinDuration, Smoother
from singdet.lab.settings import Name


class Ramona2008(Classical):
    paper = "Ramona et al. 2008"

    features: Name = "ramona2008"
    classifier: Classifier = Svm(kind="svm", most_frames=15_000)
    smooth: list[Smoother] = [MinDuration(kind="min_duration"), Gate(kind="gate")]
