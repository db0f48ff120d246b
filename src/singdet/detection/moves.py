"""Recognising the inputs of an output folder after they, or it, have been moved or copied."""

import os
from collections import defaultdict
from pathlib import Path

from singdet.detection import identity
from singdet.detection.memory import Entry, size_and_time
from singdet.text import composed

# What a file is known by: its fingerprint, or else its size and the time of its last write.
Mark = str | tuple[int, int] | None


class Moves:
    """`entries` are those that this run does not ask for. `folder` is the output folder's real path."""

    def __init__(self, entries: dict[bytes, Entry], folder: Path) -> None:
        self._entries, self._folder = dict(entries), folder
        self._carried: dict[bytes, bytes] = {}  # by the place that they have now
        self._alike: dict[tuple[str, int], list[bytes]] = defaultdict(list)  # by name and size
        self._marked: dict[tuple[str, int], dict[Mark, list[bytes]]] = {}
        for key, entry in entries.items():
            path = Path(os.fsdecode(key))
            if entry.folder not in ("", str(folder)) and path.is_relative_to(entry.folder):
                self._carried[os.fsencode(folder / path.relative_to(entry.folder))] = key
            if entry.size_and_time:
                self._alike[composed(path.name), entry.size_and_time[0]].append(key)

    def carried_to(self, place: bytes) -> bytes | None:
        """The key of a song that went along within the output folder. It may have changed since."""
        key = self._carried.get(place)
        return key if key and self._entries.pop(key, None) else None

    def same_as(self, path: Path, name: Path) -> bytes | None:
        """The key of the same audio under the same name, if that is no longer an input of its own."""
        seen = size_and_time(identity.stamp(path))
        if not seen or (group := (composed(path.name), seen[0])) not in self._alike:
            return None
        marked = self._marks_of(group)
        keys = marked.get(identity.fingerprint_at(path), []) + marked.get(seen, [])
        keys = [key for key in keys if key in self._entries]
        if not keys:
            return None
        # Of several copies, the one whose results are already where this input's belong.
        key = max(keys, key=lambda key: Path(self._entries[key].stem).parent == name.parent)
        del self._entries[key]
        return key

    def _marks_of(self, group: tuple[str, int]) -> dict[Mark, list[bytes]]:
        if group not in self._marked:
            self._marked[group] = defaultdict(list)
            for key in self._alike[group]:
                entry = self._entries.get(key)
                # A duplicate that is still in its place is another input, unless the output folder is a copy.
                if entry and (entry.folder != str(self._folder) or not os.path.lexists(key)):
                    self._marked[group][_mark(key, entry)].append(key)
        return self._marked[group]


def is_displaced(path: Path, entry: Entry) -> bool:
    """Whether other audio in another folder has come to this path, as when drives are swapped.

    Other audio in the same folder is a new version of the song.
    """
    if not entry.parent_inode or size_and_time(identity.stamp(path)) == entry.size_and_time:
        return False
    if identity.parent_inode(path) in (0, entry.parent_inode):
        return False
    return identity.fingerprint_at(path) not in ("", entry.fingerprint)


def offline_key(key: bytes, entry: Entry) -> bytes:
    """A place where no file is, and from which a displaced song is found again by its name and audio."""
    path = Path(os.fsdecode(key))
    return os.fsencode(path.parent / f".offline {entry.fingerprint}" / path.name)


def _mark(key: bytes, entry: Entry) -> Mark:
    """An entry of version 1 has no fingerprint, but its file may still be there to take one from."""
    if entry.fingerprint:
        return entry.fingerprint
    path = Path(os.fsdecode(key))
    is_unchanged = size_and_time(identity.stamp(path)) == entry.size_and_time
    return (is_unchanged and identity.fingerprint_at(path)) or entry.size_and_time
