"""Any folder of audio, without labels, for students to learn from. All of it is for training."""

from functools import partial
from pathlib import Path

from singdet import audio
from singdet.lab.datasets import Listing, Track, index, place, uniform

CREDIT = "Unlabelled audio, model-labelled by a teacher"
SYNTHETIC = False


def read(root: Path) -> Listing:
    files = index(root, audio.SUFFIXES, place)
    return Listing(
        [Track(name, partial(uniform, path, vocal=False), "train") for name, path in files.items()]
    )
