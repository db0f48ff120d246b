"""The detector, on the songs under a folder. Commands are timed as whole processes."""

import base64
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from itertools import cycle, islice
from pathlib import Path
from statistics import median

import requests
import soundfile
from measure import seconds, seconds_and_megabytes, timed
from ruamel.yaml import YAML
from threadpoolctl import threadpool_limits

import singdet
from singdet import audio
from singdet.detection.bundle import SHIPPED
from singdet.features import restore
from singdet.files import walk
from singdet.lab.export import serving
from singdet.lab.project import edits

BIN = Path(sys.executable).parent
SINGDET = [BIN / "singdet", "detect"]
PEER = [sys.executable, Path(__file__).with_name("peer.py")]
FFMPEG = ["ffmpeg", "-v", "error"]
PROCESSES = 2


def found_in(source: Path) -> list[Path]:
    return list(walk(source, audio.SUFFIXES, []))


def repeated(source: Path, least_s: float) -> float:
    """Copy songs into `songs`, and return their duration."""
    Path("songs").mkdir()
    durations = ((path, len(audio.load(path)) / 16000) for path in found_in(source))
    total_s = 0.0
    for number, (path, duration_s) in enumerate(cycle(durations)):
        shutil.copy(path, f"songs/{number}{path.suffix}")
        if (total_s := total_s + duration_s) >= least_s:
            break
    return total_s


def beside_peer(title: str, folder: str, duration_s: float, *, repeats: int, decoder: str) -> None:
    ours, theirs = [], []
    for _ in range(repeats):
        ours.append(seconds(*SINGDET, folder, "--out", "out", "--jobs", PROCESSES))
        shutil.rmtree("out")
        theirs.append(seconds(*PEER, folder, "out", PROCESSES, decoder))
        shutil.rmtree("out")
    speeds = (
        f"singdet {duration_s / median(ours):.0f}x real time, FireRedVAD {duration_s / median(theirs):.0f}x"
    )
    print(f"{title}: {speeds} (fed by {decoder}), ratio {median(theirs) / median(ours):.2f}", flush=True)


def songs(source: Path) -> None:
    total_s = repeated(source, 7200)
    beside_peer(f"{total_s / 3600:.1f} hours of songs", "songs", total_s, repeats=3, decoder="ffmpeg")
    seconds(*FFMPEG, "-i", found_in(source)[0], "-t", 60, "-vn", "minute.mp3")
    seconds(*FFMPEG, "-stream_loop", 179, "-i", "minute.mp3", "-c", "copy", "long.mp3")
    taken_s, megabytes = seconds_and_megabytes(*SINGDET, "long.mp3", "--out", "out")
    print(f"one three-hour file: {taken_s:.0f} s, {megabytes:.0f} MB", flush=True)


def clips(source: Path) -> None:
    """Starting ffmpeg takes far longer than a clip, so the peer is also timed without it."""
    samples, rate = soundfile.read(found_in(source)[0], frames=60 * 48000)
    originals = [f"{n}.mp3" for n in range(len(samples) // (2 * rate))]
    for n, name in enumerate(originals):
        soundfile.write(name, samples[2 * n * rate :][: 2 * rate], rate)
    for count, decoder in ((10_000, "soundfile"), (1000, "ffmpeg")):
        Path(decoder).mkdir()
        for n, name in enumerate(islice(cycle(originals), count)):
            shutil.copy(name, f"{decoder}/{n}.mp3")
        beside_peer(f"{count} clips of 2 s", decoder, 2 * count, repeats=1, decoder=decoder)


def accurate(source: Path) -> None:
    singdet.Detector("accurate")  # downloads, if it has to
    total_s, command = repeated(source, 1500), [*SINGDET, "--model", "accurate"]
    taken_s, megabytes = seconds_and_megabytes(*command, "songs", "--out", "out", "--jobs", PROCESSES)
    print(f"accurate, {total_s / 60:.0f} minutes: {total_s / taken_s:.0f}x real time, {megabytes:.0f} MB")
    song = found_in(source)[0]
    print(
        f"accurate, one song: {len(audio.load(song)) / 16000 / seconds(*command, song):.0f}x real time",
        flush=True,
    )


def interfaces(source: Path) -> None:
    """One clip and one song, through each way of calling `fast`."""
    song = found_in(source)[0]
    seconds(*FFMPEG, "-i", song, "-t", 5, "-vn", "clip.mp3")
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]

    def served(path: Path) -> None:
        body = {"dataframe_records": [{"audio": base64.b64encode(path.read_bytes()).decode()}]}
        requests.post(f"http://127.0.0.1:{port}/invocations", json=body, timeout=60).raise_for_status()

    def streamed(path: Path) -> None:
        subprocess.run([*SINGDET, "-"], input=path.read_bytes(), capture_output=True, check=True)

    ways = {
        "the command": lambda path: seconds(*SINGDET, path),
        "a stream": streamed,
        "Python": singdet.detect,
        "MLflow's server": served,
    }
    with serving.packaged(SHIPPED / "fast") as model:
        command = [
            BIN / "mlflow",
            "models",
            "serve",
            "-m",
            model,
            "--env-manager",
            "local",
            "--port",
            str(port),
        ]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        server = subprocess.Popen(command, start_new_session=True, **quiet)
        try:
            while server.poll() is None and not _listens(port):
                time.sleep(0.2)
            for name, call in ways.items():
                clip_s, song_s = (
                    median(timed(call, path) for _ in range(5)) for path in (Path("clip.mp3"), song)
                )
                print(f"{name}: a 5 s clip in {clip_s:.3f} s, {song.name} in {song_s:.2f} s", flush=True)
        finally:
            os.killpg(server.pid, signal.SIGKILL)


def features(source: Path) -> None:
    """The survey's feature sets on one core, apart from those that run a network."""
    samples, speeds = audio.load(found_in(source)[0])[: 60 * 16000], {}
    for name, settings in YAML(typ="safe").load(edits.ENTRIES)["features"].items():
        extract = restore(settings)
        if not extract.files() and not {"whisper", "posteriors"} & set(extract.kinds()):
            with threadpool_limits(1):
                extract(samples[:32000])
                speeds[name] = round(len(samples) / 16000 / timed(extract, samples))
    print("features, times real time:", dict(sorted(speeds.items(), key=lambda pair: pair[1])), flush=True)


def _listens(port: int) -> bool:
    with socket.socket() as probe:
        return not probe.connect_ex(("127.0.0.1", port))
