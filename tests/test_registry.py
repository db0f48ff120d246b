"""Registered bundles, and the alias `champion`, through experiments, reverts and `mlflow gc`."""

import numpy as np
import pytest

from helpers import TINY, all_runs, commit, git, make_project, mlflow_client, noise, ran, run, stage
from singdet import Detector, detect

GRU = {
    "method": "accurate",
    "features": "stack",
    "recurrent": True,
    "units": 4,
    "batch_size": 2,
    "excerpt_hops": 20,
}
PARAMS = TINY | {
    "features": {"stack": {"kind": "stack", "parts": [{"kind": "logmel", "bands": 16}]}},
    "models": {"net": GRU | {"learning_rate": 20}},
    "export": {"models": ["net"]},
}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """The tests take it through one history, in their order. Its database is not the default one."""
    folder = make_project(tmp_path_factory.mktemp("registry") / "project", PARAMS)
    commit(folder)
    return folder


def dvc(folder, *arguments):
    identity = {
        f"GIT_{role}_{part}": "test" for role in ("AUTHOR", "COMMITTER") for part in ("NAME", "EMAIL")
    }
    return run(
        ["dvc", *arguments],
        folder,
        {"MLFLOW_TRACKING_URI": f"sqlite:///{folder.parent}/mlflow.db"} | identity,
    )


def state(folder):
    client = mlflow_client(folder.parent)
    champion = client.get_registered_model("net").aliases.get("champion")
    return champion and int(champion), len(client.search_model_versions("name = 'net'"))


def test_an_experiment_registers_a_version_and_takes_no_alias(project, monkeypatch):
    dvc(project, "exp", "run", "--temp", "--name", "wider", "-S", "models.net.units=6")
    assert state(project) == (None, 1)
    child = next(r for r in all_runs(mlflow_client(project.parent)) if r.info.run_name == "net #0")
    assert (child.data.tags["dvc_experiment"], child.data.params["units"]) == ("wider", "6")
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{project.parent}/mlflow.db")
    monkeypatch.chdir(project)
    assert (
        Detector("models:/net/1").bundle.provenance["settings"]["network"]["units"] == 6
    )  # its copy is gone


def test_the_alias_follows_the_workspace_and_back(project):
    dvc(project, "repro")
    assert state(project) == (2, 2)
    commit(project)
    dvc(project, "exp", "apply", "wider")
    assert ran(dvc(project, "repro")) == {"track"} and state(project) == (1, 2)
    git(project, "checkout", ".")
    dvc(project, "checkout", "--force")
    assert ran(dvc(project, "repro")) == {"track"} and state(project) == (2, 2)


def test_an_alias_that_the_user_set_stays(project):
    client = mlflow_client(project.parent)
    client.set_registered_model_alias("net", "champion", 1)
    dvc(project, "repro", "--single-item", "--force", "track")
    assert state(project) == (1, 2)


def test_the_same_weights_export_to_the_same_bytes(project, tmp_path):
    stage(project, "export", "net", tmp_path / "again")
    for name in ("model.onnx", "bundle.json"):
        assert (tmp_path / "again" / name).read_bytes() == (project / "build/bundles/net" / name).read_bytes()


def test_a_registered_bundle_survives_mlflow_gc(project, monkeypatch):
    client, address = mlflow_client(project.parent), f"sqlite:///{project.parent}/mlflow.db"
    for found in all_runs(client):
        client.delete_run(found.info.run_id)
    run(["mlflow", "gc", "--backend-store-uri", address], project, {"MLFLOW_TRACKING_URI": address})
    monkeypatch.setenv("MLFLOW_TRACKING_URI", address)
    monkeypatch.chdir(project)
    assert not client.search_runs([e.experiment_id for e in client.search_experiments()], run_view_type=3)
    registered, own = (
        detect(noise(3), 16000, model=model) for model in ("models:/net/2", "build/bundles/net")
    )
    np.testing.assert_array_equal(registered.probabilities, own.probabilities)
