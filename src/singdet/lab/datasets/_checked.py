"""The lists in which users say that a song's labels are right as singdet wrote them.

A folder's `checked.list` has a line for each such song in it: a hash of the labels, then the song's
name. With the hash, a check holds for the labels that were checked, and not for later ones.
"""

import hashlib
import re
from collections import Counter
from collections.abc import Collection
from pathlib import Path

from singdet import files, labels, text
from singdet.errors import LabelError
from singdet.lab.datasets._files import files_in

LIST = "checked.list"
HEADING = "# Songs whose labels are checked. Add one with `singdet data checked`; delete a line to undo it.\n"
ENTRY = re.compile(r"([0-9a-f]{16})\s+(.+)")


def record(folder: Path, label_files: dict[str, Path]) -> None:
    """Add songs of this folder to its list, each by its name and one of its label files."""
    path = folder / LIST
    entries = _entries(path) if path.exists() else {}
    entries |= {_spelt(name): _digest(label_file) for name, label_file in label_files.items()}
    files.write_text(path, HEADING + "".join(f"{entries[name]}  {name}\n" for name in sorted(entries)))


def among(root: Path, label_files: dict[str, Path], songs: Collection[str]) -> set[str]:
    """Which of these songs are checked. `songs` are all of the corpus; both are by path within the root."""
    listed = {
        _spelt((path.parent.relative_to(root) / name).as_posix()): digest
        for path in files_in(root, {Path(LIST).suffix})
        if path.name == LIST
        for name, digest in _entries(path).items()
    }
    if not listed:
        return set()
    digests = {name: _digest(path) for name, path in label_files.items()}
    checked = {name for name, digest in digests.items() if listed.get(_spelt(name)) == digest}
    # A renamed song is known by its labels, unless more songs have them than lost their names: clips
    # of one length that are all instrumental have the same labels.
    present = set(map(_spelt, songs))
    orphaned = Counter(digest for name, digest in listed.items() if name not in present)
    claimed = Counter(digest for name, digest in digests.items() if name not in checked)
    return checked | {name for name, digest in digests.items() if 0 < claimed[digest] <= orphaned[digest]}


def _entries(path: Path) -> dict[str, str]:
    entries = {}
    for number, line in enumerate(map(str.strip, text.read(path).split("\n")), start=1):
        if match := ENTRY.fullmatch(line):
            entries[_spelt(match[2])] = match[1]
        elif line and not line.startswith("#"):
            raise LabelError(
                f"{path} line {number}: cannot read {line[:60]!r}; "
                "delete that line, and add songs with `singdet data checked FILE...`"
            )
    return entries


def _spelt(name: str) -> str:
    """As it reads back from one line of text."""
    return text.printable(text.composed(name)).strip()


def _digest(label_file: Path) -> str:
    """The same for the same vocals, in whatever format."""
    spans = " ".join(f"{start_s:.3f}-{end_s:.3f}" for start_s, end_s in labels.read_alone(label_file))
    return hashlib.sha256(spans.encode()).hexdigest()[:16]
