"""An output folder that remembers what it wrote, from which audio and with which model.

That memory is what lets a rerun skip finished files, keep two inputs from sharing a name, and tell its own
files from those that a user has edited.
"""

import csv
import hashlib
import io
import os
import shutil
from collections import Counter
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Any

from singdet.detection import identity
from singdet.detection.analysis import Analysis, Outcome
from singdet.detection.memory import Entry, Memory, size_and_time
from singdet.detection.moves import Moves, is_displaced, offline_key
from singdet.errors import SingdetError
from singdet.files import replacing
from singdet.text import cell, composed

COLUMNS = (
    "file status has_vocals vocal_fraction first_vocal_s last_vocal_s duration_s output error "
    "lost_s track tracks"
).split()
PARTIAL = "partial "  # before the stamp of a result that needed --partial


class Catalogue:
    def __init__(self, folder: Path, analysis: Analysis, *, force: bool) -> None:
        self._folder, self._analysis, self._force = folder, analysis, force
        detector = analysis.detector
        self._settings = f"{detector.identity} {detector.decision} track={analysis.track}"
        self._keys: dict[Path, bytes] = {}
        self._stamps: dict[Path, str] = {}
        folder.mkdir(parents=True, exist_ok=True)
        self._real_folder = folder.resolve()
        self._memory = Memory(folder)
        self._entries = self._memory.entries

    def admit(self, names: dict[Path, Path]) -> list[Path]:
        """Give each input a stem of its own, and return those that are not up to date."""
        self._keys = {path: identity.place(path) for path in names}
        asked = set(self._keys.values())
        self._follow_moves(names, asked)
        owners = {_folded(stem): key for key, entry in self._entries.items() for stem in entry.stems}
        shared = Counter(_folded(_without_suffix(name)) for name in names.values())
        pending = []
        for path, name in names.items():
            key = self._keys[path]
            # An input keeps its stem, unless it is now mirrored into another folder.
            if key not in self._entries or name.parent not in (Path(), Path(self._entries[key].stem).parent):
                stem = next(
                    s for s in _stems(name, shared) if self._claim(owners.get(_folded(s)), key, asked)
                )
                owners[_folded(stem)] = key
                self._assign(key, stem)
            self._stamps[path] = f"{self._settings} {identity.stamp(path)}"
            entry = self._entries[key]
            if self._force or not self._is_current(path, entry):
                pending.append(path)
            elif entry.folder != str(self._real_folder):
                self._remember(path, entry.row)
        return pending

    def store(self, path: Path, outcome: Outcome) -> list[Path]:
        """Write an input's results. Returns the files that were left alone, being the user's."""
        entry = self._entries[self._keys[path]]
        kept = [
            self._folder / (entry.stem + s)
            for s, content in outcome.files.items()
            if not self._write(entry.stem + s, content)
        ]
        for suffix in outcome.files:  # the newest stamp goes last
            entry.stamps.pop(suffix, None)
            entry.stamps[suffix] = PARTIAL * outcome.is_partial + self._stamps[path]
        entry.fingerprint, entry.parent_inode = outcome.fingerprint, identity.parent_inode(path)
        about = {"status": "kept" if kept else "ok", "output": entry.stem + self._analysis.suffix}
        self._remember(path, about | outcome.summary)
        return kept

    def fail(self, path: Path, error: SingdetError) -> None:
        """Record a failure, and withdraw results that came from what the file used to hold."""
        entry = self._entries[self._keys[path]]
        if entry.stamps and _has_changed(path, entry):
            for suffix in entry.stamps:
                try:
                    if self._is_ours(entry.stem + suffix):
                        (self._folder / (entry.stem + suffix)).unlink(missing_ok=True)
                except OSError:  # its row says that it failed, and the next run tries again
                    continue
        self._remember(path, {"status": "failed", "error": str(error).removeprefix(f"{path}: ")})

    def close(self) -> Path:
        """Write the summary of all inputs so far, beside the old one if the user has edited that."""
        table = io.StringIO()
        writer = csv.DictWriter(table, COLUMNS)
        writer.writeheader()
        for entry in sorted(self._entries.values(), key=lambda entry: entry.stem):
            if entry.row:
                writer.writerow({k: cell(v) if isinstance(v, str) else v for k, v in entry.row.items()})
        names = ("summary.csv" if n == 1 else f"summary.{n}.csv" for n in count(1))
        try:
            return self._folder / next(name for name in names if self._write(name, table.getvalue().encode()))
        except OSError as error:
            raise SingdetError(
                f"the summary cannot be written in {self._folder} ({error.strerror})"
            ) from None
        finally:
            self._memory.close()

    def _follow_moves(self, names: dict[Path, Path], asked: set[bytes]) -> None:
        """Give a new input the entry that it had at another place."""
        inside = os.fsencode(self._real_folder) + os.fsencode(os.sep)
        for path, key in self._keys.items():
            # Labels that lie beside a song are that song's, whatever becomes of their folder.
            if (entry := self._entries.get(key)) and not key.startswith(inside) and is_displaced(path, entry):
                self._memory.move(key, offline_key(key, entry))
        new = [path for path, key in self._keys.items() if key not in self._entries]
        if not new:
            return
        moves = Moves({k: entry for k, entry in self._entries.items() if k not in asked}, self._real_folder)
        carried = {path: moves.carried_to(self._keys[path]) for path in new}
        for path in new:
            key = self._keys[path]
            if key not in self._entries and (old_key := carried[path] or moves.same_as(path, names[path])):
                self._memory.move(old_key, key)
                self._entries[key].parent_inode = identity.parent_inode(path)
                self._remember(path, self._entries[key].row)

    def _claim(self, owner: bytes | None, key: bytes, asked: set[bytes]) -> bool:
        """Whether a stem is free. An input that has gone may be on a drive that is unplugged, so its stem
        stays its own for as long as it has results."""
        if owner is None or owner == key or owner not in self._entries:
            return True
        entry = self._entries[owner]
        outputs = (stem + s for stem in entry.stems for s in {*entry.stamps, *self._analysis.suffixes})
        if (
            owner in asked
            or os.path.lexists(owner)
            or any(os.path.lexists(self._folder / o) for o in outputs)
        ):
            return False
        self._memory.forget(owner)
        return True

    def _assign(self, key: bytes, stem: str) -> None:
        """Give an input this stem. What the user has corrected under its former one is copied to it."""
        entry = self._entries.setdefault(key, Entry(stem))
        if entry.stem == stem:
            return
        for suffix in entry.stamps:
            old, new = self._folder / (entry.stem + suffix), self._folder / (stem + suffix)
            try:
                if not self._is_ours(entry.stem + suffix) and self._is_ours(stem + suffix):
                    with replacing(new) as temporary:
                        shutil.copyfile(old, temporary)
            except OSError:  # the correction is still where it was; writing the result will name the cause
                continue
        entry.former_stems = [former for former in entry.stems if former != stem]
        entry.stem, entry.row = stem, {}

    def _is_current(self, path: Path, entry: Entry) -> bool:
        stamps = {self._stamps[path], PARTIAL * self._analysis.partial + self._stamps[path]}
        return (
            entry.row.get("status") in ("ok", "kept")
            and all(entry.stamps.get(suffix) in stamps for suffix in self._analysis.suffixes)
            and all(os.path.exists(self._folder / (entry.stem + s)) for s in self._analysis.suffixes)
            and os.path.isfile(path)
        )

    def _remember(self, path: Path, row: dict[str, Any]) -> None:
        entry = self._entries[self._keys[path]]
        entry.row, entry.folder = row | {"file": str(path)}, str(self._real_folder)
        self._memory.save(self._keys[path])

    def _is_ours(self, name: str, content: bytes | None = None) -> bool:
        """Whether nothing of the user's would be lost by replacing this file."""
        try:
            present = (self._folder / name).read_bytes()
        except FileNotFoundError:
            return True
        return present == content or hashlib.sha256(present).hexdigest() == self._memory.sha256_of(name)

    def _write(self, name: str, content: bytes) -> bool:
        if not (self._force or self._is_ours(name, content)):
            return False
        with replacing(self._folder / name) as temporary:
            temporary.write_bytes(content)
        self._memory.note_output(name, hashlib.sha256(content).hexdigest())
        return True


def _has_changed(path: Path, entry: Entry) -> bool:
    """Whether the file can be read, and is not the one behind the entry's results."""
    if not (fingerprint := identity.fingerprint_at(path)):
        return False
    is_rewritten = size_and_time(identity.stamp(path)) != entry.size_and_time
    return fingerprint != entry.fingerprint if entry.fingerprint else is_rewritten


def _stems(name: Path, shared: Counter[str]) -> Iterator[str]:
    """`song` if no other input wants it, then `song.mp3`, then `song.mp3.2` and so on."""
    short = _without_suffix(name)
    if shared[_folded(short)] == 1 and _folded(short).partition(".")[0] != "summary":
        yield short
    yield name.as_posix()
    yield from (f"{name.as_posix()}.{n}" for n in count(2))


def _without_suffix(name: Path) -> str:
    return (name.parent / name.stem).as_posix()


def _folded(stem: str) -> str:
    """Names that some file systems take for one."""
    return composed(stem).casefold()
