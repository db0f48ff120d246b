"""What MLflow shows of a tiny project: through its client, in its UI, on a server and in an old database."""

import json
import shutil
import socket
import subprocess
import sys
import tarfile
from concurrent.futures import Future
from contextlib import chdir, contextmanager
from pathlib import Path

import optuna
import pandas as pd
import pytest
from PIL import Image

from helpers import (
    SMALL,
    TINY,
    all_runs,
    commit,
    free_port,
    listens,
    make_project,
    mlflow_client,
    open_chromium,
    singdet,
    start,
    wait_for,
)
from singdet.errors import SingdetError
from singdet.lab import Project, layout, stages, tracking
from singdet.lab.evaluation import results
from singdet.lab.project import edits, reading, resolved
from singdet.lab.runs import search
from singdet.lab.tracking import artifacts, connection, ui, views
from singdet.lab.training.records import Run, Trial

REASON = "no room for <div>*my* [song](http://127.0.0.1:1) `x` _y_ www.example.invalid :smile:</div>"
SPACE = {"features": ["mels", "few"], "augment": [False]}
PARAMS = TINY | {
    "features": TINY["features"] | {"few": {"kind": "logmel", "bands": 20}},
    "models": {"mcnn": SMALL, "twin": SMALL},
    "holdout": {"share": 0.3, "models": ["mcnn"]},
    "ensembles": {"vote": {"kind": "vote", "soft": True, "members": ["mcnn", "twin"]}},
    "tune": {"trials": 10, "epoch_share": 1, "models": {"mcnn": {"space": SPACE}}},
    "export": {"models": ["mcnn"]},
    "compute": {"jobs": 1},
}


def run_stages(*commands):
    for name, *arguments in map(str.split, commands):
        stages.run(name, arguments)


def pretend_to_train(pool, recipe, number, folder):
    """A search's trial: the fourth crashes, and the sixth is pruned."""
    future, trial = Future(), Trial.load(folder / str(number))
    if number == 3:
        future.set_exception(SingdetError(REASON))
        return future
    accuracy = 0.9 - recipe.network.dropout / 2
    trial.history = [{"valid_accuracy": accuracy, "seconds": 1.0}] * (1 if number == 5 else 3)
    trial.status, trial.scores = "pruned" if number == 5 else "ok", {"valid_accuracy": accuracy}
    trial.save(folder / str(number))
    future.set_result(None)
    return future


def copy_run(name, **changes):
    """Give the run of this name `mcnn`'s model and predictions, under a key of its own."""
    config = reading.load()
    source, target = config.runs["mcnn"], config.runs[name]
    if source is not target:
        shutil.copytree(source.folder, target.folder, dirs_exist_ok=True)
        shutil.copytree(source.predictions, target.predictions, dirs_exist_ok=True)
    run = Run.load(source.folder)
    run.settings["network"] |= changes
    kind, key = "holdout" if target.holdout else "model", "-".join(map(str, [name, *changes.values()]))
    run.model_copy(update={"name": name, "key": key, "kind": kind}).save(target.folder)


def repeat_trial(name, **changes):
    """Give a run a second trial, and these changes to its record."""
    run = reading.load().runs[name]
    Run.load(run.folder).model_copy(update=changes).save(run.folder)
    for folder in (run.folder, run.predictions):
        shutil.copytree(folder / "0", folder / "1", dirs_exist_ok=True)
    Trial.load(run.folder / "1").model_copy(update={"number": 1}).save(run.folder / "1")


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """Only `mcnn` is really trained."""
    folder = make_project(tmp_path_factory.mktemp("mlflow") / "project", PARAMS)
    commit(folder)
    with chdir(folder), pytest.MonkeyPatch.context() as patch:
        run_stages("preprocess")
        manifest = json.loads((path := folder / "build/corpora/main/corpus.json").read_text())
        manifest["tracks"][-1]["vocals"] = []  # so that even a perfect model has mistakes to show
        path.write_text(json.dumps(manifest))
        run_stages("separator", "train mcnn", "predict mcnn")
        for name in ("twin", "mcnn_holdout", "mcnn_tuned"):
            copy_run(name)
        repeat_trial("mcnn_tuned", trials=2)  # so that there is a spread
        patch.setattr(search.launch, "submit", pretend_to_train)
        patch.setattr(search.launch, "cache_features", lambda *_: None)
        run_stages("tune mcnn", "ensembles", "evaluate", "export mcnn", "track")
    return folder


@pytest.fixture
def copy(built, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(built, tmp_path / "project"))
    return Path.cwd()


def by_name(client):
    runs = all_runs(client)
    assert len({run.info.run_name for run in runs}) == len(runs)
    return {run.info.run_name: run for run in runs}


def artifact(client, run, name, folder):
    return Path(client.download_artifacts(run.info.run_id, name, str(folder)))


def in_view(client, view):
    """The names of the runs that a saved view's own query finds, in its order."""
    (experiment,) = (e for e in client.search_experiments() if e.name != "Default")
    state = json.loads(json.loads(experiment.tags[views.TAG + view])["state"])
    order = [f"{state['orderByKey']} DESC"]
    found = client.search_runs([experiment.experiment_id], state["searchFilter"], order_by=order)
    return [run.info.run_name for run in found]


def test_a_trial_stands_alone(built, tmp_path):
    client = mlflow_client(built)
    run, trial = by_name(client)["mcnn #0"], Trial.load(built / "build/models/mcnn/0")
    table = json.loads(artifact(client, run, "mistakes.json", tmp_path).read_text())
    mistakes = pd.DataFrame(table["data"], columns=table["columns"])
    pd.testing.assert_frame_equal(mistakes, Project(built).mistakes("mcnn"), check_dtype=False, atol=1e-5)
    assert len(mistakes) == run.data.metrics["vocal_missed"] + run.data.metrics["false_vocal"] > 0
    assert Image.open(artifact(client, run, "confusion.png", tmp_path)).format == "PNG"

    params = artifact(client, run, "params.yaml", tmp_path)
    assert "weight_decay" in params.read_text() and "twin" not in params.read_text()
    assert reading.load(params).recipe("mcnn") == Run.load(built / "build/models/mcnn").recipe()

    (output,) = run.outputs.model_outputs
    model = client.get_logged_model(output.model_id)
    logged = Path(model.artifact_location.removeprefix("file://"), "model.keras")
    assert logged.samefile(built / "build/models/mcnn/0/model.keras")
    assert {m.key: m.value for m in model.metrics}["accuracy"] == run.data.metrics["accuracy"]

    description = run.data.tags["mlflow.note.content"]
    assert f"{run.data.metrics['accuracy']:.1%} of clips" in description and "synthetic" in description
    assert f"git checkout {run.data.tags['mlflow.source.git.commit']} && dvc repro" in description
    assert run.info.end_time - run.info.start_time == round(trial.seconds * 1000)
    assert (run.data.params["data.fold"], run.data.params["data.split_by"]) == ("0", "official")
    datasets = {used.tags[0].value: used.dataset for used in run.inputs.dataset_inputs}
    assert json.loads(datasets["training"].source) == {"uri": "data/demo"}
    assert json.loads(datasets["training"].profile)["demo/train_songs"] == 4
    assert json.loads(datasets["testing"].profile)["demo/test_clips"] == run.data.metrics["n"]


def test_every_column_of_the_results_is_there(built):
    run = by_name(mlflow_client(built))["mcnn #0"]
    for row in results.read(built / results.TABLE).query("run == 'mcnn'").to_dict("records"):
        prefix = "frame_" * (row.pop("task") == "frame")
        row["chosen_valid_accuracy"], row["synthetic"] = row.pop("valid_accuracy"), "true"
        for column, value in ((column, value) for column, value in row.items() if pd.notna(value)):
            metric = run.data.metrics.get(prefix + column, run.data.metrics.get(column))
            assert metric == value or run.data.tags[column] == str(value), column


def test_the_params_of_every_kind_of_run_can_be_read_again(tmp_path, monkeypatch):
    folder = tmp_path / "project"
    singdet("init", folder)
    monkeypatch.chdir(folder)
    edits.add(["fast_distilled"])
    edits.set_values({"corpora.more": {"reader": "demo", "root": "data/demo"}})
    edits.set_values({"cross.models": ["mcnn"], "cross.corpora": ["more"]})
    config = reading.load()
    for name, run in config.runs.items():
        changes = {"features": "logmel"} if name == "capsnet_tuned" else {}
        Path("own.yaml").write_bytes(artifacts.yaml(resolved.params_of(config, name, {name: changes})))
        own = reading.load(Path("own.yaml"))
        assert own.runs[name].parents == run.parents
        if run.is_trained:
            assert own.recipe(name) == config.recipe(name, changes)
        else:
            assert own.runs[name].entry == run.entry


def test_a_search_and_its_trials(built, tmp_path):
    client = mlflow_client(built)
    runs = by_name(client)
    parent, tags = runs["mcnn search"], runs["mcnn search"].data.tags
    trials = [run for run in runs.values() if run.data.tags["role"] == "search trial"]
    assert [run.info.run_name for run in trials if run.data.metrics["pruned"]] == ["mcnn search #5 (pruned)"]
    assert (runs["mcnn search #3"].info.status, runs["mcnn search #3"].data.tags["reason"]) == (
        "FAILED",
        REASON,
    )
    assert {run.data.params["augment"] for run in trials} == {"False"}
    used = {(run.data.params["features"], *(k for k in run.data.params if "bands" in k)) for run in trials}
    assert used == {(name, f"features.{name}.bands") for name in SPACE["features"]}
    few = next(run for run in trials if run.data.params["features"] == "few")
    assert reading.load(artifact(client, few, "params.yaml", tmp_path)).models["mcnn"].features == "few"

    study = optuna.load_study(study_name=tags["study"], storage=f"sqlite:///{built}/optuna.db")
    assert study.metric_names == [tags["objective"]] and "fANOVA" in study.user_attrs["importance"]
    assert parent.data.metrics[tags["objective"]] == study.best_value
    assert set(tags["searched"].split(", ")) == set(study.trials[-1].params)
    assert in_view(client, views.search_view(tags["study"]))[0] == f"mcnn search #{tags['winner']}"
    importance = json.loads((built / "build/searches/mcnn/importance.json").read_text())["importance"]
    assert parent.data.metrics["first_epoch_importance/dropout"] == importance["dropout"]
    assert parent.info.run_id in runs["mcnn_tuned #0"].data.tags["mlflow.note.content"]


def test_names_tell_ablations_and_earlier_runs_from_the_current_ones(copy, monkeypatch):
    client = mlflow_client(copy)
    runs = by_name(client)
    assert {runs[name].data.tags["role"] for name in ("mcnn_holdout", "mcnn_holdout #0")} == {"helper"}
    with monkeypatch.context() as experiment:
        experiment.setenv("DVC_EXP_BASELINE_REV", "HEAD")
        experiment.setenv("DVC_EXP_NAME", "wider")
        copy_run("twin", units=12)
        run_stages("track")
    assert {"twin", "twin #0", "twin (units=12)", "twin (units=12) #0"} <= by_name(client).keys()
    assert set(in_view(client, views.EXPERIMENTS)) - set(in_view(client, views.METHODS)) == {
        "twin (units=12)"
    }

    copy_run("twin", dropout=0.3)
    edits.remove(["vote"], spared=[])
    run_stages("track")
    runs = by_name(client)
    assert runs["twin #0"].data.params["dropout"] == "0.3"
    assert runs["twin (dropout=0.1, superseded) #0"].data.tags["standing"] == "superseded"
    assert {"twin (dropout=0.1, units=12)", "vote (removed)"} <= runs.keys()
    assert set(in_view(client, views.METHODS)) == {"mcnn", "twin", "mcnn_tuned", "majority"}
    twins = {name for name in in_view(client, views.CURVES) if name.startswith("twin")}
    assert twins == {"twin #0", "twin (dropout=0.1, units=12) #0"}


def test_what_the_user_wrote_stays_and_nothing_is_lost_to_paging(copy, monkeypatch):
    client, all_pages = mlflow_client(copy), connection.all_pages
    before = by_name(client)
    client.update_run(before["mcnn #0"].info.run_id, name="my best")
    client.set_tag(before["mcnn #0"].info.run_id, "mlflow.note.content", "my notes")
    client.update_model_version("mcnn", 1, "my model")
    for run in before.values():  # so that all are written again
        client.set_tag(run.info.run_id, "singdet.stamp", "")
    for module in ("standing", "tracker", "writer"):
        monkeypatch.setattr(
            f"singdet.lab.tracking.{module}.all_pages", lambda *a, **k: all_pages(*a, max_results=2, **k)
        )
    run_stages("track")
    after = by_name(client)
    assert after.keys() ^ before.keys() == {"mcnn #0", "my best"}
    assert after["my best"].data.tags["mlflow.note.content"] == "my notes"
    assert client.get_model_version("mcnn", 1).description == "my model"
    assert len(client.get_metric_history(after["my best"].info.run_id, "accuracy")) == 1
    assert len(after["my best"].outputs.model_outputs) == 1


def test_a_crash_is_a_failure_with_its_reason_until_training_carries_on(copy, monkeypatch):
    monkeypatch.setenv("OPTUNA_STORAGE", "postgresql://me:secret@127.0.0.1/optuna")
    folder = Path("crashing")
    Run.load(layout.MODELS / "mcnn").model_copy(update={"name": "crashing", "key": "crashing"}).save(folder)
    Trial(number=0, seed=0).save(folder / "0")
    with pytest.raises(SingdetError), tracking.following(folder):
        raise SingdetError("a traceback\nwrong password: secret")
    run = by_name(mlflow_client(copy))["crashing #0"]
    assert (run.info.status, run.data.tags["reason"]) == ("FAILED", "training stopped: wrong password: ***")
    with tracking.following(folder):
        Trial(number=0, seed=0, status="ok").save(folder / "0")
    run = by_name(mlflow_client(copy))["crashing #0"]
    assert run.info.status == "FINISHED" and "reason" not in run.data.tags


def test_under_the_papers_protocol_methods_are_sorted_on_the_trial_that_left_valid_unseen(copy):
    for name in ("mcnn", "twin", "mcnn_tuned"):
        repeat_trial(name, protocol="paper", trials=1, key=f"paper-{name}")
    run_stages("evaluate", "track")
    client = mlflow_client(copy)
    runs = by_name(client)
    assert runs["mcnn (chooses thresholds)"].data.tags["role"] == "helper"
    unseen = Trial.load(layout.MODELS / "mcnn/1").scores["valid_accuracy"]
    assert runs["mcnn"].data.metrics["unseen_valid_accuracy"] == pytest.approx(unseen)
    assert set(in_view(client, views.METHODS)[:3]) == {"mcnn", "twin", "mcnn_tuned"}


def test_a_database_of_version_0_2_gains_its_views(tmp_path, monkeypatch):
    with tarfile.open(Path(__file__).with_name("version_0_2") / "project.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)
    client = mlflow_client(tmp_path)
    before = by_name(client)
    singdet("upgrade")
    assert ui.first_page(reading.load()) == views.page("1", views.METHODS)
    after = by_name(client)
    assert {run.info.run_id for run in after.values()} == {run.info.run_id for run in before.values()}
    assert set(in_view(client, views.METHODS)) == set(results.read()["run"])
    assert in_view(client, views.SEARCHES) == ["gru search"]
    assert "of frames on test" in after["gru #0"].data.tags["mlflow.note.content"]
    assert "params.yaml" in {file.path for file in client.list_artifacts(after["gru #0"].info.run_id)}
    assert after["gru #0"].outputs.model_outputs
    assert after["gru search"].data.tags["study"] in optuna.get_all_study_names("sqlite:///optuna.db")
    assert after["gru #0"].info.run_id in client.get_model_version("gru", 1).description


@contextmanager
def serving(command, folder, **options):
    light = {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    with start(command, folder, light, stderr=subprocess.DEVNULL, **options) as server:
        try:
            yield server
        finally:
            server.terminate()


def test_an_empty_server_with_proxied_artifacts_gets_the_same(copy, tmp_path, monkeypatch):
    from mlflow import MlflowClient

    port, local = free_port(), by_name(mlflow_client(copy))
    command = [
        "mlflow",
        "server",
        "--workers",
        1,
        "--port",
        port,
        "--artifacts-destination",
        tmp_path / "held",
    ]
    with serving(command, tmp_path, stdout=subprocess.DEVNULL):
        wait_for(lambda: listens(port))
        monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://me:secret@127.0.0.1:{port}")
        run_stages("track")
        client = MlflowClient(*[f"http://127.0.0.1:{port}"] * 2)
        runs = by_name(client)
        assert {n: run.data.metrics for n, run in runs.items()} == {
            n: r.data.metrics for n, r in local.items()
        }
        assert runs["mcnn #0"].info.artifact_uri.startswith("mlflow-artifacts:")
        assert Image.open(artifact(client, runs["vote #0"], "confusion.png", tmp_path)).format == "PNG"
        assert len(list((tmp_path / "held").rglob("model.keras"))) == 5  # once for each trial
        assert client.get_model_version("mcnn", 1).run_id == runs["mcnn #0"].info.run_id
        assert "secret" not in str([run.to_dictionary() for run in runs.values()])
        printed = singdet("ui", "--no-browser").stdout
        assert printed == f"http://127.0.0.1:{port}/{views.page('1', views.METHODS)}\n"


def test_a_port_that_is_taken_is_named(copy):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"cannot serve on 127.0.0.1:{port}" in singdet("ui", "--port", port, status=2).stderr


def test_the_ui_in_a_new_browser(built):
    command = [sys.executable, "-m", "singdet", "ui", "--no-browser", "--port", free_port()]
    runs, table = by_name(mlflow_client(built)), results.read(built / results.TABLE).query("task == 'clip'")
    with (
        serving(command, built, stdout=subprocess.PIPE, text=True) as server,
        open_chromium("window-size=3400,1200") as browser,
    ):

        def texts(selector):
            """From the top of the page down, which a grid's elements need not be."""
            script = """return [...document.querySelectorAll(arguments[0])]
                .sort((a, b) => a.getBoundingClientRect().top - b.getBoundingClientRect().top)
                .map(element => element.innerText.trim())"""
            return browser.execute_script(script, selector)

        def shows(words):
            return wait_for(lambda: words in texts("body")[0], 60)

        def follow(label):
            """Links in a description open a new tab, which would only load the UI once more."""
            script = "return [...document.links].find(link => link.innerText == arguments[0])?.href"
            browser.get(wait_for(lambda: browser.execute_script(script, label), 60))

        address = server.stdout.readline().strip()
        browser.get(address)
        wait_for(lambda: set(texts(".ag-row a")) == set(table["run"]), 60)
        valid = table.set_index("run")["valid_accuracy"][texts(".ag-row a")]
        assert valid.is_monotonic_decreasing and valid.nunique() > 1
        assert set(texts(".ag-header-cell")) >= set(views.SCORES)

        for label in ("vote", "#0", "mcnn #0"):
            follow(label)
        shows("are curves")
        follow("misclassified clips")
        shows("probability")
        shows(Project(built).mistakes("mcnn")["song"][0])
        assert runs["mcnn #0"].info.run_id in browser.current_url

        root = address.partition("#")[0]
        browser.get(f"{root}#/models/mcnn/versions/1")
        shows("singdet detect song.mp3 --model models:/mcnn/1")
        shows(f"{runs['mcnn #0'].data.metrics['frame_accuracy']:.1%} of frames on test")
        shows("demo (synthetic)")
        follow("mcnn #0")
        shows("are curves")
        assert runs["mcnn #0"].info.run_id in browser.current_url

        browser.get(f"{root}#/experiments/1/runs/{runs['mcnn search #3'].info.run_id}")
        shows(f"It failed: {REASON}")
