"""Your own audio, with a label file beside each song, or one table, `labels.csv`, for all.

Folders named `train`, `valid` and `test`, or the table's `split` column, fix the splits. Artists
come from the table's `artist` column or the files' tags. Its further columns, such as `genre`, split the
report's errors. A song whose label file is still as singdet wrote it is model-labelled, until `mark_checked`
has been given it.
"""

from collections.abc import Iterable
from functools import partial
from pathlib import Path

from singdet import audio, labels, text
from singdet.errors import LabelError
from singdet.lab.datasets import (
    SPLIT_NAMES,
    Listing,
    Track,
    _checked,
    _further_columns,
    _own_output,
    files_in,
    index,
    loader,
    place,
    split_of,
    stem,
)
from singdet.labels._rows import Row, RowError, to_segments
from singdet.labels._table import records
from singdet.timeline import Segments

CREDIT = "The user's own audio and labels"
SYNTHETIC = False
TABLES = ("labels.csv", "labels.tsv")


def read(root: Path) -> Listing:
    songs = index(root, audio.SUFFIXES, place)
    files = files_in(root, labels.SUFFIXES)
    beside = _by_song(files, root)
    tables = [path for path in files if path.parent == root and path.name.lower() in TABLES]
    if not tables:
        return _from_files(root, songs, beside)
    rivals = [path for name in songs for path in beside.get(name, []) if not labels.is_companion(path)]
    if others := [*tables[1:], *rivals]:
        raise LabelError(f"{others[0]} and {tables[0]} both hold labels; use label files or one table")
    with labels.located(tables[0]):
        return _from_table(tables[0], songs)


def mark_checked(paths: Iterable[Path]) -> int:
    """Record that these songs' labels are right, and return how many songs that is.

    Each path is a song or its label file. Nothing is recorded if one of them has no readable labels.
    """
    beside: dict[Path, dict[str, list[Path]]] = {}
    chosen: dict[Path, dict[str, Path]] = {}
    for path in paths:
        folder = path.parent
        if folder not in beside:
            files = sorted(file for file in folder.iterdir() if file.suffix.lower() in labels.SUFFIXES)
            beside[folder] = _by_song(files, folder)
        name = labels.song_name(stem(path))
        if not (found := beside[folder].get(name)):
            raise LabelError(f"{path}: has no label file beside it; name songs or their label files")
        label_file = path if path in found else found[0]
        labels.read_alone(label_file)
        chosen.setdefault(folder, {})[name] = label_file
    for folder, label_files in chosen.items():
        _checked.record(folder, label_files)
    return sum(map(len, chosen.values()))


def _by_song(files: list[Path], root: Path) -> dict[str, list[Path]]:
    found: dict[str, list[Path]] = {}
    for path in files:
        found.setdefault(labels.song_name(place(path.relative_to(root))), []).append(path)
    return {name: labels.preferred(paths) for name, paths in found.items()}


def _from_files(root: Path, songs: dict[str, Path], beside: dict[str, list[Path]]) -> Listing:
    remembered = _own_output.remembered_hashes(root, [path for paths in beside.values() for path in paths])
    own = {
        name: [path for path in beside.get(name, []) if _own_output.is_own_output(path, song, remembered)]
        for name, song in songs.items()
    }
    checked = _checked.among(root, {name: paths[0] for name, paths in own.items() if paths}, songs)
    tracks = []
    for name, song in songs.items():
        label_files, unchecked = beside.get(name, []), [] if name in checked else own[name]
        load = loader(song, next(iter(label_files), None), partial(_agreed, label_files, unchecked))
        tracks.append(Track(name, load, split_of(name), audio.artist(song), model_labelled=bool(unchecked)))
    missing = [name for name, paths in beside.items() if name not in songs and not _is_note(paths[0])]
    return Listing(tracks, sorted(missing))


def _is_note(path: Path) -> bool:
    return path.stem.lower().partition(".")[0] in ("summary", "readme", "license", "notes")


def _agreed(paths: list[Path], unchecked: list[Path], first: Path, duration_s: float) -> Segments:
    """The vocals that all of a song's label files give. `unchecked` are those that singdet wrote."""
    vocals = labels.read(first, duration_s)
    for other in paths[1:]:
        if (labels.read(other, duration_s).frames() != vocals.frames()).any():
            # Their ages say nothing: detecting in another format writes a newer file than the corrected one.
            match [path for path in (first, other) if path in unchecked]:
                case [uncorrected]:
                    remedy = f"remove {uncorrected}, which is still as singdet wrote it"
                case _:
                    remedy = "keep the one that is right, and move the other out of the corpus"
            raise LabelError(f"{first} and {other} label one song differently; {remedy}")
    return vocals


def _from_table(table: Path, songs: dict[str, Path]) -> Listing:
    by_stem: dict[str, list[str]] = {}
    for name in songs:
        by_stem.setdefault(name.rpartition("/")[2], []).append(name)
    rows: dict[str, list[Row]] = {}
    facts: dict[tuple[str, str], str] = {}
    content = text.read(table)
    for row, extra in records(content):
        if not extra.get("file"):
            raise RowError(row.where, "names no song; fill in a column `file` in every row")
        name = labels.song_name(text.composed(extra["file"]).replace("\\", "/").removeprefix("./"))
        if name not in songs and (found := by_stem.get(name.rpartition("/")[2])):
            found = [song for song in found if f"/{song}".endswith(f"/{name}") or name.endswith(f"/{song}")]
            if len(found) > 1:
                raise RowError(row.where, f"{name!r} could be {found[0]} or {found[1]}; give its folder")
            name = found[0] if found else name
        rows.setdefault(name, []).append(row)
        if split := extra.get("split"):
            if split.lower() not in SPLIT_NAMES:
                raise RowError(row.where, f"the split {split!r} is unknown; write train, valid or test")
            extra["split"] = SPLIT_NAMES[split.lower()]
        for column in ("split", "artist"):
            if extra.get(column) and facts.setdefault((name, column), extra[column]) != extra[column]:
                raise RowError(row.where, f"gives {name} a second {column}; a song has one")

    def vocals(name: str, path: Path, duration_s: float) -> Segments:
        if name not in rows:
            raise LabelError(f"{path}: has no row for {name}; add its rows or remove the audio")
        with labels.located(path):
            return to_segments(rows[name], duration_s)

    columns = _further_columns.by_song(content, rows)
    tracks = [
        Track(
            name,
            loader(path, table, partial(vocals, name)),
            facts.get((name, "split")) or split_of(name),
            facts.get((name, "artist")) or audio.artist(path),
            columns=columns.get(name, {}),
        )
        for name, path in songs.items()
    ]
    return Listing(tracks, sorted(set(rows) - set(songs)))
