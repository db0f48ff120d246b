import json
import os
import shutil
import signal
import subprocess
import sys

import numpy as np
import pytest

from helpers import (
    SMALL,
    all_runs,
    copy_project,
    mlflow_client,
    noise,
    run,
    stage,
    stage_command,
    start,
    trial_of,
    wait_for,
    weights_of,
    write,
    write_audio,
)
from singdet.lab.corpora.corpus import Corpus
from singdet.lab.evaluation import results
from singdet.lab.project import edits, reading
from singdet.lab.settings import Augment
from singdet.lab.training.augment import Augmenter
from singdet.lab.training.samplers import Batches
from singdet.lab.training.sources import Targets
from singdet.timeline import Segments

LONG = {"train.epochs": 14}
MUTE = """
from singdet.lab.methods.mcnn import Mcnn

class Mute(Mcnn):
    def build(self, plane, train):
        from keras import ops

        vocal = 0.4 * super().build(plane, train)[:, 1:]  # its answers vary, and are never above 0.5
        return ops.concatenate([1 - vocal, vocal], axis=-1)
"""


@pytest.fixture(scope="module")
def trained(prepared, tmp_path_factory):
    folder = copy_project(prepared, tmp_path_factory.mktemp("trained") / "project", LONG)
    stage(folder, "train", "mcnn")
    return folder


def kill_during_training(folder):
    def epochs():
        return max(
            (len(json.loads(p.read_text())["history"]) for p in folder.glob(".singdet/work/*/0/trial.json")),
            default=0,
        )

    process = start(stage_command("train", "mcnn"), folder, start_new_session=True, stderr=subprocess.DEVNULL)
    wait_for(lambda: epochs() >= 2)
    os.killpg(process.pid, signal.SIGKILL)
    process.wait()
    (path,) = folder.glob(".singdet/work/*/0/trial.json")
    history = json.loads(path.read_text())["history"]
    assert len(history) < 14
    return history


def test_a_killed_run_resumes_to_the_same_weights_but_not_under_other_settings(prepared, trained, tmp_path):
    folder = copy_project(prepared, tmp_path / "killed", LONG)
    shutil.copy(trained / "mlflow.db", folder)  # so that tracking is under way before the kill
    client = mlflow_client(folder)
    client.rename_experiment(client.get_experiment_by_name("demo (synthetic)").experiment_id, "earlier")
    before = kill_during_training(folder)
    changed = copy_project(folder, tmp_path / "changed", {"models.mcnn.dropout": 0.2})

    stage(folder, "train", "mcnn")
    assert trial_of(folder)["history"][: len(before)] == before  # timings included, so not trained again
    assert (weights_of(folder) == weights_of(trained)).all()
    runs = client.search_runs([client.get_experiment_by_name("demo (synthetic)").experiment_id])
    assert sorted((r.info.run_name, r.info.status) for r in runs) == [
        ("mcnn", "FINISHED"),
        ("mcnn #0", "FINISHED"),
    ]
    child = next(r for r in runs if "#" in r.info.run_name)
    assert [m.step for m in client.get_metric_history(child.info.run_id, "test_accuracy")] == list(
        range(1, 15)
    )

    stage(changed, "train", "mcnn")
    assert trial_of(changed)["history"][0]["train_loss"] != before[0]["train_loss"]
    assert "RUNNING" not in {r.info.status for r in all_runs(mlflow_client(changed))}


def test_test_labels_change_no_weight_and_no_chosen_epoch(prepared, trained, tmp_path):
    folder = copy_project(prepared, tmp_path / "scrambled", LONG)
    path = folder / "build/corpora/main/corpus.json"
    manifest = json.loads(path.read_text())
    for track in manifest["tracks"]:
        if track["split"] == "test":
            track["vocals"] = Segments.of(track["vocals"], track["duration_s"]).gaps().spans
    path.write_text(json.dumps(manifest))
    stage(folder, "train", "mcnn")
    ours, theirs = trial_of(folder), trial_of(trained)
    assert (weights_of(folder) == weights_of(trained)).all() and ours["chosen_epoch"] == theirs[
        "chosen_epoch"
    ]
    assert ours["history"][-1]["test_accuracy"] == pytest.approx(1 - theirs["history"][-1]["test_accuracy"])
    keys = (json.loads((f / "build/models/mcnn/run.json").read_text())["key"] for f in (folder, trained))
    assert len(set(keys)) == 1


def test_a_name_seeds_nothing_and_a_seed_does(prepared, trained, tmp_path):
    folder = copy_project(prepared, tmp_path / "renamed", LONG | {"models": {"other": SMALL}})
    stage(folder, "train", "other")
    assert (weights_of(folder, "other") == weights_of(trained)).all()
    settings = reading.load(folder / "params.yaml")
    assert settings.recipe("other").seed(0) != settings.recipe("other", {"seed": 1}).seed(0)


def test_mirrored_devices_learn_what_one_device_does(prepared, tmp_path):
    values = {"models.mcnn.dropout": 0, "models.mcnn.optimizer": "adadelta", "train.epochs": 2}
    one, two = (copy_project(prepared, tmp_path / name, values) for name in ("one", "two"))
    stage(one, "train", "mcnn")
    stage(two, "train", "mcnn", env={"SINGDET_LOGICAL_CPUS": "2"})
    assert [trial_of(folder)["facts"]["devices"] for folder in (one, two)] == ["1 CPU", "2 CPU"]
    np.testing.assert_allclose(weights_of(two), weights_of(one), atol=1e-5)


def test_replicas_get_different_dropout_masks():
    script = """
import keras, numpy as np, tensorflow as tf
from singdet.lab.training.devices import Devices
devices = Devices()
with devices.strategy.scope():
    model = keras.Sequential([keras.Input((200,)), keras.layers.Dropout(0.5)])
devices.separate_dropout(model)
masks = devices.strategy.run(tf.function(lambda: model(tf.ones((1, 200)), training=True))).values
print(np.mean(masks[0] != masks[1]))
"""
    assert 0.35 < float(run([sys.executable, "-c", script], env={"SINGDET_LOGICAL_CPUS": "2"}).stdout) < 0.65


def test_the_papers_protocol_and_diverged_methods(prepared, tmp_path, monkeypatch):
    wild = {"method": "mcnn", "features": "mels", "optimizer": "adam", "learning_rate": 1e30}
    mute = {"method": "mute", "features": "mels", "filters": 2, "units": 2}
    vote = {"kind": "vote", "soft": True, "members": ["mcnn", "wild"]}
    folder = copy_project(
        prepared,
        tmp_path / "paper",
        {"train.protocol": "paper", "models.wild": wild, "models.mute": mute, "ensembles.both": vote},
    )
    write(folder / "plugins/methods/mute.py", MUTE)
    for arguments in (
        ("train", "mcnn"),
        ("train", "wild"),
        ("train", "mute"),
        *(("predict", name) for name in ("mcnn", "wild", "mute")),
        ("ensembles",),
        ("evaluate",),
        ("stress",),
        ("export", "mute"),
        ("report",),
    ):
        stage(folder, *arguments)
    table = results.read(folder / results.TABLE).set_index(["method", "task"])
    assert len(table) == 10  # the trial that chooses thresholds has no row
    assert table.loc["mcnn", "clip"]["accuracy"] == table.loc["mcnn", "clip"]["best_test_accuracy"]
    for method in ("wild", "mute", "both"):
        assert set(table.loc[method]["status"]) == {"diverged"} and table.loc[method]["accuracy"].isna().all()
    assert json.loads((folder / "reports/metrics.json").read_text())["wild"] == {"diverged": 1}
    assert "it says non-vocal to every input" in (folder / "reports/index.html").read_text()
    assert [path.name for path in (folder / "build/bundles/mute").iterdir()] == ["diverged.txt"]
    monkeypatch.chdir(folder)
    recipe, corpus = (
        reading.load(folder / "params.yaml").recipe("mcnn"),
        Corpus(folder / "build/corpora/main"),
    )
    assert [{song.split for song in recipe.divide(corpus, trial)[0]} for trial in (0, 1)] == [
        {"train", "valid"},
        {"train"},
    ]


def test_each_epoch_and_trial_has_its_own_order(prepared, monkeypatch):
    monkeypatch.chdir(prepared)
    recipe = reading.load().recipe("mcnn")

    def first_batch(trial, epoch):
        return Batches(recipe, trial, Targets()).epoch(epoch)(0)[0]["mels"].tobytes()

    assert len({first_batch(0, 1), first_batch(0, 1), first_batch(0, 2), first_batch(1, 1)}) == 3


def test_held_out_songs_are_the_same_for_all_members_and_never_trained_on(prepared):
    settings, corpus = reading.load(prepared / "params.yaml"), Corpus(prepared / "build/corpora/main")
    recipes = (settings.recipe("mcnn", {"seed": seed}).model_copy(update={"holdout": 0.1}) for seed in (0, 1))
    (trained, held), (_, again) = (recipe.divide(corpus, 0) for recipe in recipes)
    assert held == again and len(held) == 1 and len(trained) == 3 and not set(held) & set(trained)


@pytest.mark.parametrize("changes", [{}, {"speed": 0, "pitch": 0.3, "tempo": 0.3}])
def test_augmented_labels_follow_the_voice(prepared, monkeypatch, changes):
    song = Corpus(prepared / "build/corpora/main").songs[0]
    voice = song.samples(voice=True)
    monkeypatch.setattr(type(song), "samples", lambda self, voice_only=None, **_: voice)
    augment, rng = (
        Augmenter(Augment(mix=0, remix=0, noise=0, bare=0, **changes), [[song]]),
        np.random.default_rng(0),
    )
    for _ in range(10):
        samples, positions = augment(song, 16000, 192000, np.arange(4000, 192000, 8000), rng)
        vocal = Targets().at(song, positions)[:, 0]
        assert np.mean((samples.reshape(-1, 8000).std(axis=1) > 0.1 * samples.std()) == vocal) > 0.85


@pytest.mark.parametrize("change", ["pitch", "tempo"])
def test_pitch_and_tempo_change_alone(prepared, monkeypatch, change):
    song = Corpus(prepared / "build/corpora/main").songs[0]
    sine = np.sin(2 * np.pi * 1000 / 16000 * np.arange(160000), dtype=np.float32)
    monkeypatch.setattr(type(song), "samples", lambda self, **_: sine)
    augment, factors = Augmenter(Augment(speed=0, mix=0, remix=0, noise=0, bare=0, **{change: 0.3}), []), []
    for seed in range(8):
        samples, (first, last) = augment(
            song, 32000, 32000, np.array([0, 32000]), np.random.default_rng(seed)
        )
        factors.append({"pitch": abs(np.fft.rfft(samples)).argmax() / 2000, "tempo": (last - first) / 32000})
    varied, fixed = (
        [f[name] for f in factors] for name in (change, "tempo" if change == "pitch" else "pitch")
    )
    assert fixed == pytest.approx([1] * 8, abs=0.002)
    assert 0.76 < min(varied) < 0.9 < 1.1 < max(varied) < 1.35


@pytest.mark.parametrize(
    ("settings", "share"), [({"noise": 1, "bare": 0}, 0), ({"noise": 0, "bare": 0.5}, 0.5)]
)
def test_only_bare_swaps_examples_for_tones_and_silence(prepared, settings, share):
    song = Corpus(prepared / "build/corpora/main").songs[0]
    augment, rng = Augmenter(Augment(**settings), [[song]]), np.random.default_rng(0)
    swapped = [np.isnan(augment(song, 0, 1600, np.array([0]), rng)[1][0]) for _ in range(400)]
    assert np.mean(swapped) == pytest.approx(share, rel=0.15)


def test_copies_on_subsets_draw_their_own_songs(prepared):
    settings, corpus = reading.load(prepared / "params.yaml"), Corpus(prepared / "build/corpora/main")
    halves = [settings.recipe("mcnn", {"train_share": 0.5, "seed": seed}) for seed in range(5)]
    subsets = [frozenset(half.divide(corpus, 0)[0]) for half in halves]
    assert {len(subset) for subset in subsets} == {2} and len(set(subsets)) > 1


def test_every_unusable_file_is_named_before_training(prepared, tmp_path):
    folder = copy_project(prepared, tmp_path / "project", {"data.name": "labelled", "data.root": "songs"})
    write(folder / "songs/a.mp3", "<html>")
    write(folder / "songs/a.lab", "0 3 sing")
    write_audio(folder / "songs/b.wav", noise(3))
    write(folder / "songs/b.lab", "0 3 drums")
    message = stage(folder, "preprocess", status=1).stderr
    assert "a.mp3: is not audio" in message and "b.lab line 1: the label 'drums' is unknown" in message
    for split in ("train", "test"):
        write_audio(folder / f"twins/{split}/song.wav", noise(3))
        write(folder / f"twins/{split}/song.lab", "0 3 sing")
    edits.set_values({"data.root": "twins"}, folder / "params.yaml")
    assert "are the same recording" in stage(folder, "preprocess", status=1).stderr
