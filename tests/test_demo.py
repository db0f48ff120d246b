"""The demo, with its genres and its own settings, and the further columns of a corpus."""

import json

import numpy as np
import pytest

from helpers import ROOT, noise, write, write_audio
from singdet.errors import SingdetError
from singdet.lab import methods
from singdet.lab.datasets import demo, labelled
from singdet.lab.project import creation, edits, presets, reading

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


@pytest.mark.parametrize("preset", ["cpu", "paper", "survey"])
def test_other_presets_take_the_demos_settings_back(tmp_path, monkeypatch, preset):
    creation.create(tmp_path)
    monkeypatch.chdir(tmp_path)
    presets.apply(preset)
    models = reading.load().models
    assert models["fast"] == methods.parse({"method": "fast", "features": "mel50", "augment": True})
    assert models["mcnn"] == methods.parse({"method": "mcnn", "features": "mfcc", "dropout": 0.5})


def test_presets_leave_the_users_own_fast_and_mcnn(tmp_path, monkeypatch):
    creation.create(tmp_path, ["mcnn"])
    monkeypatch.chdir(tmp_path)
    own = {"method": "mcnn", "features": "mfcc", "dropout": 0.1}
    edits.set_values({"models.mcnn": own, "models.fast": {"method": "bundle", "source": "fast"}})
    before = reading.load().models
    presets.apply("cpu")
    assert reading.load().models == before
    presets.apply("demo")
    assert reading.load().models["fast"] == before["fast"]
