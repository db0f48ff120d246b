"""Scoring one folder of label files against another, on the 10 ms grid."""

from pathlib import Path

from singdet import labels
from singdet.errors import LabelError
from singdet.files import walk
from singdet.labels._rows import OVERRUN_S, meaning, to_segments
from singdet.metrics import Counts
from singdet.text import composed
from singdet.timeline import Segments

LONGEST_S = 24 * 3600


def score_folders(references: Path, estimates: Path) -> dict[str, Counts]:
    """The counts of each reference. Files pair by their path within the folder, else by name alone."""
    wanted = _label_files(references)
    if not wanted:
        raise LabelError(f"{references}: holds no label files")
    offered = _label_files(estimates)
    by_name: dict[str, list[Path]] = {}
    for key, paths in offered.items():
        if key not in wanted:
            by_name.setdefault(Path(key).name, []).extend(paths)
    counts, problems = {}, []
    for key, paths in wanted.items():
        candidates = offered.get(key) or by_name.pop(Path(key).name, [])
        try:
            if not candidates:
                raise LabelError(f"{paths[0]}: has no estimate in {estimates}")
            for found in (paths, candidates):
                if len(found) > 1:
                    raise LabelError(f"{found[0]} and {found[1]} are labels of one song; keep one")
            counts[key] = score_pair(paths[0], candidates[0])
        except LabelError as error:
            problems.append(str(error))
    if problems:
        raise LabelError(
            "\n  ".join([f"{len(problems)} of {len(wanted)} songs cannot be scored:", *problems])
        )
    return counts


def score_pair(reference: Path, estimate: Path) -> Counts:
    """A song ends where the estimate does, if that covers its audio; references can overrun.

    An estimate that lists only vocals, or stops before the reference's vocals do, does not tell the
    length. Then the later of the two files' ends does.
    """
    rows = {path: labels.read_rows(path) for path in (reference, estimate)}
    ends = {path: max((row.end_s for row in found), default=0) for path, found in rows.items()}
    last_vocal_s = max((row.end_s for row in rows[reference] if meaning(row.label) is not False), default=0)
    covers = (
        any(meaning(row.label) is False for row in rows[estimate])
        and ends[estimate] + OVERRUN_S >= last_vocal_s
    )
    duration_s = ends[estimate] if covers else max(ends.values())
    if not duration_s <= LONGEST_S:
        raise LabelError(
            f"{max(ends, key=lambda path: ends[path])}: runs past 24 hours; its times should be seconds"
        )
    frames = []
    for path in (reference, estimate):
        with labels.located(path):
            # Other tools write an empty file where they find no vocals.
            silent = path == estimate != reference and not rows[path]
            vocals = Segments((), duration_s) if silent else to_segments(rows[path], max(ends[path], 0))
        frames.append(Segments.of(vocals, duration_s).frames())
    return Counts.of(*frames)


def _label_files(folder: Path) -> dict[str, list[Path]]:
    found: dict[str, list[Path]] = {}
    problems: list[str] = []
    for path in walk(folder, labels.SUFFIXES, problems):
        is_note = path.name.lower().startswith(("readme.", "license.")) or path.match("summary*.csv")
        if not is_note:
            found.setdefault(composed(path.relative_to(folder).with_suffix("").as_posix()), []).append(path)
    if problems:
        raise LabelError(problems[0])
    return found
