"""Labels that are still singdet's own output, as people copy, rename, save and correct them."""

import hashlib
import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from helpers import noise, singdet, write, write_audio
from singdet import detect, labels, plugins
from singdet.errors import LabelError, SingdetError
from singdet.lab.datasets import labelled
from singdet.timeline import Segments

VOCALS = Segments.of([(1.23, 2.5), (4, 5.01)], 6)  # not what any model finds in the noise
AUDACITY = labels.find("audacity").render(VOCALS)
CORRECTED = "1.104218\t2.500000\tsing\n"


def open_memory(folder):
    database = sqlite3.connect(folder / ".singdet.sqlite", isolation_level=None)
    database.executescript(
        "PRAGMA journal_mode = WAL; CREATE TABLE IF NOT EXISTS outputs (name BLOB PRIMARY KEY, sha256 TEXT)"
    )
    return database


def remember(database, name, text):
    digest = hashlib.sha256(text.encode()).hexdigest()
    database.execute("REPLACE INTO outputs VALUES (?, ?)", [name.encode(), digest])


def detected(folder, name="song.txt", text=AUDACITY):
    """A song and its labels, as `detect --out` leaves them with a model that finds these."""
    write_audio((folder / name).with_suffix(".wav"), noise(6))
    with closing(open_memory(folder)) as database:
        remember(database, name, text)
    return write(folder / name, text)


def model_labelled(root):
    return [track.name for track in labelled.read(root).tracks if track.model_labelled]


def contents(folder):
    return {
        path: (path.stat().st_mtime_ns, path.is_file() and path.read_bytes()) for path in folder.rglob("*")
    }


def test_detect_correct_and_check(tmp_path):
    root = tmp_path / "songs"
    for seed, name in enumerate("abc"):
        write_audio(root / f"album/{name}.wav", noise(6 + seed, seed))
    singdet("detect", root, "--out", root, "--format", "audacity", "--threshold", "0", "--jobs", "1")
    write(root / "album/a.txt", CORRECTED)
    before = contents(tmp_path)
    report = singdet("data", "check", "labelled", root, folder=tmp_path).stdout
    assert "2 of 3 songs are model-labelled" in report and "singdet data checked" in report
    assert contents(tmp_path) == before
    singdet("data", "checked", "b.wav", folder=root / "album")
    assert model_labelled(root) == ["album/c"]


@pytest.mark.parametrize("name", plugins.names(labels.__name__))
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_saving_on_windows_is_no_correction(tmp_path, name, encoding):
    module = labels.find(name)
    path = detected(tmp_path, f"song{module.SUFFIX}", module.render(VOCALS))
    write(path, module.render(VOCALS).replace("\n", "\r\n").encode(encoding))
    assert model_labelled(tmp_path) == ["song"]
    write(path, module.render(Segments.of(VOCALS.spans[:1], 6)))
    assert model_labelled(tmp_path) == []


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("song.txt", "1,230000\t2,500000\tsing\n\\\t-1,000000\t-1,000000\n4,000000\t5,010000\tsing\n"),
        ("song.csv", "start;end;label\n1,23;2,5;sing\n4;5,01;sing\n"),
    ],
)
def test_exporting_again_is_no_correction(tmp_path, name, text):
    detected(tmp_path).unlink()
    write(tmp_path / name, text)
    assert model_labelled(tmp_path) == ["song"]


def test_indenting_json_is_no_correction(tmp_path):
    text = labels.find("json").render(VOCALS, file="caf\u00e9.wav", probabilities={"values": [0.5]})
    write(detected(tmp_path, "song.json", text), json.dumps(json.loads(text), indent=2, ensure_ascii=False))
    assert model_labelled(tmp_path) == ["song"]


def test_the_memory_is_found_above_the_root_within_it_and_through_links(tmp_path):
    detected(tmp_path / "library", "rock/song.txt")
    assert model_labelled(tmp_path / "library/rock") == ["song"]
    assert model_labelled(tmp_path) == ["library/rock/song"]
    (tmp_path / "corpus").mkdir()
    (tmp_path / "corpus/train").symlink_to(tmp_path / "library/rock")
    assert model_labelled(tmp_path / "corpus") == ["train/song"]


def test_the_memory_of_a_killed_run_counts(tmp_path):
    write_audio(tmp_path / "running/song.wav", noise(6))
    write(tmp_path / "running/song.txt", AUDACITY)
    with closing(open_memory(tmp_path / "running")) as database:
        remember(database, "song.txt", AUDACITY)
        shutil.copytree(tmp_path / "running", tmp_path / "killed")
    before = contents(tmp_path)
    assert model_labelled(tmp_path / "killed") == ["song"]
    assert contents(tmp_path) == before


def test_a_damaged_memory_is_refused(tmp_path):
    detected(tmp_path)
    write(tmp_path / ".singdet.sqlite", "not a database")
    with pytest.raises(SingdetError, match=r"\.singdet\.sqlite: cannot be read"):
        model_labelled(tmp_path)


@pytest.mark.parametrize("name", plugins.names(labels.__name__))
def test_the_default_models_labels_are_known_without_a_memory(tmp_path, name):
    module, song = labels.find(name), write_audio(tmp_path / "song.wav", noise(6))
    write(song.with_suffix(module.SUFFIX), module.render(detect(song).segments))
    assert model_labelled(tmp_path) == ["song"]
    write(song.with_suffix(module.SUFFIX), module.render(VOCALS))
    assert model_labelled(tmp_path) == []


def test_real_vocals_are_known_without_a_memory(tmp_path, real_data):
    song = shutil.copy(next(real_data.glob("medleydb/Audio/*_Rock/*_MIX.*")), tmp_path / "song.ogg")
    text = singdet("detect", song, "--format", "audacity").stdout
    write(tmp_path / "song.txt", text)
    assert "\tsing" in text and model_labelled(tmp_path) == ["song"]


def move_song(source, target):
    target.parent.mkdir(exist_ok=True)
    for suffix in (".wav", ".txt"):
        source.with_suffix(suffix).rename(target.with_suffix(suffix))


def test_copying_and_renaming_keep_both_states(tmp_path):
    detected(tmp_path / "first")
    root = shutil.copytree(tmp_path / "first", tmp_path / "second")
    move_song(root / "song", root / "train/renamed")
    assert model_labelled(root) == ["train/renamed"]
    assert labelled.mark_checked([root / "train/renamed.txt", root / "train/renamed.wav"]) == 1
    assert model_labelled(root) == []
    move_song(root / "train/renamed", root / "test/again")
    assert model_labelled(root) == []


def test_a_check_holds_for_one_song_and_for_the_labels_that_were_checked(tmp_path):
    instrumental = labels.find("audacity").render(Segments((), 6))
    for name in ("a.txt", "b.txt"):
        detected(tmp_path, name, instrumental)
    labelled.mark_checked([tmp_path / "a.wav"])
    assert model_labelled(tmp_path) == ["b"]
    detected(tmp_path, "a.txt", AUDACITY)
    assert model_labelled(tmp_path) == ["a", "b"]


def test_checking_a_song_without_labels_records_nothing(tmp_path):
    paths = [detected(tmp_path), write_audio(tmp_path / "new.wav", noise(1))]
    with pytest.raises(LabelError, match=r"new\.wav: has no label file"):
        labelled.mark_checked(paths)
    assert model_labelled(tmp_path) == ["song"]
    write(tmp_path / "checked.list", "song\n")
    with pytest.raises(LabelError, match=r"checked\.list line 1: cannot read"):
        model_labelled(tmp_path)


@pytest.mark.parametrize(("own", "corrected"), [("song.lab", "song.txt"), ("song.txt", "song.lab")])
def test_of_two_label_files_only_singdets_is_ever_to_be_removed(tmp_path, own, corrected):
    write(tmp_path / corrected, CORRECTED)
    detected(tmp_path, own)
    with pytest.raises(LabelError, match=rf"; remove \S*{own}, which is still as singdet wrote it"):
        labelled.read(tmp_path).tracks[0].load()
    write(tmp_path / own, "3 4 sing")
    with pytest.raises(LabelError, match="; keep the one that is right"):
        labelled.read(tmp_path).tracks[0].load()
