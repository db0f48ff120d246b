"""A researcher's own study, with the plug-ins of docs/plugins.md. `make wheel` runs this from a wheel too."""

import json
import math
import pickle
import re
import shutil
import sys

import pytest

from helpers import (
    ROOT,
    TINY,
    all_runs,
    commit,
    git,
    mlflow_client,
    ran,
    run,
    singdet,
    stage,
    trained,
    write,
    write_audio,
)
from singdet import labels
from singdet.lab import Project
from singdet.lab.datasets.demo import _song
from singdet.lab.project import edits

EXAMPLES = dict(
    re.findall(r"```python\n# (plugins/\S+)\n(.*?)```", (ROOT / "docs/plugins.md").read_text(), re.DOTALL)
)
GRU = "plugins/methods/gru.py"
ENTRY = {"method": "gru", "optimizer": "adam", "learning_rate": 5, "units": 8}


def repro(folder):
    return run(["dvc", "repro"], folder)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """The tests take it through one history, in their order."""
    folder = tmp_path_factory.mktemp("own") / "my study"
    singdet("init", folder, "--models", "scnn")
    write(
        folder / "data/demo/demo.json",
        '{"seed": 0, "songs": {"train": 4, "valid": 2, "test": 2}, "seconds": 20}',
    )
    small = {"train": TINY["train"], "stress.models": [], "models.scnn.optimizer": "adam"}
    edits.set_values(small | {"models.gru": ENTRY}, folder / "params.yaml")
    write(folder / GRU, EXAMPLES[GRU])
    output = repro(folder)
    assert trained(output) == {"scnn", "gru"} and "warning" not in output.stderr.lower()
    commit(folder)
    return folder


def test_one_file_and_one_entry_give_a_result(study):
    table = Project(study).results()
    assert list(table["run"].unique()) == ["scnn", "gru", "majority"] and set(table["status"]) == {"ok"}
    assert re.search(r"^gru +plug-in +logmel$", singdet("methods", folder=study).stdout, re.MULTILINE)
    singdet("data", "check", "demo", "data/demo", folder=study)


def test_a_comment_trains_nothing(study):
    source = EXAMPLES[GRU].replace("(Network):\n", '(Network):\n    """Mine."""\n\n')
    write(study / GRU, f"# A note.\n{source}")
    write(study / "params.yaml", "# Another.\n" + (study / "params.yaml").read_text())
    assert not ran(repro(study))


def test_a_new_test_corpus_and_a_new_test_song_train_nothing(study):
    write(study / "plugins/datasets/spans.py", EXAMPLES["plugins/datasets/spans.py"])
    recording = _song([7, 0, 0], 20)
    write_audio(study / "data/spans/one.flac", recording.samples)
    write(study / "data/spans/one.spans", "".join(f"{start} {end}\n" for start, end in recording.vocals))
    run(["dvc", "add", "data/spans"], study)
    edits.set_values({"corpora.spans": {"root": "data/spans", "test": 1}}, study / "params.yaml")
    plan = study / "data/demo/demo.json"
    write(plan, plan.read_text().replace('"test": 2', '"test": 3'))
    assert not [name for name in ran(repro(study)) if name.startswith("train")]
    table = Project(study).results().query("run == 'gru' and task == 'frame'")
    assert dict(zip(table["test_data"], table["n"], strict=True)) == {"demo": 6000, "spans": 2000}
    assert Project(study).results()["best_test_accuracy"].isna().all()  # the curves are of other songs
    (trial,) = (r for r in all_runs(mlflow_client(study)) if r.info.run_name == "gru #0")
    assert math.isnan(trial.data.metrics["best_test_accuracy"]) and trial.data.metrics["frame_n"] == 6000
    commit(study)


def test_a_real_edit_trains_that_method_alone_and_the_run_keeps_what_its_commit_lacks(study):
    write(study / "plugins/methods/_cell.py", "ACTIVATION = 'relu'\n")
    source = EXAMPLES[GRU].replace("GRU(self.units)", "GRU(self.units, activation=ACTIVATION)")
    write(study / GRU, f"from ._cell import ACTIVATION\n{source}")
    edits.set_values({"compute.optuna_storage": "postgresql://me:s3cret@db/studies"}, study / "params.yaml")
    output = repro(study)
    assert trained(output) == {"gru"} and not {"train@scnn", "predict@scnn"} & ran(output)
    head = git(study, "rev-parse", "--short=12", "HEAD").strip()
    assert set(Project(study).results().query("run == 'gru'")["commit"]) == {f"{head}-dirty"}
    assert f"{head}-dirty" in (study / "reports/index.html").read_text()
    client = mlflow_client(study)
    (parent,) = (
        r
        for r in all_runs(client)
        if r.data.tags.get("mlflow.source.git.commit") == f"{head}-dirty"
        and r.data.tags["method"] == "gru"
        and "trial" not in r.data.tags
    )
    changes = client.download_artifacts(parent.info.run_id, "changes.diff", str(study.parent))
    patch = (study.parent / "changes.diff").read_text()
    assert changes and "+ACTIVATION = 'relu'" in patch and "s3cret" not in patch
    commit(study)


def test_a_colleague_gets_the_corpus_and_trains_nothing(study, tmp_path):
    git(tmp_path, "clone", study, "clone")
    for folder, command in ((study, "push"), (tmp_path / "clone", "pull")):
        run(["dvc", "remote", "add", "--local", "--default", "shared", tmp_path / "remote"], folder)
        run(["dvc", command], folder)
    assert (tmp_path / "clone/data/spans/one.flac").exists()
    assert ran(repro(tmp_path / "clone")) == {"track"}


@pytest.mark.parametrize(
    ("change", "told"), [({"singdet": "0.2.9"}, "0.2.9"), ({"training_code": ""}, "a build")]
)
def test_another_singdet_says_so_before_anything_is_trained(study, tmp_path, change, told):
    folder = shutil.copytree(study, tmp_path / "other")
    write(folder / "singdet.json", json.dumps(json.loads((folder / "singdet.json").read_text()) | change))
    output = run(["dvc", "repro"], folder, status=255)
    assert told in output.stderr and "singdet upgrade" in output.stderr and not ran(output)
    assert "nothing that is trained will be trained again" in singdet("upgrade", folder=folder).stderr
    stage(folder, "plan")


def test_a_bundle_says_which_plugins_its_features_need(study, tmp_path):
    flux = write(study / "plugins/features/flux.py", EXAMPLES["plugins/features/flux.py"])
    values = {"features.flux": {"kind": "flux"}, "models.gru.features": "flux", "export.models": ["gru"]}
    edits.set_values(values, study / "params.yaml")
    assert trained(repro(study)) == {"gru"}
    song, bundle = (
        study / "data/spans/one.flac",
        shutil.copytree(study / "build/bundles/gru", tmp_path / "gru"),
    )
    command = ("detect", song, "--model", bundle, "--format", "lab")
    expected = labels.find("lab").render(Project(study).detector("gru")(song).segments)
    assert singdet(*command, folder=study).stdout == expected
    assert "need plugins/features/flux.py" in singdet(*command, folder=tmp_path, status=2).stderr
    named = {"SINGDET_PLUGINS": str(study / "plugins")}
    assert singdet(*command, folder=tmp_path, env=named).stdout == expected
    sent = pickle.dumps(Project(study).detector("gru"))
    elsewhere = "import pickle, sys; print(pickle.load(sys.stdin.buffer)(sys.argv[1]).duration_s)"
    assert run([sys.executable, "-c", elsewhere, song], tmp_path, stdin=sent).stdout == "20.0\n"
    write(flux, flux.read_text().replace("min=0", "min=1"))
    assert "as it was at export" in singdet(*command, folder=study, status=2).stderr
