import csv
import json
import os
import time

import pytest

from helpers import noise, singdet, write, write_audio
from singdet.detection import workers

SILENT = "0.000 1.000 nosing\n"


@pytest.fixture
def music(tmp_path):
    for name in ("a/song.wav", "a/song.flac", "b/song.wav", "...And more/summary.wav"):
        write_audio(tmp_path / "music" / name, noise(1))
    for name in ("a/cover.jpg", "a/list.m3u", "notes.txt", "a/._song.wav", ".Trash/old.mp3"):
        write(tmp_path / "music" / name, "not audio")
    (tmp_path / "music/b/loop").symlink_to(tmp_path / "music")
    return tmp_path


def detect(folder, *arguments, **options):
    return singdet("detect", *arguments, "--out", "out", folder=folder, **options).stderr


def outputs(folder):
    return sorted(path.relative_to(folder / "out").as_posix() for path in (folder / "out").rglob("[!.]*.*"))


def summary(folder, name="summary.csv"):
    with (folder / "out" / name).open(encoding="utf-8") as file:
        return {row["file"]: row for row in csv.DictReader(file)}


def test_results_mirror_the_folders_and_a_rerun_does_only_what_changed(music):
    assert "4 done" in detect(music, "music")
    assert outputs(music) == [
        "...And more/summary.lab",
        "a/song.flac.lab",
        "a/song.wav.lab",
        "b/song.lab",
        "summary.csv",
    ]
    assert (music / "out/b/song.lab").read_text() == SILENT
    assert "0 done, 4 up to date" in detect(music, "music")
    write_audio(music / "music/b/song.wav", noise(2))
    (music / "out/a/song.wav.lab").unlink()
    assert "2 done, 2 up to date" in detect(music, "music")
    assert [row["duration_s"] for row in summary(music).values()] == ["1.0", "1.0", "1.0", "2.0"]
    assert "4 done" in detect(music, "music", "--threshold", "0")
    assert (music / "out/b/song.lab").read_text() == "0.000 2.000 sing\n"


def test_inputs_never_share_an_output_across_runs_or_with_the_summary(music):
    for path in (
        "music/a/song.wav",
        "music/b/song.wav",
        "music/a/song.flac",
        "music/...And more/summary.wav",
    ):
        detect(music, path, "--format", "csv")
    assert outputs(music) == ["song.csv", "song.flac.csv", "song.wav.csv", "summary.csv", "summary.wav.csv"]
    assert len({row["output"] for row in summary(music).values()}) == 4


def test_a_wider_run_mirrors_what_a_narrower_one_did(music):
    detect(music, "music/b/song.wav")
    detect(music, "music")
    assert summary(music)["music/b/song.wav"]["output"] == "b/song.lab"


def test_edited_and_foreign_files_survive_until_force(music):
    foreign = write(music / "out/a/song.wav.lab", "mine")
    detect(music, "music")
    edited, table = (
        write(music / "out/b/song.lab", "0 1 sing\n"),
        write(music / "out/summary.csv", "my notes"),
    )
    write_audio(music / "music/b/song.wav", noise(3))
    assert "song.lab: kept" in detect(music, "music", "--min-duration", "1")
    (music / "music").rename(music / "moved")
    write(music / "moved/b/song.wav", "broken now")
    detect(music, "moved", status=1)
    assert [path.read_text() for path in (foreign, edited, table)] == ["mine", "0 1 sing\n", "my notes"]
    assert {name: row["status"] for name, row in summary(music, "summary.2.csv").items()} == {
        "moved/...And more/summary.wav": "ok",
        "moved/a/song.flac": "ok",
        "moved/a/song.wav": "kept",
        "moved/b/song.wav": "failed",
        "music/b/song.wav": "kept",  # other audio than the one above, and perhaps only offline
    }
    detect(music, "moved/a", "--force")
    assert foreign.read_text() == SILENT


def test_a_bad_file_is_named_gets_no_result_and_stops_nothing(music):
    detect(music, "music")
    write(music / "music/b/song.wav", "<html>")
    assert "music/b/song.wav: is not audio" in detect(music, "music", "absent.mp3", status=1)
    rows = summary(music)
    assert [
        (rows[name]["status"], rows[name]["has_vocals"]) for name in ("music/b/song.wav", "absent.mp3")
    ] == [("failed", "")] * 2
    assert "b/song.lab" not in outputs(music) and rows["music/a/song.wav"]["status"] == "ok"


def test_file_names_stay_text(tmp_path):
    names = ["=1+1.wav", "a\x1b[31m\n$x^$ [red].wav", os.fsdecode(b"caf\xe9.wav")]
    for name in names:
        write_audio(tmp_path / "plain.wav", noise(1)).rename(tmp_path / name)
    printed = singdet("detect", *names, folder=tmp_path).stdout
    assert "\x1b" not in printed and printed.count("\n") == 3
    assert [
        json.loads(line)["file"]
        for line in singdet("detect", *names, "--format", "json", folder=tmp_path).stdout.splitlines()
    ] == names
    detect(tmp_path, *names, "--plot")
    assert list(summary(tmp_path)) == ["'=1+1.wav", r"a\x1b[31m\n$x^$ [red].wav", r"caf\udce9.wav"]
    assert [path.read_bytes()[:4] for path in (tmp_path / "out").glob("*.vocals.png")] == [b"\x89PNG"] * 3


def test_a_list_of_files(music):
    write(
        music / "list.txt",
        '\ufeff#EXTM3U\r\n"music/a/song.wav"\r\n\r\nmusic/b/song.wav \r\nmusic/a/../b/song.wav',
    )
    assert "2 done" in detect(music, "--files-from", "list.txt")
    assert outputs(music) == ["a/song.lab", "b/song.lab", "summary.csv"]


def unreliable(item, beat):
    if item == "crash":
        os.kill(os.getpid(), 9)
    for _ in range(30 if item in ("hang", "slow") else 0):
        time.sleep(0.1 if item == "slow" else 60)
        beat()
    return 1 / len(item)


def test_a_decoder_that_crashes_or_hangs_loses_only_its_file():
    found = dict(workers.run(unreliable, ["crash", "hang", "slow", "", "ok"], jobs=2, patience_s=2))
    assert (found["slow"], found["ok"]) == (0.25, 0.5)
    assert (
        "crashed" in str(found["crash"])
        and "no progress" in str(found["hang"])
        and "ZeroDivision" in str(found[""])
    )
