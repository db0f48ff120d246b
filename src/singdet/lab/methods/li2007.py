"""Li and Wang 2007: MFCC, LPC, PLP and the 4 Hz harmonic coefficient; two mixtures, decoded by Viterbi.

The paper trains on stems mixed at several ratios. Reconstructed: the mixtures' size and, for songs
without stems, those mixes, which add another song's accompaniment at a random level.
"""

from singdet.lab.methods.classical import Classical
from singdet.lab.parts.classifiers import Classifier, Gmm
from singdet.lab.parts.smoothers import Smoother, Viterbi
from singdet.lab.settings import Augment, Name


class Li2007(Classical):
    paper = "Li and Wang 2007"

    features: Name = "li2007"
    classifier: Classifier = Gmm(kind="gmm")
    smooth: list[Smoother] = [Viterbi(kind="viterbi")]
    augment: Augment | None = Augment(speed=0, filter_db=0, gain_db=0, noise=0, mix=1, copies=0.5)
