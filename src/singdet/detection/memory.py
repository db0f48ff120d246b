"""`.singdet.sqlite`: what an output folder was written from, and the hash of each file as it was written."""

import json
import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from singdet.errors import SingdetError

NAME = ".singdet.sqlite"
VERSION = 2  # the entries of version 1 have only `stem`, `stamps` and `row`


@dataclass
class Entry:
    """An input, under the key of its `identity.place`."""

    stem: str  # of its outputs, within the folder
    stamps: dict[str, str] = field(default_factory=dict)  # by suffix: the model, the options and the audio
    row: dict[str, Any] = field(default_factory=dict)  # of summary.csv
    fingerprint: str = ""  # of the audio behind its outputs
    parent_inode: int = 0  # of the folder that held that audio
    folder: str = ""  # where the output folder was when the input was last seen
    former_stems: list[str] = field(default_factory=list)  # which may still hold its results

    @property
    def stems(self) -> list[str]:
        return [self.stem, *self.former_stems]

    @property
    def size_and_time(self) -> tuple[int, int] | None:
        return size_and_time(next(reversed(self.stamps.values()), ""))


def size_and_time(stamp: str) -> tuple[int, int] | None:
    """The size, and the second of the last write, from text that ends in an `identity.stamp`."""
    numbers = stamp.split(" ")[-3:]
    if len(numbers) < 3 or not all(number.lstrip("-").isdigit() for number in numbers):
        return None
    return int(numbers[0]), int(numbers[1]) // 10**9


class Memory:
    """Locked against other runs until it is closed. Each change is stored at once."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / NAME
        with self._explained():
            self._database = sqlite3.connect(self._path, timeout=1, isolation_level=None)
            self._database.executescript(
                "PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
                "BEGIN EXCLUSIVE; CREATE TABLE IF NOT EXISTS inputs (path BLOB PRIMARY KEY, entry TEXT);"
                "CREATE TABLE IF NOT EXISTS outputs (name BLOB PRIMARY KEY, sha256 TEXT); COMMIT"
            )
            if self._database.execute("PRAGMA user_version").fetchone()[0] > VERSION:
                raise SingdetError(f"{self._path} is from a newer singdet; upgrade this one")
            self._database.execute(f"PRAGMA user_version = {VERSION}")
            rows = self._database.execute("SELECT path, entry FROM inputs")
            self.entries: dict[bytes, Entry] = {key: Entry(**json.loads(entry)) for key, entry in rows}
            self._written = dict(self._database.execute("SELECT name, sha256 FROM outputs"))

    def save(self, key: bytes) -> None:
        with self._explained():
            entry = json.dumps(vars(self.entries[key]))
            self._database.execute("REPLACE INTO inputs VALUES (?, ?)", [key, entry])

    def move(self, old_key: bytes, key: bytes) -> None:
        with self._explained():
            self._database.execute("UPDATE OR REPLACE inputs SET path = ? WHERE path = ?", [key, old_key])
        self.entries[key] = self.entries.pop(old_key)

    def forget(self, key: bytes) -> None:
        with self._explained():
            self._database.execute("DELETE FROM inputs WHERE path = ?", [key])
        del self.entries[key]

    def sha256_of(self, name: str) -> str | None:
        """Of an output, as singdet last wrote it."""
        return self._written.get(os.fsencode(name))

    def note_output(self, name: str, sha256: str) -> None:
        self._written[os.fsencode(name)] = sha256
        with self._explained():
            self._database.execute("REPLACE INTO outputs VALUES (?, ?)", [os.fsencode(name), sha256])

    def close(self) -> None:
        self._database.close()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            cause = getattr(error, "sqlite_errorname", "")
            if cause.startswith(("SQLITE_BUSY", "SQLITE_LOCKED")):
                remedy = "another run is writing there; wait for it to end"
            elif cause.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
                remedy = "delete that file, and the results that are there will count as edited"
            else:
                remedy = "check that the folder can be written to, and that its disk has room"
            raise SingdetError(f"{self._path}: {error}; {remedy}") from None
