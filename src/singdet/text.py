"""Users' text: reading it, comparing names, and keeping it text wherever it is shown."""

import json
import re
import unicodedata
from pathlib import Path

from singdet.errors import LabelError

LIMIT_BYTES = 50_000_000


def read(path: Path) -> str:
    """A text file in UTF-8 or UTF-16, with its line ends made `\\n`."""
    if path.stat().st_size > LIMIT_BYTES:
        raise LabelError(f"{path}: is over the limit of 50 MB; check that it is the right file")
    data = path.read_bytes()
    try:
        return re.sub(r"\r\n?", "\n", data.decode(json.detect_encoding(data)))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise LabelError(f"{path} line {line}: is not UTF-8 text; save it as UTF-8") from None


def composed(name: str) -> str:
    """One spelling for accents, which macOS and other systems store differently."""
    return unicodedata.normalize("NFC", name)


def printable(text: object) -> str:
    """With control characters spelt out, so that a file's name cannot steer a terminal."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in str(text))


def cell(text: object) -> str:
    """Text that a spreadsheet will not run as a formula."""
    shown = printable(text)
    return f"'{shown}" if shown.lstrip().startswith(("=", "+", "-", "@")) else shown
