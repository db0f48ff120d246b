"""One small `dvc repro` with every kind of stage, and what users do with its results."""

import base64
import json
import os
import re
import shutil
import signal
import subprocess

import numpy as np
import pandas as pd
import pytest
import requests

from helpers import (
    ROOT,
    SMALL,
    TINY,
    WITHOUT_AVX512,
    all_runs,
    commit,
    free_port,
    git,
    listens,
    make_project,
    mlflow_client,
    ran,
    reference_kernels,
    run,
    singdet,
    stage,
    start,
    trial_of,
    wait_for,
    write,
    write_audio,
)
from singdet import SingdetError, detect, labels
from singdet.lab import datasets
from singdet.lab.corpora.corpus import Corpus
from singdet.lab.evaluation import results
from singdet.lab.evaluation.predictions import Predictions
from singdet.lab.project import edits
from singdet.timeline import Segments

NAME = "<img src=x onerror=document.title=1> & $x$"
PARAMS = TINY | {
    "data": {"name": "mine", "reader": "labelled", "root": "my songs"},
    "corpora": {"demo": {"root": "data/demo"}},
    "features": TINY["features"]
    | {"mel50": {"kind": "logmel", "hop_samples": 320, "bands": 32}, "unused": {"kind": "stft"}},
    "train": TINY["train"] | {"epochs": 6},
    "models": {
        "mcnn": SMALL,
        "wide": SMALL | {"units": 24},
        "scnn": {
            "method": "scnn",
            "features": "mel50",
            "filters": 4,
            "first_stride": [2, 1],
            "pool": [2, 2],
            "optimizer": "adam",
            "dropout": 0,
        },
        "fast": {
            "method": "fast",
            "features": "mel50",
            "augment": True,
            "channels": [8] * 5,
            "excerpt_hops": 16,
            "learning_rate": 5,
            "units": 8,
            "batch_size": 2,
            "epoch_share": 0.5,
            "calibrate": True,
            "train_on": {"demo": 0.5},
        },
        "shipped": {"method": "bundle", "source": "fast"},
        "tool": {"method": "labels", "root": "tool"},
    },
    "fusion": {"fusion": {"members": ["wide", "scnn"]}},
    "holdout": {"share": 0.3, "models": ["mcnn", "scnn"]},
    "ensembles": {
        "vote3": {"kind": "vote", "members": ["mcnn", "wide", "scnn"]},
        "post_reuse": {"kind": "post", "members": ["mcnn", "fast"]},
        "post_holdout": {"kind": "post", "fit_on": "holdout", "members": ["mcnn", "scnn"]},
    },
    "tune": TINY["tune"]
    | {
        "models": {
            "mcnn": {"space": {"augment": False, "optimizer": "adam", "dropout": 0, "learning_rate": [1, 2]}}
        }
    },
    "cross": {"models": ["mcnn"], "corpora": ["demo"]},
    "stress": {"models": ["post_reuse"], "minutes": 0.5},
    "export": {"models": ["fast", "vote3"]},
}
METHODS = {*PARAMS["models"], *PARAMS["ensembles"], "fusion", "mcnn_tuned", "majority"}


@pytest.fixture(scope="module")
def done(tmp_path_factory):
    folder = make_project(tmp_path_factory.mktemp("pipeline") / "my study", PARAMS)
    plan = write(
        folder.parent / "demo.json",
        '{"seed": 1, "songs": {"train": 4, "valid": 2, "test": 2}, "seconds": 20}',
    )
    for track in datasets.find("demo").read(plan.parent).tracks:
        recording, stem = track.load(), f"my songs/{track.split}/{NAME} {track.name}"
        write_audio(folder / f"{stem}.flac", recording.samples)
        write(folder / f"{stem}.lab", labels.find("lab").render(recording.vocals))
        if track.split == "test":  # as a tool that is always a second late
            late = Segments.of([(start + 1, end + 1) for start, end in recording.vocals], 20)
            write(folder / f"tool/test/{NAME} {track.name}.txt", labels.find("audacity").render(late))
    write(folder / "my songs/lost song.lab", "0 1 sing")
    commit(folder)
    output = run(
        ["dvc", "repro"], folder, WITHOUT_AVX512 | {"SINGDET_JOB_LOG": str(folder.parent / "jobs.log")}
    )
    write(folder.parent / "output", output.stdout + output.stderr)
    commit(folder)
    return folder


def test_results_have_a_row_for_each_method_corpus_and_task(done):
    table = results.read(done / results.TABLE)
    assert set(table["method"]) == METHODS and set(table["status"]) == {"ok"}
    assert len(table) == (len(METHODS) + 1) * 2 * 2 - 2  # the tool has no labels for the second corpus
    assert set(table[table["method"] == "mcnn"]["train_data"]) == {"mine", "demo"}
    assert set(table[table["task"] == "frame"]["n"]) == {4000}
    np.testing.assert_allclose(
        table["accuracy"],
        (1 - (table["vocal_missed"] + table["false_vocal"]) / table["n"]).astype(float),
        atol=1e-5,
    )
    assert table["commit"].str.fullmatch("[0-9a-f]{12}").all()
    assert (table["synthetic"] == ((table["test_data"] == "demo") | (table["train_data"] == "demo"))).all()
    assert len(pd.read_csv(done / "reports/stress.csv")) == 6 + 5 + 4


def test_fusion_starts_from_its_members(done):
    fused, *members = (
        Predictions.load(done / f"build/predictions/{name}/0").clips["main"]
        for name in ("fusion/fusion", "models/wide", "models/scnn")
    )
    assert np.corrcoef(fused, np.mean(members, axis=0))[0, 1] > 0.9


def test_a_second_run_does_nothing_and_dvc_shows_the_results(done):
    assert not ran(run(["dvc", "repro"], done))
    assert "vote3.clip" in run(["dvc", "metrics", "show"], done).stdout
    run(["dvc", "plots", "show", "--out", done.parent / "plots"], done)
    assert "valid_accuracy" in (done.parent / "plots/index.html").read_text()


def test_mlflow_has_parents_children_and_curves(done):
    client = mlflow_client(done)
    runs = {r.info.run_name: r for r in all_runs(client)}
    assert len(runs) == len(all_runs(client)) and {r.info.status for r in runs.values()} == {"FINISHED"}
    assert set(runs) >= METHODS
    child, trial = runs["scnn #0"], trial_of(done, "scnn")
    assert child.data.tags["mlflow.parentRunId"] == runs["scnn"].info.run_id
    assert child.data.tags["data_hash"] and child.data.tags["mlflow.source.git.commit"]
    assert child.data.params["seed"] == str(trial["seed"]) and child.data.params["filters"] == "4"
    assert {
        "vocal_missed",
        "false_vocal",
        "precision",
        "recall",
        "f1",
        "frame_accuracy",
        "train_seconds",
    } <= set(child.data.metrics)
    curve = {m.step: m.value for m in client.get_metric_history(child.info.run_id, "test_accuracy")}
    assert curve[trial["chosen_epoch"]] == pytest.approx(child.data.metrics["accuracy"], abs=1e-6)
    searched = runs["mcnn search #1"]
    assert searched.data.tags["optuna_trial"] == "1" and "valid_vocal_missed" in searched.data.metrics
    assert not {"accuracy", "test_accuracy", "vocal_missed"} & set(searched.data.metrics)


def test_every_score_in_mlflow_is_that_of_results_csv(done):
    runs = {r.info.run_name: r.data.metrics for r in all_runs(mlflow_client(done))}
    table = results.read(done / results.TABLE)
    for row in table.itertuples():
        own = row.test_data == ("demo" if row.run == "mcnn_on_demo" else "mine")
        prefix = ("" if own else f"{row.test_data}/") + ("frame_" if row.task == "frame" else "")
        for score in ("accuracy", "vocal_missed", "false_vocal", "precision", "recall", "f1"):
            shown = runs[f"{row.run} #0"].get(prefix + score, np.nan)  # 0/0 is no score
            np.testing.assert_equal(shown, getattr(row, score), f"{row.run} {prefix}{score}")
        if own:
            assert runs[row.run][f"{prefix}accuracy_mean"] == row.accuracy
    assert "frame_test_accuracy" in runs["fast #0"] and "test_accuracy" not in runs["fast #0"]


def test_baselines_score_what_they_do_in_use(done, tmp_path):
    table = results.read(done / results.TABLE).query("test_data == 'mine'").set_index(["run", "task"])
    singdet("detect", done / "my songs/test", "--out", tmp_path)
    for name, folder in (("shipped", tmp_path), ("tool", done / "tool/test")):
        scores = json.loads(singdet("score", done / "my songs/test", folder).stdout)
        assert table.loc[name, "frame"]["accuracy"] == pytest.approx(scores["accuracy"], abs=0.001)
    assert 0.5 < table.loc["tool", "frame"]["accuracy"] < 1
    corpus = Corpus(done / "build/corpora/main")
    trained, tested = (corpus.truth(corpus.clips_of(corpus.songs_in(split))) for split in ("train", "test"))
    right = np.mean(tested == (trained.mean() > 0.5))
    assert table.loc["majority", "clip"]["accuracy"] == pytest.approx(right, abs=1e-5)
    assert all(name in (done / "reports/index.html").read_text() for name in ("shipped", "tool", "majority"))


def test_no_stage_warns_or_falls_to_a_reference_kernel_without_avx512(done):
    assert not re.search("warning|is empty", (done.parent / "output").read_text(), re.IGNORECASE)
    assert not reference_kernels((done.parent / "jobs.log").read_text())


def test_only_features_that_are_used_are_computed(done):
    assert len(list((done / ".singdet/features").iterdir())) == len(PARAMS["features"]) - 1


@pytest.mark.parametrize(
    ("edit", "changed"),
    [
        ({"models.wide.dropout": 0.2}, {"train@wide", "fusion@fusion"}),
        ({"features.mel50.bands": 40}, {"train@scnn", "train@fast", "holdout@scnn", "fusion@fusion"}),
        ({"tune.trials": 3}, {"tune@mcnn"}),
        ({"compute.jobs": 1, "features.unused.log": False, "ensembles.vote3.soft": True}, set()),
    ],
)
def test_what_an_edit_trains_again(done, tmp_path, edit, changed):
    folder = shutil.copytree(done, tmp_path / "edited", ignore=shutil.ignore_patterns("mlruns", "features"))
    edits.set_values(edit, folder / "params.yaml")
    for arguments in (["plan"], ["keys", "models"]):
        stage(folder, *arguments)
    kept = set(json.loads(run(["dvc", "status", "--json"], folder).stdout))
    training = {name for name in kept if name.startswith(("train@", "holdout@", "tune", "cross@"))}
    assert training == changed - {"fusion@fusion"}
    assert ("fusion" in singdet("upgrade", folder=folder).stderr) == ("fusion@fusion" in changed)


def test_the_pages_notebook_examples_run(done, monkeypatch):
    monkeypatch.chdir(done.parent)
    code = "\n".join(re.findall(r"```python\n(.*?)```", (ROOT / "docs/notebooks.md").read_text(), re.DOTALL))
    shutil.copy(next(done.glob("my songs/test/*.flac")), "song.flac")
    exec(code, names := {})
    row = names["results"].query("run == 'scnn' and task == 'clip' and test_data == 'mine'").iloc[0]
    assert len(names["mistakes"]) == row["vocal_missed"] + row["false_vocal"]
    assert list(names["mistakes"]) == ["song", "start_s", "end_s", "truth", "probability"]
    assert names["model"].count_params() == trial_of(done, "scnn")["facts"]["parameters"]
    found = names["found"]
    again = names["detector"](found.song.samples(), 16000)
    np.testing.assert_allclose(again.probabilities, found.probabilities, atol=1e-3)
    with pytest.raises(SingdetError, match="'scn' is not among the methods"):
        names["project"].predictions("scn")


def test_a_colleague_trains_nothing_and_sees_the_same_runs_even_after_a_move(done, tmp_path):
    git(tmp_path, "clone", done, "clone")
    clone, moved = tmp_path / "clone", tmp_path / "moved"
    for folder, command in ((done, "push"), (clone, "pull")):
        run(["dvc", "remote", "add", "--local", "--default", "shared", tmp_path / "remote"], folder)
        run(["dvc", command], folder)
    assert ran(run(["dvc", "repro"], clone)) == {"track"}
    assert {r.info.run_name: r.data.metrics for r in all_runs(mlflow_client(clone))} == {
        r.info.run_name: r.data.metrics for r in all_runs(mlflow_client(done))
    }

    clone.rename(moved)
    song = next(moved.glob("my songs/test/*.flac"))
    registered = singdet(
        "detect", song, "--model", "models:/fast@champion", "--format", "lab", folder=moved
    ).stdout
    assert registered == labels.find("lab").render(detect(song, model=moved / "build/bundles/fast").segments)
    assert not clone.exists()


@pytest.mark.parametrize("name", ["fast", "vote3"])
def test_a_bundle_scores_what_the_lab_did(done, tmp_path, name):
    singdet("detect", done / "my songs/test", "--model", done / "build/bundles" / name, "--out", tmp_path)
    scores = json.loads(singdet("score", done / "my songs/test", tmp_path).stdout)
    (row,) = (
        results.read(done / results.TABLE)
        .query("run == @name and task == 'frame' and test_data == 'mine'")
        .itertuples()
    )
    assert scores["accuracy"] == pytest.approx(row.accuracy, abs=0.001)


def test_mlflow_serves_a_registered_bundle(done):
    port, song = free_port(), next(done.glob("my songs/test/*.flac"))
    command = [
        "mlflow",
        "models",
        "serve",
        "-m",
        "models:/fast@champion",
        "--env-manager",
        "local",
        "--port",
        port,
    ]
    server = start(command, done, start_new_session=True, stdout=subprocess.DEVNULL)

    def ask(content):
        body = {"dataframe_records": [{"audio": base64.b64encode(content).decode()}]}
        return requests.post(f"http://127.0.0.1:{port}/invocations", json=body, timeout=60)

    try:
        wait_for(lambda: listens(port) or server.poll() is not None)
        (answer,) = ask(song.read_bytes()).json()["predictions"]
        assert answer["segments"] == [
            list(span) for span in detect(song, model=done / "build/bundles/fast").segments
        ]
        assert "is not audio" in ask(b"a letter").text
    finally:
        os.killpg(server.pid, signal.SIGKILL)
        server.wait()
