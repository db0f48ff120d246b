"""Lehner et al. 2013: 30 MFCCs and their deltas over 800 ms, a random forest, and a median filter.

Reconstructed: the smallest leaf. Departure: the frame's energy stands in for the 0th MFCC.
"""

from singdet.lab.methods.classical import Classical
from singdet.lab.parts.classifiers import Classifier, Forest
from singdet.lab.parts.smoothers import Median, Smoother
from singdet.lab.settings import Name


class Lehner2013(Classical):
    paper = "Lehner et al. 2013"

    features: Name = "lehner2013"
    classifier: Classifier = Forest(kind="forest")
    smooth: list[Smoother] = [Median(kind="median", width_s=1.4)]
