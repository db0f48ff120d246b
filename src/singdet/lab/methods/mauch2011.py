"""Mauch et al. 2011: MFCCs and features of the predominant melody, classified by an SVM-HMM.

Reconstructed: the melody tracker (see the `melody` features). The paper trains the SVM and its transitions
together; ours is an SVM followed by Viterbi decoding.
"""

from singdet.lab.methods.classical import Classical
from singdet.lab.parts.classifiers import Classifier, Svm
from singdet.lab.parts.smoothers import Smoother, Viterbi
from singdet.lab.settings import Name


class Mauch2011(Classical):
    paper = "Mauch et al. 2011"

    features: Name = "mauch2011"
    classifier: Classifier = Svm(kind="svm")
    smooth: list[Smoother] = [Viterbi(kind="viterbi", stay_s=3)]
