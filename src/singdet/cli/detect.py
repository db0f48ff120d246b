"""`singdet detect`."""

import os
import sys
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Exit, Option

from singdet import runtime
from singdet.cli.messages import say
from singdet.errors import AudioError, SettingsError, SingdetError
from singdet.files import replacing
from singdet.text import printable

if TYPE_CHECKING:
    from singdet.detection.analysis import Analysis, Outcome
    from singdet.detection.inputs import Inputs

Format = Literal["lab", "audacity", "csv", "json", "jams", "textgrid", "srt"]
STREAM = Path("-")


def detect(
    paths: Annotated[
        list[Path] | None,
        Argument(help="Files, folders, or - for a stream on standard input.", readable=False),
    ] = None,
    out: Annotated[
        Path | None, Option(help="Write results and summary.csv here.", metavar="DIR", file_okay=False)
    ] = None,
    format: Annotated[Format | None, Option(help="With --out, lab by default.")] = None,
    model: Annotated[str, Option(help="fast, accurate, a bundle's folder, or models:/NAME@ALIAS.")] = "fast",
    weights: Annotated[
        Path | None, Option(help="A folder with accurate's encoder, in place of a download.", metavar="DIR")
    ] = None,
    threshold: Annotated[
        float | None, Option(help="From 0 to 1; by default the model's own.", metavar="P")
    ] = None,
    min_duration: Annotated[
        float | None, Option(help="Close shorter gaps, then drop shorter vocals.", metavar="S")
    ] = None,
    track: Annotated[
        int | None,
        Option(min=1, help="The audio track, from 1; by default the one a player plays.", metavar="N"),
    ] = None,
    partial: Annotated[
        bool, Option("--partial", help="Take what decodes of a file that is damaged or cut short.")
    ] = False,
    exclude: Annotated[
        list[str] | None,
        Option(help="Leave out matching files and folders; can be repeated.", metavar="GLOB"),
    ] = None,
    files_from: Annotated[
        Path | None, Option(help="A file with one path a line, or -.", metavar="LIST")
    ] = None,
    jobs: Annotated[
        int | None, Option(min=1, help="Files at once; by default one for each core.", metavar="N")
    ] = None,
    plot: Annotated[bool, Option("--plot", help="Draw each spectrogram with its segments.")] = False,
    force: Annotated[bool, Option("--force", help="Redo everything, and overwrite edited results.")] = False,
) -> None:
    """Find the vocals in songs."""
    paths = paths or []
    if not paths and not files_from:
        raise SettingsError("name a file, a folder, - or --files-from; see singdet detect --help")
    if STREAM in paths and (len(paths) > 1 or files_from or plot or out):
        raise SettingsError(
            "a stream (-) goes alone and to standard output: without other inputs, --out or --plot"
        )
    os.environ.update(runtime.thread_limits(1, encoder=runtime.cores()))  # threads of BLAS would only fight
    from singdet.detection import inputs
    from singdet.detection.analysis import Analysis
    from singdet.detection.detector import Detector

    detector = Detector(model, threshold=threshold, min_duration_s=min_duration, weights=weights)
    analysis = Analysis(detector, format or "lab", plot, track, partial)
    if STREAM in paths:
        return _stream(analysis)
    found = inputs.gather(paths, _listed(files_from) if files_from else [], exclude or [])
    if not out and format not in (None, "json") and len(found.names) > 1:
        raise SettingsError(f"{format} cannot hold several files; add --out DIR, or use --format json")
    if not found.names and not found.problems:
        raise SettingsError("--exclude leaves none of the files that were named")
    for note in found.notes:
        say(note)
    for problem in found.problems:
        say(f"error: {problem}")
    jobs = jobs or runtime.cores()
    os.environ[runtime.ENCODER_THREADS] = str(max(runtime.cores() // min(jobs, len(found.names) or 1), 1))
    if out:
        failed = _to_folder(analysis, found, out, jobs, force)
    else:
        failed = _to_terminal(analysis, found, jobs, not format)
    raise Exit(1 if failed or found.problems else 0)


def _listed(path: Path) -> list[Path]:
    from singdet import text

    lines = (
        os.fsdecode(sys.stdin.buffer.read()).splitlines() if path == STREAM else text.read(path).split("\n")
    )
    # Windows's "Copy as path" adds quotes, and playlists have comments.
    names = [line if os.path.lexists(line) else line.strip().strip('"') for line in lines]
    listed = [Path(name) for name in names if name and (not name.startswith("#") or os.path.lexists(name))]
    if not listed:
        raise SettingsError(f"{path} lists no files")
    return listed


def _stream(analysis: "Analysis") -> None:
    from singdet import audio
    from singdet.detection import live
    from singdet.labels import lab

    def report(start_s: float, end_s: float, vocal: bool) -> None:
        if analysis.format == "lab":
            print(lab.row(start_s, end_s, vocal), end="", flush=True)

    if sys.stdin.isatty():
        raise SettingsError("- reads audio from a pipe, as in: cat song.mp3 | singdet detect -")
    if analysis.format == "lab":
        say(f"listening; answers follow the audio by at most {live.delay_s(analysis.detector):.1f} s")
    try:
        with open(sys.stdin.fileno(), "rb", buffering=0, closefd=False) as source:
            decoding = audio.decode(source, track=analysis.track, partial=analysis.partial)
            detection = live.follow(analysis.detector, decoding, report)
    except AudioError as error:
        raise AudioError(f"standard input: {error}") from error
    _remark("standard input", detection.summary(), analysis)
    if analysis.format != "lab":
        sys.stdout.buffer.write(analysis.render(detection, STREAM).files[analysis.suffix])


def _results(analysis: "Analysis", paths: list[Path], jobs: int, *, bar: bool) -> Iterator[tuple[Path, Any]]:
    from singdet.detection import workers
    from singdet.progress import meter

    with meter("detect", len(paths), "files", shown=bar and len(paths) > 1) as update:
        for done, (path, result) in enumerate(workers.run(analysis, paths, jobs=jobs), start=1):
            if isinstance(result, SingdetError):
                say(f"error: {result}")
            else:
                _remark(path, result.summary, analysis)
            yield path, result
            update(done)


def _remark(name: object, about: dict[str, Any], analysis: "Analysis") -> None:
    """Say what most formats have no place for."""
    from singdet import audio

    if about["lost_s"]:
        say(f"warning: {audio.loss_notice(name, about['lost_s'])}")
    if about["tracks"] > 1 and analysis.track is None:
        say(f"{name}: heard audio track {about['track']} of {about['tracks']}; --track picks another")


def _to_folder(analysis: "Analysis", found: "Inputs", out: Path, jobs: int, force: bool) -> int:
    from singdet.detection.catalogue import Catalogue

    catalogue, failed = Catalogue(out, analysis, force=force), 0
    try:
        pending = catalogue.admit(found.names)
        for path, result in _results(analysis, pending, jobs, bar=True):
            if not isinstance(result, SingdetError):
                try:
                    for kept in catalogue.store(path, result):
                        say(f"{kept}: kept, because it is not as singdet wrote it; --force replaces it")
                    continue
                except OSError as error:
                    result = SingdetError(f"{path}: its result cannot be written ({error.strerror})")
                    say(f"error: {result}")
            catalogue.fail(path, result)
            failed += 1
    finally:
        summary = catalogue.close()
    skipped = len(found.names) - len(pending)
    say(f"{len(pending) - failed} done, {skipped} up to date, {failed} failed; see {summary}")
    return failed


def _to_terminal(analysis: "Analysis", found: "Inputs", jobs: int, readable: bool) -> int:
    order, finished, failed = list(found.names)[::-1], {}, 0
    for path, result in _results(analysis, list(found.names), jobs, bar=False):
        finished[path] = result
        while order and order[-1] in finished:
            result = finished.pop(path := order.pop())
            if isinstance(result, SingdetError):
                failed += 1
                continue
            print(
                _describe(path, result) if readable else result.files[analysis.suffix].decode(),
                end="",
                flush=True,
            )
            if analysis.plot and not _save_picture(path, result):
                failed += 1
    return failed


def _save_picture(path: Path, outcome: "Outcome") -> bool:
    """In the current folder, under a name that is free."""
    from singdet.detection.analysis import PICTURE

    names = (Path(f"{path.stem}{f'.{n}' * (n > 1)}{PICTURE}") for n in count(1))
    picture = next(name for name in names if not os.path.lexists(name))
    try:
        with replacing(picture) as temporary:
            temporary.write_bytes(outcome.files[PICTURE])
    except OSError as error:
        say(f"error: {path}: its picture cannot be written ({error.strerror})")
        return False
    say(f"drew {picture}")
    return True


def _describe(path: Path, outcome: "Outcome") -> str:
    about = outcome.summary
    verdict = "vocals" if about["has_vocals"] else "no vocals"
    line = f"{printable(path)}: {verdict}, {about['vocal_fraction']:.0%} of {_clock(about['duration_s'])}"
    if outcome.spans:
        line += f", first at {_clock(about['first_vocal_s'])}, last at {_clock(about['last_vocal_s'])}"
    if about["tracks"] > 1:
        line += f", in audio track {about['track']} of {about['tracks']}"
    return "".join(
        [f"{line}\n", *(f"  {_clock(start):>7} - {_clock(end):>7}\n" for start, end in outcome.spans)]
    )


def _clock(time_s: float) -> str:
    minutes, tenths = divmod(round(time_s * 10), 600)
    return f"{minutes}:{tenths / 10:04.1f}"
