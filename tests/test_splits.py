"""Splits that stay as songs come, and songs whose labels are a model's."""

import json
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from helpers import TINY, make_project, singdet, stage, write, write_audio
from singdet import labels
from singdet.lab.corpora import splits
from singdet.lab.datasets import Track
from singdet.lab.datasets.demo import _song
from singdet.lab.settings import Splits

SETTINGS = st.sampled_from([Splits(), Splits(split_by="song"), Splits(folds=3, fold=1), Splits(test=0)])
SONGS = st.lists(st.tuples(st.sampled_from(["", "", *"abcdefg"]), st.booleans()), max_size=25)


def track(name, **about):
    return Track(str(name), load=None, **about)


def split_of(tracks, settings, remembered):
    return {
        t.name: split
        for t, (_, split) in zip(tracks, splits.assign(tracks, settings, remembered), strict=True)
    }


@given(SETTINGS, SONGS)
def test_adding_a_song_moves_no_other_and_no_artist_leaks(settings, added):
    tracks, remembered = [track(f"first {n}") for n in range(4)], {}
    before = split_of(tracks, settings, remembered)
    for number, (artist, by_model) in enumerate(added):
        tracks.insert(0, track(number, artist=artist, model_labelled=by_model))
        after = split_of(tracks, settings, remembered)
        assert before.items() <= after.items()
        before = after
    assert {before[t.name] for t in tracks if t.model_labelled} <= {"train", "unused"}
    for artist in "abcdefg" if settings.split_by != "song" else "":
        assert len({before[t.name] for t in tracks if t.artist == artist} - {"unused"}) <= 1


def test_songs_that_come_one_by_one_keep_the_shares():
    remembered = {}
    for count in range(5, 101):
        found = list(split_of([track(n) for n in range(count)], Splits(), remembered).values())
    assert [found.count(split) for split in ("train", "valid", "test")] == [65, 15, 20]


def test_songs_can_score_once_they_are_checked():
    tracks, remembered = [track(n, model_labelled=n >= 5) for n in range(40)], {}
    before = split_of(tracks, Splits(), remembered)
    after = split_of([replace(t, model_labelled=False) for t in tracks], Splits(), remembered)
    assert list(before.values()).count("test") == 1 and list(after.values()).count("test") == 8
    assert all(after[str(n)] == before[str(n)] for n in range(5))


def test_detect_correct_train(tmp_path):
    data = {"name": "mine", "reader": "labelled", "root": "songs"}
    folder = make_project(tmp_path / "project", TINY | {"data": data})
    recordings = {f"song {n}": _song([3, 0, n], 20) for n in range(7)}
    for name, recording in recordings.items():
        write_audio(folder / f"songs/{name}.flac", recording.samples)
    singdet("detect", "songs", "--out", "songs", "--format", "audacity", folder=folder)
    refusal = stage(folder, "preprocess", status=1).stderr
    assert "7 tracks still have singdet's own labels" in refusal and not (folder / "splits").exists()

    def prepared():
        stage(folder, "preprocess")
        tracks = json.loads((folder / "build/corpora/main/corpus.json").read_text())["tracks"]
        return {entry["name"]: entry["split"] for entry in tracks}

    for name in list(recordings)[:4]:
        write(folder / f"songs/{name}.txt", labels.find("audacity").render(recordings[name].vocals))
    before = prepared()
    assert sorted(list(before.values())[:4]) == ["test", "train", "train", "valid"]
    assert list(before.values())[4:] == ["train"] * 3
    write_audio(folder / "songs/a new one.flac", (new := _song([4, 0, 0], 20)).samples)
    write(folder / "songs/a new one.txt", labels.find("audacity").render(new.vocals))
    assert before.items() < prepared().items()


def test_a_damaged_memory_is_named(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "splits/mine.json", "<<<<<<< HEAD")
    with pytest.raises(ValueError, match=r"mine\.json is damaged"):
        splits.Memory("mine", Splits())
