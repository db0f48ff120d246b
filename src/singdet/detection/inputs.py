"""From the paths that a user gives to the audio files that they mean, and names for their results."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from singdet import audio
from singdet.files import walk


@dataclass
class Inputs:
    names: dict[Path, Path] = field(default_factory=dict)  # each file's place under the output folder
    problems: list[str] = field(default_factory=list)


def gather(paths: list[Path], listed: list[Path]) -> Inputs:
    """Folders are searched at any depth for audio and video; a file that is named is always tried.

    One folder is mirrored from its top, several under their own names, and a list from the folder
    that its entries share.
    """
    inputs = Inputs()
    seen: set[str] = set()

    def add(path: Path, name: Path) -> None:
        if (absolute := os.path.abspath(path)) not in seen:  # noqa: PTH100 - a link is an input of its own
            seen.add(absolute)
            inputs.names[path] = name

    several = sum(path.is_dir() for path in paths) + bool(listed) > 1
    entries = [
        (path, Path(path.resolve().name if several else "") if path.is_dir() else Path(path.name))
        for path in paths
    ]
    if listed:
        places = [
            path.parent.resolve() / path.name if not path.is_dir() else path.resolve() for path in listed
        ]
        shared = os.path.commonpath([place.parent for place in places])
        entries += [(path, place.relative_to(shared)) for path, place in zip(listed, places, strict=True)]
    for path, name in entries:
        if not path.is_dir():
            add(path, name)
            continue
        found = list(walk(path, audio.SUFFIXES, inputs.problems))
        for file in found:
            add(file, name / file.relative_to(path))
        if not found:
            inputs.problems.append(f"{path}: holds no audio files")
    return inputs
