"""Dittmar et al. 2015: `lehner2014`, and then a forest trained on the song's own confident frames.

Reconstructed: which frames count as confident, the second forest's size, and the mean of the two answers.
"""

from singdet.lab.methods.classical import Classical
from singdet.lab.parts.adaptation import Adaptation
from singdet.lab.parts.classifiers import Classifier, Forest
from singdet.lab.parts.smoothers import Median, Smoother
from singdet.lab.settings import Name


class Dittmar2015(Classical):
    paper = "Dittmar et al. 2015"

    features: Name = "lehner2014"
    classifier: Classifier = Forest(kind="forest")
    smooth: list[Smoother] = [Median(kind="median", width_s=1.4)]
    adapt: Adaptation | None = Adaptation(classifier=Forest(kind="forest", trees=32))
