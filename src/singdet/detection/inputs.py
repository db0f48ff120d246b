"""From the paths that a user gives to the audio files that they mean, and names for their results."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path

from singdet import audio, labels
from singdet.files import walk
from singdet.text import composed

# What lies beside music and is not audio. A file of any other unknown kind might be, so it is mentioned.
COMPANIONS = frozenset(labels.SUFFIXES) | frozenset(
    ".7z .accurip .asd .ass .bak .bmp .bup .cdg .cue .db .doc .docx .dvc .ffp .gif .gz .heic .htm .html .ico "
    ".idx .ifo .ini .jpeg .jpg .lnk .log .lrc .m3u .m3u8 .md .md5 .mid .midi .nfo .pdf .pkf .pls .png .py "
    ".rar .reapeaks .rtf .sfk .sfv .ssa .sub .svg .thm .tif .tiff .toc .torrent .url .vtt .webp .wpl .xls "
    ".xlsx .xml .xmp .xspf .yaml .yml .zip".split()
)
ALSO_TYPESCRIPT = (".ts", ".mts")
MOST_EXAMPLES = 3


@dataclass
class Inputs:
    names: dict[Path, Path] = field(default_factory=dict)  # each file's place under the output folder
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # of what was passed over, and may be audio


def gather(paths: list[Path], listed: list[Path], exclude: Sequence[str] = ()) -> Inputs:
    """Folders are searched at any depth for audio and video; a file that is named is tried whatever it is.

    One folder is mirrored from its top, several under their own names, and a list from the folder
    that its entries share. `exclude` has patterns for the files and folders to leave out.
    """
    inputs = Inputs()
    seen: set[Path] = set()

    def add(path: Path, name: Path) -> None:
        if (absolute := _absolute(path)) not in seen:
            seen.add(absolute)
            inputs.names[path] = name

    for path in listed:
        if "\0" in str(path):
            inputs.problems.append(f"{path}: is not a path; a list has one path a line")
    entries = _with_names(paths, [path for path in listed if "\0" not in str(path)])
    for path, name in _not_excluded(entries, exclude) if exclude and entries else entries:
        if os.path.isdir(path):
            for file in _scan(path, exclude, inputs):
                add(file, name / file.relative_to(path))
        else:
            add(path, name)
    return inputs


def _with_names(paths: list[Path], listed: list[Path]) -> list[tuple[Path, Path]]:
    def place(path: Path) -> Path:
        if os.path.isdir(path):
            return Path(os.path.realpath(path))
        return Path(os.path.realpath(path.parent), path.name)

    several = sum(map(os.path.isdir, paths)) + bool(listed) > 1
    named = [(path, Path(place(path).name if several or not os.path.isdir(path) else "")) for path in paths]
    if not listed:
        return named
    places = [place(path) for path in listed]
    shared = os.path.commonpath([place.parent for place in places])
    return named + [(path, place.relative_to(shared)) for path, place in zip(listed, places, strict=True)]


def _not_excluded(entries: list[tuple[Path, Path]], exclude: Sequence[str]) -> list[tuple[Path, Path]]:
    """The folder that holds them all is not matched, so that `*live*` can be used within `live music`."""
    places = [_absolute(path) for path, _ in entries]
    top = Path(os.path.commonpath([place if os.path.isdir(place) else place.parent for place in places]))
    return [
        entry
        for entry, place in zip(entries, places, strict=True)
        if not any(_matches(part, top, exclude) for part in (place, *place.parents) if top in part.parents)
    ]


def _scan(folder: Path, exclude: Sequence[str], inputs: Inputs) -> list[Path]:
    def is_excluded(path: Path) -> bool:
        return _matches(path, folder, exclude)

    passed_over: list[Path] = []
    problems_before = len(inputs.problems)
    files = walk(folder, audio.SUFFIXES, inputs.problems, skip=is_excluded, passed_over=passed_over.append)
    found = [file for file in files if not _is_typescript(file)]
    if not found and len(inputs.problems) == problems_before:
        inputs.problems.append(f"{folder}: holds no audio files" + " that are not excluded" * bool(exclude))

    hidden, unknown = [], []
    for path in passed_over:
        if os.path.isdir(path):
            if any(walk(path, audio.SUFFIXES, [], skip=is_excluded)):
                hidden.append(path)
        elif path.suffix.lower() in audio.SUFFIXES:
            hidden.append(path)
        elif path.suffix.lower() not in COMPANIONS and not path.name.startswith("."):
            unknown.append(path)
    if hidden:
        inputs.notes.append(f"passed over hidden audio: {_some(hidden)}; name it to have it searched")
    for suffix, number in Counter(path.suffix.lower() for path in unknown).most_common():
        kind = f"ending in {suffix}" if suffix else "without an extension"
        example = next(path for path in unknown if path.suffix.lower() == suffix)
        inputs.notes.append(
            f"passed over {number} file(s) {kind}, such as {example}; name any that are audio"
        )
    return found


def _matches(path: Path, top: Path, patterns: Sequence[str]) -> bool:
    """Whether a pattern fits the last parts of the path. Below `top`, a `*` may span folders."""
    if not patterns:
        return False
    whole = Path(_folded(_absolute(path)))
    parts = Path(_folded(path.relative_to(top))).parts
    tails = ["/".join(parts[start:]) for start in range(len(parts))]
    for pattern in (Path(_folded(pattern)) for pattern in patterns):
        text = pattern.as_posix().removeprefix("**/")
        # A name such as `Album [Live]` is meant as it stands, and not as a set of letters.
        if text in tails or any(fnmatchcase(tail, text) for tail in tails):
            return True
        if pattern.parts and whole.match(str(pattern)):
            return True
    return False


def _absolute(path: Path) -> Path:
    return Path(os.path.abspath(path))  # noqa: PTH100 - a link is an input of its own


def _folded(path: str | Path) -> str:
    return composed(str(path)).casefold()


def _is_typescript(path: Path) -> bool:
    """A transport stream has zero bytes within its first packets, and text has none."""
    if path.suffix.lower() not in ALSO_TYPESCRIPT or not os.path.isfile(path):
        return False
    try:
        with path.open("rb") as file:
            head = file.read(4096)
    except OSError:
        return False
    return bool(head) and b"\0" not in head


def _some(paths: list[Path]) -> str:
    more = f" and {len(paths) - MOST_EXAMPLES} more" if len(paths) > MOST_EXAMPLES else ""
    return ", ".join(map(str, paths[:MOST_EXAMPLES])) + more
