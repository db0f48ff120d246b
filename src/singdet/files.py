"""Finding files, writing them whole or not at all, and JSON documents that carry a format version."""

import json
import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from singdet.errors import SingdetError

FORMAT_VERSION = 1


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary path that takes the place of `path` once the block has succeeded."""
    path.parent.mkdir(parents=True, exist_ok=True)
    # The suffix is kept because NumPy, Keras and Matplotlib choose their format by it.
    temporary = path.with_name(f".{os.urandom(6).hex()}.partial{path.suffix}")
    try:
        yield temporary
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as temporary:
        temporary.write_text(text, encoding="utf-8", newline="")


def write_document(path: Path, content: dict[str, Any]) -> None:
    write_text(path, json.dumps({"format_version": FORMAT_VERSION, **content}, indent=1) + "\n")


def read_document(path: Path) -> dict[str, Any]:
    content: dict[str, Any] = json.loads(path.read_bytes())
    version = content.pop("format_version")
    if version > FORMAT_VERSION:
        raise SingdetError(
            f"{path} has format version {version}, and this singdet reads up to "
            f"{FORMAT_VERSION}; upgrade singdet"
        )
    return content


def walk(folder: Path, suffixes: Collection[str], problems: list[str]) -> Iterator[Path]:
    """Files by suffix, in name order. Linked folders are followed, each once; hidden ones are not."""
    visited: set[str] = set()
    for top, folders, files in os.walk(
        folder, onerror=lambda e: problems.append(f"{e.filename}: {e.strerror}"), followlinks=True
    ):
        if (real := os.path.realpath(top)) in visited:
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(name for name in folders if not _hidden(name))
        yield from (
            Path(top, name)
            for name in sorted(files)
            if Path(name).suffix.lower() in suffixes and not _hidden(name)
        )


def _hidden(name: str) -> bool:
    """Such as `._song.mp3` and `.Trash`, but not `...And Justice for All`."""
    return name == "__MACOSX" or (name.startswith(".") and not name.startswith(".."))
