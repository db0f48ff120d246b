"""What made a result: hashes of settings, data and code, and the git commit."""

import ast
import hashlib
import json
import subprocess
from collections.abc import Iterable
from importlib.metadata import version
from pathlib import Path
from typing import Any

from singdet.features import FeatureSet

PACKAGE = Path(__file__).parents[1]
# These show or schedule work, and cannot change a result.
INERT = {
    "singdet",
    "singdet.errors",
    "singdet.lab.jobs",
    "singdet.progress",
    "singdet.runtime",
    "singdet.lab.tracking",
}


def digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]


def sources(modules: Iterable[str]) -> set[Path]:
    """The files of these modules and of all that they import from the package, apart from `INERT`."""
    found: set[Path] = set()
    waiting = list(modules)
    while waiting:
        module = waiting.pop()
        base = PACKAGE.joinpath(*module.split(".")[1:])
        path = base / "__init__.py" if base.is_dir() else base.with_suffix(".py")
        if module.partition(".")[0] != "singdet" or module in INERT or path in found or not path.exists():
            continue
        found.add(path)
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.ImportFrom) and node.module:
                waiting += [node.module, *(f"{node.module}.{alias.name}" for alias in node.names)]
    # Such as `lab/__init__.py`, which holds only a docstring.
    return {path for path in found if len(ast.parse(path.read_bytes()).body) > 1}


def code_hash(modules: Iterable[str], libraries: Iterable[str] = ()) -> str:
    texts = sorted(path.read_text(encoding="utf-8") for path in sources(modules))
    return digest(texts, [version(library) for library in libraries])


def features_hash(extract: FeatureSet) -> str:
    """Of a feature set's settings, its code, and any files that it reads."""
    code = code_hash(f"singdet.features.{kind}" for kind in extract.kinds())
    return digest(
        extract.describe(), code, [hashlib.sha256(p.read_bytes()).hexdigest() for p in extract.files()]
    )


def commit() -> str:
    """The checked-out commit; empty outside git."""
    try:
        head = subprocess.run(
            ["git", "rev-parse", "--short=12", "HEAD"], capture_output=True, text=True, check=True
        )
    except (OSError, subprocess.CalledProcessError):
        return ""
    return head.stdout.strip()
