"""`singdet upgrade`, on a project that singdet 0.2.0 made.

In version_0_2/project.tar.xz its user has added a method and a feature set, edited two of singdet's files,
and run `dvc repro` with a search and an export. Left out are git, DVC's cache, the audio and the shipped
networks.
"""

import json
import tarfile
from pathlib import Path

import numpy as np
import optuna
import pytest

from helpers import all_runs, commit, git, mlflow_client, noise, run, singdet, trained, write
from singdet import Detector
from singdet.lab import Project

OWN_STAGE = "  mine:\n    cmd: echo hello > mine.txt\n    outs: [mine.txt]\n\nplots:"


def unpack(folder):
    with tarfile.open(Path(__file__).with_name("version_0_2") / "project.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    git(folder, "init")
    return folder


@pytest.fixture(scope="module")
def upgraded(tmp_path_factory):
    folder = unpack(tmp_path_factory.mktemp("old") / "study")
    write(folder / "dvc.yaml", (folder / "dvc.yaml").read_text().replace("\nplots:", f"\n{OWN_STAGE}"))
    write(
        folder / "src/singdet/text.py", (folder / "src/singdet/text.py").read_bytes().replace(b"\n", b"\r\n")
    )
    write(folder / "data/my_songs/song.txt", "1 2 sing")
    run(["dvc", "add", "data/my_songs"], folder)
    commit(folder)
    assert "run `singdet upgrade`" in singdet("preset", "cpu", folder=folder, status=2).stderr
    return folder, singdet("upgrade", folder=folder).stderr


def test_it_keeps_the_users_source_settings_and_comments_and_says_what_it_did(upgraded):
    folder, told = upgraded
    own = {path.relative_to(folder / "plugins").as_posix() for path in folder.glob("plugins/*/*.py")}
    assert own == {"methods/gru.py", "methods/mcnn.py", "features/loudness.py", "features/_gain.py"}
    assert not (folder / "src").exists() and "text.py" not in told
    assert "# my note" in (folder / "before-upgrade/src/singdet/lab/report/tables.py").read_text()
    assert "report/tables.py no longer runs" in told and "kept your stages: mine" in told
    assert "train these again, because their code has changed: gru, half1, half2, gru_tuned" in told
    before, after = (
        path.read_text() for path in (folder / "before-upgrade/params.yaml", folder / "params.yaml")
    )
    assert after.replace(", bare: 0", "").replace(", seed: 1", "").startswith(before)
    assert after.count("seed: 1") == 1 and after.count("bare: 0") == 2
    assert "already belongs" in singdet("upgrade", folder=folder).stderr


def test_dvc_now_sees_a_corpus_that_was_added(upgraded, tmp_path):
    run(["dvc", "remote", "add", "--local", "backup", tmp_path], upgraded[0])
    run(["dvc", "push", "--remote", "backup"], upgraded[0])
    assert "1 2 sing" in [path.read_text() for path in tmp_path.glob("files/md5/*/*")]


def test_its_results_models_bundles_and_studies_open(upgraded, monkeypatch):
    monkeypatch.chdir(upgraded[0])
    project = Project()
    (row,) = project.results().query("run == 'half1' and task == 'clip'").itertuples()
    assert len(project.mistakes("half1")) == row.vocal_missed + row.false_vocal == 5
    assert project.model("gru").output.shape == (None, 2)
    detectors = [project.detector("gru"), Detector("models:/gru@champion")]
    np.testing.assert_array_equal(*(detector(noise(3), 16000).probabilities for detector in detectors))
    assert "/mlruns/bundles/" in mlflow_client(upgraded[0]).get_model_version("gru", 1).source
    (name,) = optuna.get_all_study_names("sqlite:///optuna.db")
    assert len(optuna.load_study(study_name=name, storage="sqlite:///optuna.db").trials) == 2


def test_it_runs_beside_its_old_runs_and_studies(upgraded):
    folder, _ = upgraded
    old = {r.info.run_id: r.data.metrics for r in all_runs(mlflow_client(folder))}
    singdet("remove", "half1", "half2", folder=folder)
    assert trained(run(["dvc", "repro"], folder)) == {"gru", "gru_tuned"}
    client = mlflow_client(folder)
    assert old.items() <= {r.info.run_id: r.data.metrics for r in all_runs(client)}.items() and len(old) == 13
    assert int(client.get_registered_model("gru").aliases["champion"]) == 2 and (folder / "mine.txt").exists()
    assert len(optuna.get_all_study_names(f"sqlite:///{folder}/optuna.db")) == 2
    assert list(json.loads((folder / "build/bundles/gru/bundle.json").read_text())["plugins"]) == [
        "plugins/features/_gain.py",
        "plugins/features/loudness.py",
    ]


def test_it_changes_nothing_if_a_plugin_is_in_the_way(tmp_path):
    write(unpack(tmp_path) / "plugins/methods/gru.py", "# another\n")
    commit(tmp_path)
    assert "is in the way" in singdet("upgrade", folder=tmp_path, status=2).stderr
    assert not git(tmp_path, "status", "--short")
