"""Which files a folder's search finds, and a batch that meets trouble."""

import os
import sys
from pathlib import Path

import pytest

from helpers import noise, run, singdet, write, write_audio
from singdet.detection import inputs


def library(folder, *names):
    for name in names:
        write(folder / name, b"\0sound")
    return folder


def found(folder, *exclude):
    return sorted(name.as_posix() for name in inputs.gather([folder], [], exclude).names.values())


def test_audio_and_video_are_found_and_recycle_bins_are_not(tmp_path):
    wanted = ["...And Then/01.mp3", ".38 Special/01.mp3", "a.bwf", "a.m2ts", "a.mts", "a.ts", "b.VOB"]
    bins = ["$RECYCLE.BIN/S-1-5/$R1.mp3", "#recycle/a.mp3", "@Recycle/a.mp3", ".Trash-1000/files/a.mp3"]
    library(tmp_path, *wanted, *bins, "RECYCLER/a.mp3", "@eaDir/a.mp3", "._a.mp3", "cover.jpg", ".DS_Store")
    write(tmp_path / "player.ts", "export const volume = 1;\n")
    gathered = inputs.gather([tmp_path], [])
    assert found(tmp_path) == wanted and not gathered.notes and not gathered.problems


def test_what_may_be_audio_is_not_passed_over_in_silence(tmp_path):
    library(tmp_path, "a.mp3", "b.xyz", "c.XYZ", "track01", ".hack OST/01.mp3", ".d.mp3", ".cache/notes.txt")
    hidden, unknown, bare = inputs.gather([tmp_path], []).notes
    assert ".hack OST" in hidden and ".d.mp3" in hidden and ".cache" not in hidden
    assert "2 file(s) ending in .xyz" in unknown and "track01" in bare
    assert found(tmp_path / ".hack OST") == ["01.mp3"]


NAMES = ["Album [Live]/01.mp3", "a/demos/old/01.mp3", "a/song.mp3", "b/song.WAV"]


@pytest.mark.parametrize(
    ("pattern", "left_out"),
    [
        ("*.wav", [3]),
        ("demos", [1]),
        ("demos/", [1]),
        ("a/*", [1, 2]),
        ("**/demos/**", [1]),
        ("live music/b", [3]),
        ("Album [Live]", [0]),
        ("*live*", [0]),
        ("song", []),
    ],
)
def test_exclude(tmp_path, pattern, left_out):
    folder = library(tmp_path / "live music", *NAMES)
    assert found(folder, pattern) == [name for n, name in enumerate(NAMES) if n not in left_out]


def test_exclude_on_the_command_line_applies_to_named_files_too(tmp_path):
    for name in ("music/a.wav", "music/demos/b.wav", "music/c.flac", "d.flac"):
        write_audio(tmp_path / name, noise(1))
    done = singdet("detect", "music", "d.flac", "--exclude", "demos", "--exclude", "*.flac", folder=tmp_path)
    assert done.stdout == "music/a.wav: no vocals, 0% of 0:01.0\n"


def test_unreachable_files_and_failed_writes_stop_nothing(tmp_path):
    for name in ("music/a/song.wav", "music/b/song.wav", "music/" + "n" * 251 + ".wav"):
        write_audio(tmp_path / name, noise(1))
    (tmp_path / "loop").symlink_to("loop")
    (tmp_path / "music/gone.mp3").symlink_to("nowhere")
    write(tmp_path / "out/music/a", "a file where a folder is needed")
    write(tmp_path / "list.txt", "loop/a.mp3\nnul\0.mp3\n")
    arguments = ("music", "x" * 300 + ".mp3", "--files-from", "list.txt", "--format", "textgrid")
    told = singdet("detect", *arguments, "--out", "out", folder=tmp_path, status=1).stderr
    assert "1 done, 0 up to date, 5 failed" in told and told.count("error: ") == 6
    assert (tmp_path / "out/music/b/song.TextGrid").exists()


def test_a_picture_that_cannot_be_written_stops_nothing(tmp_path):
    names = [write_audio(tmp_path / name, noise(1)).name for name in ("n" * 251 + ".wav", "b.wav")]
    done = singdet("detect", *names, "--plot", folder=tmp_path, status=1)
    assert "its picture cannot be written" in done.stderr and (tmp_path / "b.vocals.png").exists()


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="this system has no /dev/full")
def test_a_full_disk_gets_one_message(tmp_path):
    song = write_audio(tmp_path / "a.wav", noise(1))
    command = ["sh", "-c", '"$0" -m singdet detect "$1" > /dev/full', sys.executable, song]
    assert run(command, status=1).stderr == f"error: [Errno 28] {os.strerror(28)}\n"


def test_a_memory_that_cannot_grow_gets_a_message(tmp_path):
    for number in range(30):
        write_audio(tmp_path / f"music/{number}.wav", noise(0.1))
    command = ["sh", "-c", 'ulimit -f 128; "$0" -m singdet detect music --out out', sys.executable]
    assert "that its disk has room" in run(command, tmp_path, status=1).stderr
    assert "0 failed" in singdet("detect", "music", "--out", "out", folder=tmp_path).stderr


def test_a_name_that_the_terminal_cannot_show(tmp_path):
    song = write_audio(tmp_path / "歌.wav", noise(1))
    assert r"\u6b4c.wav: no vocals" in singdet("detect", song, env={"PYTHONIOENCODING": "cp1252"}).stdout
