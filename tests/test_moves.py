"""An output folder keeps each song's results through moves, copies, unplugged drives and upgrades."""

import csv
import hashlib
import json
import os
import shutil
import sqlite3
from contextlib import closing

import pytest

from helpers import noise, singdet, write, write_audio
from singdet.detection.bundle import identity_of

CORRECTED = "0.2 0.8 sing\n"


def detect(folder, source, out="out", *options, status=0):
    return singdet("detect", source, "--out", out, *options, folder=folder, status=status).stderr


def labels_in(folder):
    return {path.relative_to(folder).as_posix(): path.read_text() for path in folder.rglob("*.lab")}


def rows_in(folder):
    with (folder / "summary.csv").open(encoding="utf-8") as file:
        return sorted((row["file"], row["status"], row["output"]) for row in csv.DictReader(file))


@pytest.mark.parametrize("second_drive", ["drive_b", "drive_a"])
def test_an_unplugged_drives_results_stay_its_own(tmp_path, second_drive):
    write_audio(tmp_path / "drive_a/01.wav", noise(1))
    write_audio(tmp_path / "other/01.wav", noise(1, seed=1))  # of the same name, size and result
    os.utime(tmp_path / "other/01.wav", (0, 0))
    detect(tmp_path, "drive_a")
    (tmp_path / "drive_a").rename(tmp_path / "unplugged")
    (tmp_path / "other").rename(tmp_path / second_drive)
    detect(tmp_path, second_drive, "out", "--force", "--threshold", 0)
    both = {"01.lab": "0.000 1.000 nosing\n", "01.wav.lab": "0.000 1.000 sing\n"}
    assert labels_in(tmp_path / "out") == both
    (tmp_path / second_drive).rename(tmp_path / "other")
    (tmp_path / "unplugged").rename(tmp_path / "drive_a")
    assert "1 up to date" in detect(tmp_path, "drive_a")
    assert labels_in(tmp_path / "out") == both and len(rows_in(tmp_path / "out")) == 2


def test_a_failure_that_is_not_the_audios_withdraws_nothing(tmp_path):
    song = write_audio(tmp_path / "01.wav", noise(1))
    detect(tmp_path, "01.wav")
    assert "has no audio track 2" in detect(tmp_path, "01.wav", "out", "--track", 2, status=1)
    song.rename(tmp_path / "unplugged")
    detect(tmp_path, "01.wav", status=1)
    write_audio(tmp_path / "b/01.wav", noise(2))
    detect(tmp_path, "b")
    assert labels_in(tmp_path / "out")["01.lab"] == "0.000 1.000 nosing\n"


@pytest.mark.parametrize("carry", [shutil.copytree, shutil.move])
def test_a_copied_or_moved_folder_keeps_its_corrected_labels(tmp_path, carry):
    for seed, name in enumerate(["a/song.wav", "retagged.wav"]):
        write_audio(tmp_path / "project" / name, noise(1, seed))
    detect(tmp_path, "project", "project")
    write_audio(tmp_path / "project/a/song.flac", noise(1))
    detect(tmp_path, "project", "project")
    corrected = dict.fromkeys(["a/song.lab", "a/song.flac.lab", "retagged.lab"], CORRECTED)
    for name in corrected:
        write(tmp_path / "project" / name, CORRECTED)
    carry(tmp_path / "project", tmp_path / "new")
    write(tmp_path / "new/retagged.wav", (tmp_path / "new/retagged.wav").read_bytes() + b"TAG" + bytes(125))
    detect(tmp_path, "new", "new")
    assert labels_in(tmp_path / "new") == corrected
    assert [(file, output) for file, _, output in rows_in(tmp_path / "new")] == [
        ("new/a/song.flac", "a/song.flac.lab"),
        ("new/a/song.wav", "a/song.lab"),
        ("new/retagged.wav", "retagged.lab"),
    ]


def test_songs_and_labels_that_are_copied_side_by_side(tmp_path):
    write_audio(tmp_path / "study/music/song.wav", noise(1))
    detect(tmp_path / "study", "music")
    write(tmp_path / "study/out/song.lab", CORRECTED)
    shutil.copytree(tmp_path / "study", tmp_path / "copy", copy_function=shutil.copyfile)
    assert "song.lab: kept" in detect(tmp_path / "copy", "music")
    assert labels_in(tmp_path / "copy/out") == {"song.lab": CORRECTED}


def test_a_correction_follows_an_album_that_is_filed_elsewhere(tmp_path):
    write_audio(tmp_path / "music/inbox/01.wav", noise(1))
    detect(tmp_path, "music")
    write(tmp_path / "out/inbox/01.lab", CORRECTED)
    (tmp_path / "music/inbox").rename(tmp_path / "music/filed")
    detect(tmp_path, "music")
    write_audio(tmp_path / "music/inbox/01.wav", noise(2))
    detect(tmp_path, "music")
    assert labels_in(tmp_path / "out")["filed/01.lab"] == CORRECTED
    assert rows_in(tmp_path / "out") == [
        ("music/filed/01.wav", "kept", "filed/01.lab"),
        ("music/inbox/01.wav", "ok", "inbox/01.wav.lab"),
    ]


def as_version_0_2_left_it(folder, out, songs):
    """Its schema and rows, and its files, after `singdet detect` of these one-second songs."""
    label = "0.000 1.000 nosing\n"
    table = "file,status,has_vocals,vocal_fraction,first_vocal_s,last_vocal_s,duration_s,output,error\r\n"
    model = f"{identity_of('fast')} Decision(threshold=0.575, median_s=0.5, min_duration_s=0.0)"
    out.mkdir(exist_ok=True)
    with closing(sqlite3.connect(out / ".singdet.sqlite", isolation_level=None)) as database:
        database.executescript(
            "PRAGMA journal_mode = WAL; CREATE TABLE inputs (path BLOB PRIMARY KEY, entry TEXT);"
            "CREATE TABLE outputs (name BLOB PRIMARY KEY, sha256 TEXT); PRAGMA user_version = 1"
        )
        files = {}
        for seed, name in enumerate(songs):
            song = write_audio(folder / name, noise(1, seed)).resolve()
            os.utime(song, (seed, seed))
            status, output = song.stat(), f"{song.stem}.lab"
            stamp = f"{model} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
            row = {"file": name, "status": "ok", "output": output, "has_vocals": False, "vocal_fraction": 0.0}
            row |= {"first_vocal_s": None, "last_vocal_s": None, "duration_s": 1.0}
            entry = json.dumps({"stem": song.stem, "stamps": {".lab": stamp}, "row": row})
            database.execute("INSERT INTO inputs VALUES (?, ?)", [os.fsencode(song), entry])
            files[output], table = label, table + f"{name},ok,False,0.0,,,1.0,{output},\r\n"
        for name, text in (files | {"summary.csv": table}).items():
            digest = hashlib.sha256(write(out / name, text).read_bytes()).hexdigest()
            database.execute("INSERT INTO outputs VALUES (?, ?)", [name.encode(), digest])


def test_the_memory_of_version_0_2_opens_whole(tmp_path):
    out = tmp_path / "out"
    as_version_0_2_left_it(tmp_path, out, ["music/a.wav", "music/b.wav", "drive/c.wav"])
    write(out / "b.lab", CORRECTED)
    shutil.rmtree(tmp_path / "drive")
    write_audio(tmp_path / "music/c.wav", noise(1, seed=9))
    # It heard some files on the wrong clock or track, so its results are made again, once.
    assert "3 done" in detect(tmp_path, "music")
    assert "3 up to date" in detect(tmp_path, "music")
    detect(tmp_path, "music", "out", "--threshold", 0)
    sung, silent = "0.000 1.000 sing\n", "0.000 1.000 nosing\n"
    assert labels_in(out) == {"a.lab": sung, "b.lab": CORRECTED, "c.lab": silent, "c.wav.lab": sung}
    assert rows_in(out) == [
        ("drive/c.wav", "ok", "c.lab"),
        ("music/a.wav", "ok", "a.lab"),
        ("music/b.wav", "kept", "b.lab"),
        ("music/c.wav", "ok", "c.wav.lab"),
    ]
    with closing(sqlite3.connect(out / ".singdet.sqlite")) as database:
        written = dict(database.execute("SELECT name, sha256 FROM outputs"))
    own = {
        name
        for name, text in labels_in(out).items()
        if hashlib.sha256(text.encode()).hexdigest() == written[name.encode()]
    }
    assert own == {"a.lab", "c.lab", "c.wav.lab"}


@pytest.mark.parametrize("is_copy", [True, False])
def test_a_folder_of_version_0_2_is_copied_or_moved(tmp_path, is_copy):
    as_version_0_2_left_it(tmp_path, tmp_path / "project", ["project/song.wav"])
    write(tmp_path / "project/song.lab", CORRECTED)
    if is_copy:
        shutil.copytree(tmp_path / "project", tmp_path / "new", copy_function=shutil.copyfile)
    else:
        (tmp_path / "project").rename(tmp_path / "new")
    detect(tmp_path, "new", "new")
    assert labels_in(tmp_path / "new") == {"song.lab": CORRECTED}
    assert rows_in(tmp_path / "new") == [("new/song.wav", "kept", "song.lab")]
