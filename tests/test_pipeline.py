"""One small `dvc repro` with every kind of stage, and what users do with its results."""

import base64
import json
import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import requests

from helpers import (
    SMALL,
    TINY,
    all_runs,
    free_port,
    listens,
    make_project,
    mlflow_client,
    run,
    singdet,
    start,
    trial_of,
    wait_for,
    write,
    write_audio,
)
from singdet import detect, labels
from singdet.lab import datasets
from singdet.lab.evaluation import results
from singdet.lab.evaluation.predictions import Predictions
from singdet.lab.project import edits

NAME = "<img src=x onerror=document.title=1> & $x$"
PARAMS = TINY | {
    "data": {"name": "mine", "reader": "labelled", "root": "my songs"},
    "corpora": {"demo": {"root": "data/demo"}},
    "features": TINY["features"] | {"mel50": {"kind": "logmel", "hop_samples": 320, "bands": 32}},
    "train": TINY["train"] | {"epochs": 4},
    "models": {
        "mcnn": SMALL,
        "wide": SMALL | {"units": 16},
        "scnn": {
            "method": "scnn",
            "features": "mel50",
            "filters": 4,
            "first_stride": [2, 1],
            "pool": [2, 2],
            "optimizer": "adam",
        },
        "fast": {
            "method": "fast",
            "features": "mel50",
            "augment": True,
            "channels": [4] * 5,
            "units": 8,
            "batch_size": 2,
            "train_on": {"demo": 0.5},
        },
    },
    "fusion": {"fusion": {"members": ["mcnn", "wide", "scnn"]}},
    "holdout": {"share": 0.3, "models": ["mcnn", "scnn"]},
    "ensembles": {
        "vote3": {"kind": "vote", "members": ["mcnn", "wide", "scnn"]},
        "post_reuse": {"kind": "post", "members": ["mcnn", "fast"]},
        "post_holdout": {"kind": "post", "fit_on": "holdout", "members": ["mcnn", "scnn"]},
    },
    "tune": TINY["tune"] | {"models": {"mcnn": {}}},
    "cross": {"models": ["mcnn"], "corpora": ["demo"]},
    "stress": {"models": ["post_reuse"], "minutes": 0.5},
    "export": {"models": ["fast", "vote3"]},
}
METHODS = {*PARAMS["models"], *PARAMS["ensembles"], "fusion", "mcnn_tuned"}


def git(folder, *arguments):
    run(["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", *arguments], folder)


def ran(output):
    return set(re.findall(r"Running stage '(.*?)'", output.stdout + output.stderr))


@pytest.fixture(scope="module")
def done(tmp_path_factory):
    folder = make_project(tmp_path_factory.mktemp("pipeline") / "a project", PARAMS)
    plan = write(
        folder.parent / "demo.json",
        '{"seed": 1, "songs": {"train": 4, "valid": 2, "test": 2}, "seconds": 20}',
    )
    for track in datasets.find("demo").read(plan.parent).tracks:
        recording, stem = track.load(), f"my songs/{track.split}/{NAME} {track.name}"
        write_audio(folder / f"{stem}.flac", recording.samples)
        write(folder / f"{stem}.lab", labels.find("lab").render(recording.vocals))
    write(folder / "my songs/lost song.lab", "0 1 sing")
    git(folder, "add", ".")
    git(folder, "commit", "-m", "Start")
    run(["dvc", "repro"], folder)
    git(folder, "add", ".")
    git(folder, "commit", "-m", "Run")
    return folder


def test_results_have_a_row_for_each_method_corpus_and_task(done):
    table = results.read(done / results.TABLE)
    assert set(table["method"]) == METHODS and set(table["status"]) == {"ok"}
    assert len(table) == (len(METHODS) + 1) * 2 * 2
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
        Predictions.load(done / f"build/models/{name}/0").clips["main"]
        for name in ("fusion", "mcnn", "wide", "scnn")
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
    assert (
        curve[trial["chosen_epoch"]]
        == child.data.metrics["accuracy"]
        == runs["scnn"].data.metrics["accuracy_mean"]
    )
    searched = runs["mcnn search #1"]
    assert searched.data.tags["optuna_trial"] == "1" and "valid_vocal_missed" in searched.data.metrics
    assert not {"accuracy", "test_accuracy", "vocal_missed"} & set(searched.data.metrics)


@pytest.mark.parametrize(
    ("edit", "changed"),
    [
        ({"models.wide.dropout": 0.1}, {"train@wide", "evaluate", "report"}),
        ({"features.mel50.bands": 40}, {"features@mel50", "report"}),
        ({"compute.jobs": 1}, {"report"}),
        ("lab/methods/scnn.py", {"train@scnn", "students"}),
        ("lab/report/page.html", {"report"}),
        ("lab/tracking.py", {"track"}),
    ],
)
def test_what_an_edit_makes_stale(done, edit, changed):
    try:
        if isinstance(edit, dict):
            edits.set_values(edit, done / "params.yaml")
        else:
            with (done / "src/singdet" / edit).open("a") as file:
                file.write("\n# edited\n")
        checking = {"separator", "students"} if isinstance(edit, dict) else set()  # they read all of the file
        assert set(json.loads(run(["dvc", "status", "--json"], done).stdout)) == changed | checking
    finally:
        git(done, "checkout", ".")


def test_what_follows_a_model(done):
    plan = run(["dvc", "repro", "--dry", "--force", "--downstream", "train@wide"], done)
    assert ran(plan) == {
        "train@wide",
        "fusion@fusion",
        "students",
        "ensembles",
        "evaluate",
        "stress",
        "export@fast",
        "export@vote3",
        "report",
        "track",
    }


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


def test_queued_experiments_log_to_the_projects_database(done, tmp_path):
    git(tmp_path, "clone", done, "clone")
    clone = tmp_path / "clone"
    run(["dvc", "cache", "dir", "--local", done / ".dvc/cache"], clone)
    source = clone / "src/singdet/lab/methods/mcnn.py"
    source.write_text(source.read_text().replace("    units:", "    snapshot: bool = True\n    units:"))
    run(
        ["dvc", "exp", "run", "--queue", "--name", "wider", "-S", "models.wide.units=12", "train@wide"], clone
    )
    git(clone, "checkout", ".")
    run(["dvc", "exp", "run", "--run-all"], clone)
    child = next(r for r in all_runs(mlflow_client(clone)) if r.info.run_name == "wide #0")
    assert child.data.tags["dvc_experiment"] == "wider"
    assert (child.data.params["units"], child.data.params["snapshot"]) == ("12", "True")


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


def test_the_report_in_a_browser(done):
    if not (driver := shutil.which("chromedriver")):
        pytest.skip("Chromium and its driver are not installed")
    from selenium import webdriver

    options = webdriver.ChromeOptions()
    for flag in (
        "headless",
        "disable-gpu",
        "disable-background-networking",
        "host-resolver-rules=MAP * ~NOTFOUND",
        *["no-sandbox"] * (os.getuid() == 0),
    ):
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as browser:
        browser.get(Path(shutil.copy(done / "reports/index.html", done.parent)).as_uri())
        text = browser.execute_script("return document.body.textContent")
        assert browser.title == "singdet on mine" and f"test/{NAME} test 0" in text
        for part in (
            "Table 2",
            "Table 4",
            "Table 5",
            "Table 6",
            "Figure 13",
            "Figure 14",
            "95% interval",
            "lost song",
            "pruning saved",
        ):
            assert part in text
        assert "ublished" not in text  # nothing was published for this corpus
        assert browser.execute_script("return [...document.images].every(image => image.naturalWidth > 0)")
        lengths = "return [...document.querySelectorAll('audio')].map(player => player.duration)"
        wait_for(lambda: set(browser.execute_script(lengths)) == {2}, 20)
