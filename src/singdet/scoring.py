"""Scoring one folder of label files against another, on the 10 ms grid."""

from collections.abc import Collection, Iterator
from pathlib import Path

from singdet import labels
from singdet.errors import LabelError
from singdet.labels._rows import OVERRUN_S, last_time_s, stated_length_s
from singdet.metrics import Counts
from singdet.text import composed
from singdet.timeline import Segments

LONGEST_S = 24 * 3600
# Of two files for one song, one that runs this many times as long as the other has other units, such
# as milliseconds against seconds. Files that list only vocals can differ so, but rarely past this time.
SUSPECT_RATIO, SUSPECT_S = 50, 600


def score_folders(references: Path, estimates: Path) -> dict[str, Counts]:
    """The counts of each reference, by its name."""
    wanted = {
        name: paths for name, paths in labels.files_by_name(references).items() if not _is_note(paths[0])
    }
    if not wanted:
        raise LabelError(f"{references}: holds no label files")
    try:
        paired = pair_estimates(wanted, estimates)
    except UnpairedError as error:
        raise _refusal([f"{wanted[name][0]}: {why}" for name, why in error.causes.items()], wanted) from None
    counts, problems = {}, []
    for name, paths in wanted.items():
        try:
            if len(paths) > 1:
                raise LabelError(f"{paths[0]} and {paths[1]} are labels of one song; keep one")
            counts[name] = score_pair(paths[0], paired[name])
        except LabelError as error:
            problems.append(str(error))
    if problems:
        raise _refusal(problems, wanted)
    return counts


class UnpairedError(LabelError):
    """Songs that have no estimate, or none that is clearly theirs."""

    causes: dict[str, str]  # by song


def pair_estimates(names: Collection[str], folder: Path, *, others: Collection[str] = ()) -> dict[str, Path]:
    """Each song's estimate in a folder. A name is a relative path without its suffix, as in `albumA/01`.

    A song takes the file of its own name. Failing that, it takes the one whose path ends like its own,
    as `01` and `out/albumA/01` do and `albumB/01` does not, unless that file could be another song's.
    `others` are songs that need no estimate, but may have one there. Raises `LabelError`, naming every
    song whose estimate is missing or ambiguous.
    """
    offered = labels.files_by_name(folder)
    fitting = _fitting({composed(name) for name in [*names, *others]}, offered)
    owners: dict[str, list[str]] = {}
    for name, keys in sorted(fitting.items()):
        for key in keys:
            owners.setdefault(key, []).append(name)
    paired, causes = {}, {}
    for name in names:
        own = composed(name)
        # A file that has another song's very name is that song's.
        keys = [own] if own in offered else [key for key in fitting[own] if key not in fitting]
        paths = [path for key in keys for path in offered[key]]
        if not paths:
            causes[name] = f"has no estimate in {folder}; add one there as {name}.lab, or in another format"
        elif len(paths) > 1:
            causes[name] = f"{paths[0]} and {paths[1]} could both be its estimate; keep one"
        elif keys != [own] and len(owners[keys[0]]) > 1:
            rival = next(other for other in owners[keys[0]][:2] if other != own)
            causes[name] = f"{paths[0]} could also be the estimate of {rival}; put it in its song's folder"
        else:
            paired[name] = paths[0]
    if causes:
        error = UnpairedError(str(_refusal([f"{name}: {why}" for name, why in causes.items()], names)))
        error.causes = causes
        raise error
    return paired


def read_estimate(path: Path, duration_s: float) -> Segments:
    """Any tool's vocal segments for a song of this length. Raises `LabelError` if they do not fit it."""
    rows = labels.read_rows(path)
    with labels.located(path):
        # Other tools write an empty file where they find no vocals.
        return labels.to_segments(rows, duration_s) if rows else Segments((), duration_s)


def score_pair(reference: Path, estimate: Path) -> Counts:
    truth, duration_s = labels.read_alone(reference), _song_length_s(reference, estimate)
    return Counts.of(Segments.of(truth, duration_s).frames(), read_estimate(estimate, duration_s).frames())


def _song_length_s(reference: Path, estimate: Path) -> float:
    """A song ends where the estimate does, if that covers its audio; references can overrun.

    An estimate that lists only vocals, or stops before the reference's vocals do, does not tell the
    length. Then the later of the two files' ends does, unless the reference states the length.
    """
    reference_rows, rows = labels.read_rows(reference), labels.read_rows(estimate)
    reference_s, estimate_s = last_time_s(reference_rows), last_time_s(rows)
    stated_s = stated_length_s(reference_rows)
    covers = any(
        row.vocal is False and not row.transcribed for row in rows
    ) and estimate_s + OVERRUN_S >= _last_vocal_s(reference_rows)
    if stated_s is not None and (
        _last_vocal_s(rows) > stated_s + OVERRUN_S
        or estimate_s > 2 * stated_s + OVERRUN_S
        or (covers and estimate_s * SUSPECT_RATIO < stated_s)
    ):
        raise LabelError(
            f"{estimate}: runs to {estimate_s:g} s, but {reference} ends the song at {stated_s:g} s; "
            "check that both are this song's, and in seconds (a column `start_ms` is in milliseconds)"
        )
    duration_s = estimate_s if covers else max(reference_s, estimate_s)
    longer, shorter = (estimate, reference) if duration_s == estimate_s else (reference, estimate)
    if not duration_s <= LONGEST_S:
        raise LabelError(f"{longer}: runs past 24 hours; its times should be seconds")
    shorter_s = min(reference_s, estimate_s)
    if rows and stated_s is None and duration_s > max(SUSPECT_S, SUSPECT_RATIO * shorter_s):
        raise LabelError(
            f"{longer}: runs to {duration_s:g} s, but {shorter} only to {shorter_s:g} s; give both in "
            "seconds, or let the reference cover the whole song with sing and nosing rows"
        )
    return duration_s


def _last_vocal_s(rows: list[labels.Row]) -> float:
    return last_time_s([row for row in rows if row.vocal is not False])


def _fitting(names: set[str], keys: Collection[str]) -> dict[str, list[str]]:
    """For each name, the keys that are the end of its path, or whose path ends in it."""
    by_whole: dict[str, list[str]] = {}
    by_ending: dict[str, list[str]] = {}
    for key in keys:
        whole, *endings = _endings(key)
        by_whole.setdefault(whole, []).append(key)
        for ending in endings:
            by_ending.setdefault(ending, []).append(key)
    fitting = {}
    for name in names:
        endings = list(_endings(name))
        shorter = [key for ending in endings for key in by_whole.get(ending, [])]
        fitting[name] = shorter + by_ending.get(endings[0], [])
    return fitting


def _endings(name: str) -> Iterator[str]:
    """`a/b/01`, `b/01` and `01`."""
    parts = labels.song_name(name).split("/")
    return ("/".join(parts[index:]) for index in range(len(parts)))


def _is_note(path: Path) -> bool:
    return path.name.lower().startswith(("readme.", "license.")) or any(
        map(path.match, ("summary.csv", "summary.*.csv"))
    )


def _refusal(problems: list[str], songs: Collection[str]) -> LabelError:
    return LabelError("\n  ".join([f"{len(problems)} of {len(songs)} songs cannot be scored:", *problems]))
