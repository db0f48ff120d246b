"""Time `singdet detect` beside FireRedVAD, as whole processes: `make benchmark SONGS=FOLDER`.

The songs under FOLDER are repeated to two hours. It needs ffmpeg, and a machine that is otherwise idle.
"""

import shutil
import sys
from itertools import cycle
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from measure import seconds, seconds_and_megabytes

from singdet import audio
from singdet.files import walk

SINGDET = [Path(sys.executable).with_name("singdet"), "detect"]
PEER = [sys.executable, Path(__file__).with_name("peer.py")]
PROCESSES, REPEATS = 2, 3


def beside_peer(title: str, folder: Path, duration_s: float) -> None:
    out = folder.with_name("out")
    ours, theirs = [], []
    for _ in range(REPEATS):
        ours.append(seconds(*SINGDET, folder, "--out", out, "--jobs", PROCESSES))
        shutil.rmtree(out)
        theirs.append(seconds(*PEER, folder, out, PROCESSES))
        shutil.rmtree(out)
    speeds = (
        f"singdet {duration_s / median(ours):.0f}x real time, FireRedVAD {duration_s / median(theirs):.0f}x"
    )
    print(f"{title}: {speeds}, ratio {median(theirs) / median(ours):.2f}", flush=True)


def main(source: Path, work: Path) -> None:
    songs = {path: len(audio.load(path)) / 16000 for path in walk(source, audio.SUFFIXES, [])}
    (work / "songs").mkdir()
    total_s = 0.0
    for number, (path, duration_s) in enumerate(cycle(songs.items())):
        if total_s >= 7200:
            break
        shutil.copy(path, work / "songs" / f"{number}{path.suffix}")
        total_s += duration_s
    beside_peer(f"{total_s / 3600:.1f} hours of songs", work / "songs", total_s)

    ffmpeg, song = ["ffmpeg", "-v", "error"], next(iter(songs))
    seconds(*ffmpeg, "-i", song, "-t", 5, "-vn", work / "clip.mp3")
    print(f"one 5 s clip: {median(seconds(*SINGDET, work / 'clip.mp3') for _ in range(9)):.2f} s")

    seconds(*ffmpeg, "-i", song, "-t", 60, "-vn", work / "minute.mp3")
    seconds(*ffmpeg, "-stream_loop", 179, "-i", work / "minute.mp3", "-c", "copy", work / "long.mp3")
    taken_s, megabytes = seconds_and_megabytes(*SINGDET, work / "long.mp3", "--out", work / "out")
    print(f"one three-hour file: {taken_s:.0f} s, {megabytes:.0f} MB")


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        main(Path(sys.argv[1]), Path(folder))
