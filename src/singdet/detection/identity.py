"""Knowing an audio file again, wherever it has been moved or copied to."""

import hashlib
import os
from pathlib import Path
from typing import IO

PIECES, PIECE_BYTES = 32, 2048


def fingerprint(file: IO[bytes]) -> str:
    """A hash of the size and of pieces from all along the file. All of a WAV would take a fifth longer."""
    if not file.seekable():
        return ""
    size = file.seek(0, os.SEEK_END)
    digest = hashlib.sha256(str(size).encode())
    for offset in range(0, size, max(size // PIECES, PIECE_BYTES)):
        file.seek(offset)
        digest.update(file.read(PIECE_BYTES))
    return digest.hexdigest()[:32]


def fingerprint_at(path: Path) -> str:
    """Empty if the file cannot be read."""
    if not os.path.isfile(path):
        return ""
    try:
        with path.open("rb") as file:
            return fingerprint(file)
    except OSError:
        return ""


def stamp(path: Path) -> str:
    """Text that changes whenever the file does: its size, and its times of last write and last change."""
    try:
        status = path.stat()
    except (OSError, ValueError):
        return ""
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def parent_inode(path: Path) -> int:
    """Of the folder that holds the file, or 0."""
    try:
        return path.parent.stat().st_ino
    except OSError:
        return 0


def place(path: Path) -> bytes:
    """One spelling for a path. A link to a file is an input of its own, so the last part stays as it is."""
    return os.fsencode(Path(os.path.realpath(path.parent), path.name))
