"""The demo's genres, and the further columns of a corpus."""

import json

import numpy as np
import pytest

from helpers import ROOT, noise, write, write_audio
from singdet.errors import SingdetError
from singdet.lab.datasets import demo, labelled

PLAN = {"seed": 0, "songs": {"train": 12, "valid": 4, "test": 4}, "seconds": 28}


def test_a_demo_without_genres_has_the_songs_of_0_2_0(tmp_path):
    write(tmp_path / "demo.json", json.dumps(PLAN))
    track = demo.read(tmp_path).tracks[-1]
    recording = track.load()
    assert not track.columns and recording.vocals.spans == ((0, 4.78), (10.9, 16.99), (24.12, 28))
    stored = [-0.144925, -0.050564, 0.336188, -0.050328]
    np.testing.assert_allclose(recording.samples[50_000::100_000], stored, atol=1e-4)


def test_the_demo_is_seeded_and_has_every_genre_in_every_split():
    tracks = demo.read(ROOT / "data/demo").tracks
    assert len({(track.split, track.columns["genre"]) for track in tracks}) == 3 * len(demo.GENRES)
    for track in tracks[: len(demo.GENRES)]:
        assert np.array_equal(track.load().samples, track.load().samples)


def test_an_unknown_genre_is_named(tmp_path):
    write(tmp_path / "demo.json", json.dumps(PLAN | {"genres": ["polka"]}))
    with pytest.raises(SingdetError, match=r"genres\.0 .*'ballad', 'jazz' or 'rock'"):
        demo.read(tmp_path)


def test_a_tables_further_columns_are_those_with_one_value_for_each_song(tmp_path):
    for name in "ab":
        write_audio(tmp_path / f"{name}.wav", noise(4))
    rows = [
        "My labels",
        "file;start;end;label;Genre;note",
        "a;0;1;sing;;soft",
        'a;2;3;sing;"r;b";loud',
        "b;0;1;sing",
    ]
    write(tmp_path / "labels.csv", "\r\n".join(rows))
    assert {t.name: t.columns for t in labelled.read(tmp_path).tracks} == {"a": {"Genre": "r;b"}, "b": {}}
