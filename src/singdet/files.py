"""Finding files, writing them whole or not at all, and JSON documents that carry a format version."""

import json
import os
import re
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from singdet.errors import SingdetError

FORMAT_VERSION = 1
HIDDEN_NAMES = re.compile(r"\.(?!\.|\d+\b[^.])")  # but not `...And Justice for All` or `.38 Special`
SYSTEM_NAMES = re.compile(
    # The recycle bins of Windows, network drives, macOS, Linux and Android.
    r"\$RECYCLE\.BIN|RECYCLER|[#@.]recycle|@Recycle\.bin|Network Trash Folder|\.Trash(es|-\d+)?|\.trashed-.*"
    # Snapshots, thumbnails and resource forks, which repeat the names of audio files.
    r"|[#.~]snapshots?|@Recently-Snapshot|@eaDir|\.@__thumb|__MACOSX|\.AppleDouble|\._.*"
    r"|System Volume Information|lost\+found|\.git|\.dvc|\.venv",
    re.IGNORECASE | re.DOTALL,
)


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


def walk(
    folder: Path,
    suffixes: Collection[str],
    problems: list[str],
    *,
    skip: Callable[[Path], bool] = lambda _: False,
    passed_over: Callable[[Path], None] = lambda _: None,
) -> Iterator[Path]:
    """Files by suffix, in name order. Linked folders are followed, each once.

    Recycle bins, a system's own files and whatever `skip` picks are left out. So are hidden files and
    folders, and files of other suffixes, but `passed_over` is told of those.
    """

    def is_wanted(path: Path, *, fits: bool) -> bool:
        if SYSTEM_NAMES.fullmatch(path.name) or skip(path):
            return False
        if fits and not HIDDEN_NAMES.match(path.name):
            return True
        passed_over(path)
        return False

    visited: set[str] = set()
    for top, folders, files in os.walk(
        folder, onerror=lambda e: problems.append(f"{e.filename}: {e.strerror}"), followlinks=True
    ):
        if (real := os.path.realpath(top)) in visited:
            folders.clear()
            continue
        visited.add(real)
        folders[:] = [name for name in sorted(folders) if is_wanted(Path(top, name), fits=True)]
        paths = (Path(top, name) for name in sorted(files))
        yield from (path for path in paths if is_wanted(path, fits=path.suffix.lower() in suffixes))
