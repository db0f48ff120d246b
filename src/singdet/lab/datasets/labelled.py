"""Your own audio, with a label file beside each song, or one table, `labels.csv`, for all.

Folders named `train`, `valid` and `test`, or the table's `split` column, fix the splits. Artists
come from the table's `artist` column or the files' tags.
"""

from functools import partial
from pathlib import Path

from singdet import audio, labels, text
from singdet.errors import LabelError
from singdet.lab.datasets import Listing, Track
from singdet.lab.datasets._files import SPLIT_NAMES, files_in, index, loader, place, split_of
from singdet.labels._rows import Row, RowError, to_segments
from singdet.labels._table import records
from singdet.timeline import Segments

CREDIT = "The user's own audio and labels"
SYNTHETIC = False
TABLES = ("labels.csv", "labels.tsv")


def read(root: Path) -> Listing:
    songs = index(root, audio.SUFFIXES, place)
    files = files_in(root, labels.SUFFIXES)
    beside: dict[str, list[Path]] = {}
    for path in files:
        beside.setdefault(_song(place(path.relative_to(root))), []).append(path)
    tables = [path for path in files if path.parent == root and path.name.lower() in TABLES]
    if not tables:
        tracks = [
            Track(
                name,
                loader(path, beside.get(name, [None])[0], partial(_agreed, beside.get(name, []))),
                split_of(name),
                audio.artist(path),
            )
            for name, path in songs.items()
        ]
        return Listing(
            tracks, sorted(n for n, found in beside.items() if n not in songs and not _is_note(found[0]))
        )
    if others := [*tables[1:], *(beside[name][0] for name in songs if name in beside)]:
        raise LabelError(f"{others[0]} and {tables[0]} both hold labels; use label files or one table")
    with labels.located(tables[0]):
        return _from_table(tables[0], songs)


def _song(name: str) -> str:
    """A name without any audio extension, as in `song.mp3.lab` or a table's `song.mp3`."""
    return place(Path(name)) if Path(name).suffix.lower() in audio.SUFFIXES else name


def _is_note(path: Path) -> bool:
    return path.stem.lower().partition(".")[0] in ("summary", "readme", "license", "notes")


def _agreed(paths: list[Path], first: Path, duration_s: float) -> Segments:
    vocals = labels.read(first, duration_s)
    for other in paths[1:]:
        if (labels.read(other, duration_s).frames() != vocals.frames()).any():
            raise LabelError(f"{first} and {other} label one song differently; remove the older of them")
    return vocals


def _from_table(table: Path, songs: dict[str, Path]) -> Listing:
    by_stem: dict[str, list[str]] = {}
    for name in songs:
        by_stem.setdefault(name.rpartition("/")[2], []).append(name)
    rows: dict[str, list[Row]] = {}
    facts: dict[tuple[str, str], str] = {}
    for row, extra in records(text.read(table)):
        if not extra.get("file"):
            raise RowError(row.where, "names no song; fill in a column `file` in every row")
        name = _song(text.composed(extra["file"]).replace("\\", "/").removeprefix("./"))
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

    tracks = [
        Track(
            name,
            loader(path, table, partial(vocals, name)),
            facts.get((name, "split")) or split_of(name),
            facts.get((name, "artist")) or audio.artist(path),
        )
        for name, path in songs.items()
    ]
    return Listing(tracks, sorted(set(rows) - set(songs)))
