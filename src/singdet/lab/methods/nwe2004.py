"""Nwe et al. 2004: harmonic-attenuated LFPC, a multi-model HMM, and a second HMM bootstrapped on the song.

Reconstructed: the attenuation and all sizes. The paper has a model for each section, tempo and loudness;
without such labels, ours are for clusters of similar songs.
"""

from singdet.lab.methods.classical import Classical
from singdet.lab.parts.adaptation import Adaptation
from singdet.lab.parts.classifiers import Classifier, Hmm
from singdet.lab.settings import Name


class Nwe2004(Classical):
    paper = "Nwe et al. 2004"

    features: Name = "nwe2004"
    classifier: Classifier = Hmm(kind="hmm", models=3, stay_frames=1000)
    adapt: Adaptation | None = Adaptation(classifier=Hmm(kind="hmm", states=2))
