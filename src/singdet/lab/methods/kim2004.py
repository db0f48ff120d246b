"""Kim and Sikora 2004: MPEG-7 audio spectrum projection, classified by HMMs.

Reconstructed: all sizes. One basis of principal components serves both classes; MPEG-7 has one for each.
"""

from singdet.lab.methods.classical import Classical
from singdet.lab.parts.classifiers import Classifier, Hmm
from singdet.lab.settings import Name, Whole


class Kim2004(Classical):
    paper = "Kim and Sikora 2004"

    features: Name = "kim2004"
    classifier: Classifier = Hmm(kind="hmm", states=7, stay_frames=1000)
    projection: Whole = 23
