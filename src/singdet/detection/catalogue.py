"""An output folder that remembers what it wrote, from which audio and with which model.

That memory, `.singdet.sqlite`, is what lets a rerun skip finished files, keep two inputs from
sharing a name, and tell its own files from those that a user has edited.
"""

import csv
import hashlib
import io
import json
import os
import sqlite3
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from itertools import count
from pathlib import Path
from typing import Any

from singdet.detection.analysis import Analysis, Outcome
from singdet.errors import SingdetError
from singdet.files import FORMAT_VERSION, replacing
from singdet.text import cell, composed

COLUMNS = "file status has_vocals vocal_fraction first_vocal_s last_vocal_s duration_s output error".split()


@dataclass
class Entry:
    stem: str  # of its outputs, within the folder
    stamps: dict[str, str] = field(default_factory=dict)  # by suffix: the audio and model behind it
    row: dict[str, Any] = field(default_factory=dict)


class Catalogue:
    def __init__(self, folder: Path, analysis: Analysis, *, force: bool) -> None:
        self._folder, self._analysis, self._force = folder, analysis, force
        self._model = f"{analysis.detector.bundle.identity} {analysis.detector.decision}"
        self._stamps: dict[Path, str] = {}
        folder.mkdir(parents=True, exist_ok=True)
        path = folder / ".singdet.sqlite"
        try:
            self._database = sqlite3.connect(path, timeout=1, isolation_level=None)
            self._database.executescript(
                "PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
                "BEGIN EXCLUSIVE; CREATE TABLE IF NOT EXISTS inputs (path BLOB PRIMARY KEY, entry TEXT);"
                "CREATE TABLE IF NOT EXISTS outputs (name BLOB PRIMARY KEY, sha256 TEXT); COMMIT"
            )
            if self._database.execute("PRAGMA user_version").fetchone()[0] > FORMAT_VERSION:
                raise SingdetError(f"{path} is from a newer singdet; upgrade this one")
            self._database.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
            self._entries = {
                p: Entry(**json.loads(e)) for p, e in self._database.execute("SELECT * FROM inputs")
            }
            self._written = dict(self._database.execute("SELECT * FROM outputs"))
        except sqlite3.Error as error:
            raise SingdetError(
                f"{path}: {error}; is another run writing there? If not, delete that file"
            ) from None

    def admit(self, names: dict[Path, Path]) -> list[Path]:
        """Give each input a stem of its own, and return those that are not up to date."""
        owners = {_folded(entry.stem): key for key, entry in self._entries.items()}
        shared = Counter(_folded(name.with_suffix("").as_posix()) for name in names.values())
        keys = {path: _key(path) for path in names}
        asked, pending = set(keys.values()), []
        for path, name in names.items():
            key = keys[path]
            # An input keeps its stem, unless it is now mirrored into another folder.
            if key not in self._entries or name.parent not in (Path(), Path(self._entries[key].stem).parent):
                if key in self._entries:
                    del owners[_folded(self._entries[key].stem)]
                stem = next(s for s in _stems(name, shared) if self._claim(owners.get(_folded(s)), asked))
                self._entries[key], owners[_folded(stem)] = Entry(stem), key
            entry = self._entries[key]
            self._stamps[path] = stamp = f"{self._model} {_stamp(path)}"
            current = all(
                entry.stamps.get(s) == stamp and (self._folder / (entry.stem + s)).exists()
                for s in self._analysis.suffixes
            )
            if self._force or not current or not path.is_file():
                pending.append(path)
        return pending

    def store(self, path: Path, outcome: Outcome) -> list[Path]:
        """Write an input's results. Returns the files that were left alone, being the user's."""
        entry = self._entries[_key(path)]
        kept = [
            self._folder / (entry.stem + s)
            for s, content in outcome.files.items()
            if not self._write(entry.stem + s, content)
        ]
        entry.stamps |= dict.fromkeys(outcome.files, self._stamps[path])
        about = {"status": "kept" if kept else "ok", "output": entry.stem + self._analysis.suffix}
        self._remember(path, entry, about | outcome.summary)
        return kept

    def fail(self, path: Path, error: SingdetError) -> None:
        """Record a failure, and withdraw results that came from what the file used to hold."""
        entry = self._entries[_key(path)]
        for suffix in entry.stamps:
            if path.is_file() and self._is_ours(entry.stem + suffix):
                (self._folder / (entry.stem + suffix)).unlink(missing_ok=True)
        entry.stamps = {}
        self._remember(path, entry, {"status": "failed", "error": str(error).removeprefix(f"{path}: ")})

    def close(self) -> Path:
        """Write the summary of all inputs so far, beside the old one if the user has edited that."""
        table = io.StringIO()
        writer = csv.DictWriter(table, COLUMNS)
        writer.writeheader()
        for entry in sorted(self._entries.values(), key=lambda entry: entry.stem):
            if entry.row:
                writer.writerow({k: cell(v) if isinstance(v, str) else v for k, v in entry.row.items()})
        names = ("summary.csv" if n == 1 else f"summary.{n}.csv" for n in count(1))
        written = next(name for name in names if self._write(name, table.getvalue().encode()))
        self._database.close()
        return self._folder / written

    def _claim(self, owner: bytes | None, asked: set[bytes]) -> bool:
        """A stem is free if no input has it, or its input has gone, as when a library moves."""
        if owner is None:
            return True
        if os.path.lexists(owner) or owner in asked:
            return False
        del self._entries[owner]
        self._database.execute("DELETE FROM inputs WHERE path = ?", [owner])
        return True

    def _remember(self, path: Path, entry: Entry, row: dict[str, Any]) -> None:
        entry.row = {"file": str(path), **row}
        self._database.execute("REPLACE INTO inputs VALUES (?, ?)", [_key(path), json.dumps(asdict(entry))])

    def _is_ours(self, name: str, content: bytes | None = None) -> bool:
        """Whether nothing of the user's would be lost by replacing this file."""
        try:
            present = (self._folder / name).read_bytes()
        except FileNotFoundError:
            return True
        return present == content or hashlib.sha256(present).hexdigest() == self._written.get(
            os.fsencode(name)
        )

    def _write(self, name: str, content: bytes) -> bool:
        if not (self._force or self._is_ours(name, content)):
            return False
        with replacing(self._folder / name) as temporary:
            temporary.write_bytes(content)
        key, digest = os.fsencode(name), hashlib.sha256(content).hexdigest()
        self._written[key] = digest
        self._database.execute("REPLACE INTO outputs VALUES (?, ?)", [key, digest])
        return True


def _stems(name: Path, shared: Counter[str]) -> Iterator[str]:
    """`song` if no other input wants it, then `song.mp3`, then `song.mp3.2` and so on."""
    short = name.with_suffix("").as_posix()
    if shared[_folded(short)] == 1 and _folded(short).partition(".")[0] != "summary":
        yield short
    yield name.as_posix()
    yield from (f"{name.as_posix()}.{n}" for n in count(2))


def _folded(stem: str) -> str:
    """Names that some file systems take for one."""
    return composed(stem).casefold()


def _key(path: Path) -> bytes:
    return os.fsencode(path.parent.resolve() / path.name)


def _stamp(path: Path) -> str:
    try:
        status = path.stat()
    except OSError:
        return ""
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
