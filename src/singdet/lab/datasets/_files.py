"""Finding a corpus's files. Audio is matched to labels by stem, whatever its extension."""

import unicodedata
from collections.abc import Collection
from pathlib import Path

from singdet.errors import SingdetError


def stem(path: Path | str) -> str:
    """The name without its extension, in the one Unicode form that all systems are compared in."""
    return unicodedata.normalize("NFC", Path(path).stem)


def by_stem(folder: Path, suffixes: Collection[str]) -> dict[str, Path]:
    """The files with these suffixes at any depth, apart from hidden ones."""
    if not folder.is_dir():
        raise SingdetError(f"{folder}: no such folder; check the corpus's name and root")
    found: dict[str, Path] = {}
    for path in sorted(folder.rglob("[!.]*")):
        if path.suffix.lower() in suffixes and found.setdefault(stem(path), path) != path:
            raise SingdetError(f"{found[stem(path)]} and {path} have one name; remove one of them")
    return found


def labels_of(audio: Path, labels: dict[str, Path]) -> Path:
    if stem(audio) not in labels:
        raise SingdetError(f"{audio}: has no label file; add its labels or remove the audio")
    return labels[stem(audio)]
