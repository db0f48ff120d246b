"""Lehner et al. 2014: MFCCs, fluctogram, flatness, contraction and vocal variance; a forest of 128 trees.

Reconstructed: the smallest leaf, and the median's width. Departure: 15 bands, because the audio is at 16 kHz.
"""

from singdet.lab.methods.classical import Classical
from singdet.lab.parts.classifiers import Classifier, Forest
from singdet.lab.parts.smoothers import Median, Smoother
from singdet.lab.settings import Name


class Lehner2014(Classical):
    paper = "Lehner et al. 2014"

    features: Name = "lehner2014"
    classifier: Classifier = Forest(kind="forest")
    smooth: list[Smoother] = [Median(kind="median", width_s=1.4)]
