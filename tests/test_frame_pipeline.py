"""One small `dvc repro` with classical and recurrent methods, the separator, and students."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
from ruamel.yaml import YAML

from helpers import (
    SMALL,
    TINY,
    WITHOUT_AVX512,
    all_runs,
    make_project,
    mlflow_client,
    ran,
    reference_kernels,
    run,
    singdet,
    stage,
    trial_of,
    write_audio,
)
from singdet import detect
from singdet.lab.corpora.corpus import Corpus
from singdet.lab.datasets.demo import _song
from singdet.lab.evaluation import results
from singdet.lab.evaluation.predictions import Predictions
from singdet.lab.project import edits, reading
from singdet.lab.settings import Teacher
from singdet.lab.training.separator import sdr_db
from singdet.lab.training.sources import Targets, song_key

PARTS = [
    {"kind": "mfcc", "coefficients": 13, "hop_samples": 320, "statistics": ["mean", "std"], "block_s": 0.5}
]
FAST = {
    "method": "fast",
    "features": "mel50",
    "channels": [8] * 5,
    "excerpt_hops": 16,
    "learning_rate": 5,
    "units": 8,
    "batch_size": 2,
    "calibrate": True,
}
PARAMS = TINY | {
    "corpora": {"loose": {"reader": "unlabelled", "root": "loose"}},
    "features": TINY["features"]
    | {
        "mel50": {"kind": "logmel", "hop_samples": 320, "bands": 32},
        "plain": {"kind": "stack", "hop_samples": 1280, "parts": PARTS},
        "voice": {"kind": "stack", "separator": "build/separator", "parts": PARTS},
    },
    "separator": {"epochs": 45, "channels": [4, 8, 8, 8]},
    "models": {
        "lehner2013": {"method": "lehner2013", "features": "voice", "classifier": {"trees": 8}},
        "mine": {
            "method": "classical",
            "features": "plain",
            "augment": True,
            "classifier": {"kind": "gmm", "components": 2},
            "smooth": [{"kind": "arma"}],
        },
        "hughes2013": {"method": "hughes2013", "features": "plain", "batch_size": 2, "excerpt_hops": 25},
    },
    "students": {
        "second": SMALL | {"teacher": {"name": "listener"}},  # before its teacher, which DVC must train first
        "pupil": FAST | {"augment": True, "teacher": {"name": "hughes2013", "features": 1, "components": 4}},
        "listener": SMALL | {"train_on": {"loose": 1}, "teacher": {"name": "post"}},
    },
    "ensembles": {
        "post": {"kind": "post", "members": ["lehner2013", "mine"]},
        "mean": {"kind": "vote", "soft": True, "members": ["hughes2013", "pupil"]},
    },
    "stress": {"models": ["lehner2013"], "minutes": 0.3},
    "export": {"models": ["mean"]},
}


@pytest.fixture(scope="module")
def done(tmp_path_factory):
    folder = make_project(tmp_path_factory.mktemp("frames") / "project", PARAMS)
    write_audio(folder / "loose/song.flac", _song([5, 0, 0], 20).samples)
    run(["dvc", "repro"], folder, WITHOUT_AVX512 | {"SINGDET_JOB_LOG": str(folder.parent / "jobs.log")})
    return folder


def test_every_kind_of_method_is_scored_tracked_and_reported(done):
    table, names = (
        results.read(done / results.TABLE),
        {*PARAMS["models"], *PARAMS["students"], "post", "mean", "majority"},
    )
    assert set(table["run"]) == names and set(table["status"]) == {"ok"} and len(table) == 2 * len(names)
    frames = table[table["task"] == "frame"].set_index("run")
    assert frames.loc["lehner2013", "accuracy"] > 0.7 and frames.loc["lehner2013", "speed"] > 0
    assert frames.loc["listener", "train_data"] == "demo+loose"
    assert names <= {r.info.run_name for r in all_runs(mlflow_client(done))}
    assert len(pd.read_csv(done / "reports/stress.csv")) == 6 + 5 + 4
    page = (done / "reports/index.html").read_text()
    assert "lehner2013" in page and "scale-invariant SDR" in page and "ublished" not in page


def test_the_separator_raises_the_voices_sdr(done):
    record = json.loads((done / "build/evaluation/separator.json").read_text())
    assert record["sdr_db"] > record["mixture_sdr_db"] + 0.5
    voice, rest = np.sin(np.arange(1000) * np.pi / 10), np.cos(np.arange(1000) * np.pi / 10)
    assert sdr_db(3 * (voice + rest / 10), voice) == pytest.approx(20)


def test_a_mean_of_two_windows_exports_as_one_bundle(done):
    song = Corpus(done / "build/corpora/main").songs_in("test")[0]
    found = detect(song.samples(), 16000, model=done / "build/bundles/mean").probabilities
    np.testing.assert_allclose(
        found, Predictions.load(done / "build/ensembles/mean/0").songs["main", song.number], atol=1e-3
    )


def test_no_stage_falls_to_a_reference_kernel_without_avx512(done):
    assert not reference_kernels((done.parent / "jobs.log").read_text())


def test_an_edit_makes_stale_only_the_students_that_follow_it(done, tmp_path):
    folder = shutil.copytree(done, tmp_path / "edited")

    def stale(values):
        edits.set_values(values, folder / "params.yaml")
        run(["dvc", "repro", "-s", "plan", "keys@separator", "keys@models", "keys@students"], folder)
        stages = json.loads(run(["dvc", "status", "--json"], folder).stdout)
        return {name for name in stages if name.startswith(("separator", "train", "students"))}

    assert not stale({"compute.jobs": 1, "stress.minutes": 0.4})
    assert stale({"students.listener.units": 6}) == {"students@listener"}
    order = run(["dvc", "repro", "--dry", "--force", "--downstream", "students@listener"], folder)
    assert {name for name in ran(order) if name.startswith("students")} == {
        "students@listener",
        "students@second",
    }


def test_a_classical_method_can_be_tuned(done):
    best = YAML().load(singdet("tune", "mine", "--trials", 2, folder=done).stdout)
    assert set(best) <= {"classifier.components"}
    settings = reading.load(done / "params.yaml")
    assert settings.recipe("mine", {"classifier.components": 5}).network.classifier.components == 5
    trials = sorted(done.glob(".singdet/work/mine-*/*/trial.json"))
    assert [json.loads(path.read_text())["status"] for path in trials] == ["ok", "ok"]


def test_a_student_follows_its_teacher_where_there_are_no_labels(done):
    labelled, loose = (Corpus(done / f"build/corpora/{name}").songs[0] for name in ("main", "loose"))
    said = np.tile([0.8, 3.0], (20, 1))
    targets = Targets(
        Teacher(name="any", probabilities=0.25), {song_key(song): said for song in (labelled, loose)}
    )
    moments = np.array([labelled.vocals[0][0] + 0.1, labelled.vocals.gaps()[0][0] + 0.1]) * 16000
    np.testing.assert_allclose(targets.at(labelled, moments), [[0.95, 3], [0.2, 3]], atol=1e-6)
    np.testing.assert_allclose(targets.at(loose, moments), [[0.8, 3]] * 2, atol=1e-6)
    history = trial_of(done, "../students/pupil")["history"]
    assert history[0]["train_loss"] > 1.2  # the error on whitened features starts above 1


def test_a_test_song_among_the_unlabelled_is_refused_even_re_encoded(done, tmp_path):
    folder = shutil.copytree(done, tmp_path / "leak", ignore=shutil.ignore_patterns(".dvc", ".git"))
    write_audio(
        folder / "loose/copy.ogg", Corpus(folder / "build/corpora/main").songs_in("test")[1].samples() / 2
    )
    stage(folder, "preprocess", "loose")
    assert "loose's copy is demo's test song test 1" in stage(folder, "keys", "separator", status=1).stderr
