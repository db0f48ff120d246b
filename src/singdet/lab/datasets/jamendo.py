"""The Jamendo Corpus: `audio/`, `labels/*.lab` and `filelists/{train,valid,test}`."""

from functools import partial
from pathlib import Path

from singdet import audio
from singdet.errors import SingdetError
from singdet.lab.datasets import SPLITS, Listing, Recording, Track
from singdet.lab.datasets._files import by_stem, labels_of, stem
from singdet.labels import lab
from singdet.timeline import SAMPLE_RATE

CREDIT = "Jamendo Corpus (Ramona, Richard and David 2008); Creative Commons, song by song"
SYNTHETIC = False


def read(root: Path) -> Listing:
    songs = by_stem(root / "audio", audio.SUFFIXES)
    labels = by_stem(root / "labels", {".lab"})
    split_of: dict[str, str] = {}
    for split in SPLITS:
        filelist = root / "filelists" / split
        for line in filelist.read_text(encoding="utf-8-sig").splitlines():
            if line.strip() and split_of.setdefault(name := stem(line.strip()), split) != split:
                raise SingdetError(f"{filelist}: {name} is also in {split_of[name]}; list it once")
    return Listing(
        tracks=[
            Track(name, name, partial(_load, songs[name], labels), split)
            for name, split in split_of.items()
            if name in songs
        ],
        missing=[f"{name} ({split})" for name, split in split_of.items() if name not in songs],
    )


def _load(path: Path, labels: dict[str, Path]) -> Recording:
    samples = audio.load(path)
    return Recording(samples, lab.read(labels_of(path, labels), len(samples) / SAMPLE_RATE))
