"""The Jamendo Corpus, in either of its layouts.

The public archive has `audio/`, `labels/` and `filelists/{train,valid,test}`. The author's older
ones have `train/`, `valid/`, `test/` and `jamendo_lab/`.
"""

from pathlib import Path

from singdet import audio, labels, text
from singdet.errors import SingdetError
from singdet.lab.datasets import SPLITS, Listing, Track, index, loader, split_of, stem

CREDIT = "Jamendo Corpus (Ramona, Richard and David 2008); Creative Commons, song by song"
SYNTHETIC = False


def read(root: Path) -> Listing:
    if (root / "jamendo_lab").is_dir():
        songs, annotations = index(root, audio.SUFFIXES), index(root / "jamendo_lab", {".lab"})
        splits = {name: split_of(path.relative_to(root).as_posix()) for name, path in songs.items()}
        missing = sorted(set(annotations) - set(songs))
    else:
        songs, annotations = index(root / "audio", audio.SUFFIXES), index(root / "labels", {".lab"})
        splits = _filelists(root / "filelists")
        missing = [f"{name} ({split})" for name, split in splits.items() if name not in songs]
    if stray := [path for name, path in songs.items() if not splits.get(name)]:
        raise SingdetError(f"{stray[0]}: is in none of train, valid and test; add it to one, or remove it")
    tracks = [
        Track(name, loader(songs[name], annotations.get(name), labels.read), split, audio.artist(songs[name]))
        for name, split in splits.items()
        if name in songs
    ]
    return Listing(tracks, missing)


def _filelists(folder: Path) -> dict[str, str | None]:
    splits: dict[str, str | None] = {}
    for split in SPLITS:
        for line in filter(None, map(str.strip, text.read(folder / split).split("\n"))):
            name = stem(line) if Path(line).suffix.lower() in audio.SUFFIXES else text.composed(line)
            if splits.setdefault(name, split) != split:
                raise SingdetError(f"{folder / split}: {name} is also in {splits[name]}; list it once")
    return splits
