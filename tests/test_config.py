import re
import shutil

import pytest

from helpers import ROOT, run, singdet, stage, write
from singdet import plugins
from singdet.errors import SettingsError, without_credentials
from singdet.lab import methods
from singdet.lab.project import creation, edits, reading

REFUSED = [
    ({"train.epoch": 3}, "train.epoch: no such setting"),
    ({"trian": {}}, "trian: no such setting"),
    ({"train.epochs": 0}, "train.epochs: .*greater than or equal to 1"),
    ({"train.epochs": True}, "train.epochs: should be a number"),
    ({"models.scnn.dropout": "0,5"}, "models.scnn.dropout: .*not '0,5'"),
    ({"models.scnn.dropuot": 0.1}, "models.scnn.dropuot: no such setting"),
    ({"models.scnn.method": "resnet"}, "models.scnn: 'resnet' is unknown; choose from"),
    ({"models.scnn.features": "chroma"}, "models.scnn.features: 'chroma' is not among"),
    ({"models.ecnn.features": "mfcc"}, "models.ecnn.features: .*raw samples"),
    ({"models.fast.features": "logmel"}, "models.fast.features: .*hop_samples 320"),
    ({"features.mfcc.coefficients": 500}, "features.mfcc: coefficients"),
    ({"features.mfcc.hop": 5}, "features.mfcc.hop: no such setting"),
    ({"data.name": "jamando"}, "data: 'jamando' is unknown"),
    ({"data.fold": 2}, "data: folds"),
    ({"ensembles.vote3.members": ["mcnn", "scnn"]}, "ensembles.vote3: a majority needs an odd"),
    ({"ensembles.vote3.members": ["mcnn", "scnn", "scnn"]}, "ensembles.vote3: .*twice"),
    ({"holdout.models": ["mcnn"]}, "post3_holdout.members: 'scnn' is not among holdout.models"),
    ({"fusion.fusion.members": ["mcnn", "scnn", "x"]}, "fusion.fusion.members: 'x'"),
    ({"fusion.fusion.members": ["mcnn"]}, "fusion.fusion: members should name two or more"),
    ({"fusion.fusion.members": ["mcnn", "fast"]}, "fusion.fusion.members: fast is not a clip network"),
    ({"models.x": {"method": "bundle", "source": "fast"}, "export.models": ["x"]}, "export.models: 'x'"),
    (
        {"students": {a: {"method": "fast", "teacher": {"name": b}} for a, b in ("xy", "yx")}},
        "students: . teaches . teaches",
    ),
    ({"tune.models.ecnn.space": {"dropout": {"low": 0, "high": 2}}}, "tune.models.ecnn.dropout"),
    ({"tune.models.ecnn.space": {"drop": [1]}}, "tune.models.ecnn.drop: no such setting"),
    ({"export.models": ["post3_reuse"]}, "export.models: post3_reuse is a post-classifier"),
    ({"models.fast.smooth": [{"kind": "median"}]}, "export.models: fast is not a network without `smooth`"),
    ({"models.fast.smooth": [{"kind": "mean"}]}, "models.fast.smooth.0: .*'mean'"),
    ({"models.x": {"method": "lehner2013", "features": "mfcc"}}, "models.x.features: it reads a stack"),
    (
        {"models.x": {"method": "lehner2013", "classifier": {"tree": 3}}},
        "classifier.forest.tree: no such setting",
    ),
    (
        {"features.x": {"kind": "stack", "parts": [{"kind": "lpc", "ordre": 3}]}},
        "features.x.*ordre: no such setting",
    ),
    ({"features.x": {"kind": "stack", "parts": [{"kind": "pcm"}]}}, "features.x: pcm cannot be a part"),
    ({"features.x": {"kind": "whisper", "layers": [13]}}, "features.x: layers must be from 1 to 12"),
    ({"models.fast.teacher": {"name": "scnn"}}, "models.fast: .*goes under `students`"),
    (
        {"students.x": {"method": "fast", "teacher": {"name": "y"}}},
        "students.x.teacher.name: 'y' is not among",
    ),
    (
        {"students.x": {"method": "fast", "teacher": {"name": "vote3", "features": 1}}},
        "only a single network",
    ),
    (
        {"corpora.x": {"reader": "unlabelled", "root": "x"}, "models.fast.train_on": {"x": 1}},
        "x has no labels",
    ),
]


@pytest.fixture
def params(tmp_path):
    return shutil.copy(ROOT / "params.yaml", tmp_path) and tmp_path / "params.yaml"


@pytest.mark.parametrize(("values", "message"), REFUSED)
def test_a_bad_setting_is_refused_by_name(params, values, message):
    edits.set_values(values, params)
    with pytest.raises(SettingsError, match=message):
        reading.load(params)


def test_all_mistakes_are_reported_at_once_and_none_for_another(params):
    values = {
        "train.epochs": 0,
        "models.scnn.dropuot": 0.1,  # which fusion, ensembles and stress name
        "features.mfcc.hop": 5,  # which two models read
        "models.ecnn.features": "stft",
        "models.small": {"method": "scnn", "features": "narrow"},
        "features.narrow": {"kind": "logmel", "bands": 12},
        "models.tool": {"method": "labels", "root": "nowhere"},
        "export.models": ["fats"],
    }
    folder = params.parent / "project"
    creation.create(folder)
    edits.set_values(values, folder / "params.yaml")
    first, *lines = stage(folder, "plan", status=2).stderr.splitlines()
    assert first == "error: params.yaml has 7 mistakes:"
    assert sorted(line.split(":")[0].strip() for line in lines) == [
        "export.models",
        "features.mfcc.hop",
        "models.ecnn.features",
        "models.scnn.dropuot",
        "models.small",
        "models.tool",
        "train.epochs",
    ]
    assert "models.small: its layers do not fit the features narrow, of shape (63, 12)" in "".join(lines)


def test_an_absent_section_is_an_empty_one_for_dvc_too(tmp_path):
    creation.create(tmp_path, ["scnn"])
    text = (tmp_path / "params.yaml").read_text()
    kept = [part for part in text.split("\n\n") if re.match(r"data:|features:|models:|#", part)]
    write(tmp_path / "params.yaml", "\n\n".join(kept))
    assert list(reading.load(tmp_path / "params.yaml").runs) == ["scnn", "majority"]
    stages = run(["dvc", "stage", "list", "--name-only"], tmp_path).stdout.split()
    assert [name for name in stages if name.endswith("@scnn")] == ["train@scnn", "predict@scnn"]
    singdet("preset", "paper", folder=tmp_path)
    edits.set_values({"export.models": ["scnn"]}, tmp_path / "params.yaml")
    assert reading.load(tmp_path / "params.yaml").train.epochs == 200
    assert "export@scnn" in run(["dvc", "stage", "list", "--name-only"], tmp_path).stdout


@pytest.mark.parametrize(
    ("models", "runs"),
    [
        ("scnn,capsnet", "scnn capsnet"),
        ("ecnn_tuned", "ecnn ecnn_tuned"),
        ("post3_holdout", "mcnn scnn clstm mcnn_holdout scnn_holdout clstm_holdout post3_holdout"),
        ("fast_distilled, lehner2014", "accurate lehner2014 fast_distilled"),
    ],
)
def test_init_keeps_only_the_named_models_and_what_they_need(tmp_path, models, runs):
    singdet("init", tmp_path, "--models", models)
    settings = reading.load(tmp_path / "params.yaml")
    assert list(settings.runs) == [*runs.split(), "majority"] and "logmel" in settings.features


def test_init_with_an_unknown_model_leaves_nothing(tmp_path):
    assert "'scn' is not" in singdet("init", tmp_path / "new", "--models", "scn", status=2).stderr
    assert not (tmp_path / "new").exists()


def test_remove_takes_all_that_is_built_on_a_model_and_undoes_add(params):
    before = params.read_text()
    singdet("add", "fast_distilled", "lehner2014", folder=params.parent)
    assert "fast_distilled" in singdet("remove", "accurate", "lehner2014", folder=params.parent).stderr
    assert params.read_text().split() == before.split()
    singdet("remove", "capsnet", "fast", folder=params.parent)
    settings = reading.load(params)
    assert list(settings.ensembles) == ["vote3", "post3_reuse", "post3_holdout"]
    assert settings.holdout.models == ["mcnn", "scnn", "clstm"] and list(settings.tune.models) == ["ecnn"]
    assert (settings.stress.models, settings.export.models) == (["scnn"], [])
    assert "mel50" in settings.features and "# or 3 planes\n\nstudents:" in params.read_text()
    assert "is not among the methods" in singdet("remove", "fast", folder=params.parent, status=2).stderr


def test_a_key_given_twice_is_refused(params):
    write(params, params.read_text().replace("  seed: 0", "  seed: 0\n  seed: 1"))
    with pytest.raises(SettingsError, match=r"line \d+: found duplicate key"):
        reading.load(params)


def test_settings_as_editors_save_them(params):
    text = params.read_text().replace("{method: scnn,", "{method: scnn, learning_rate: 1e-3,")
    write(params, "\ufeff" + text.replace("\n", "\r\n"))
    assert reading.load(params).models["scnn"].learning_rate == 0.001


def test_presets_keep_comments_and_the_default_is_demo(params):
    before = params.read_text()
    singdet("preset", "paper", folder=params.parent)
    train = reading.load(params).train
    assert (train.epochs, train.trials, train.protocol) == (200, 10, "paper")
    assert params.read_text().count("#") == before.count("#")
    singdet("preset", "demo", folder=params.parent)
    assert params.read_text().split() == before.split()


def test_the_survey_preset_adds_its_methods_and_another_takes_them_out(params):
    before = reading.load(params)
    singdet("preset", "survey", folder=params.parent)
    named = {name for name in plugins.names(methods.__name__) if name[-4:].isdigit()}
    assert len(named) == 24 and named <= set(reading.load(params).models)
    assert named <= {line.split()[0] for line in singdet("methods").stdout.splitlines()}
    singdet("preset", "demo", folder=params.parent)
    assert reading.load(params) == before


def test_ready_made_entries_bring_what_they_need_and_replace_nothing(params):
    edits.set_values({"models.scnn.dropout": 0.2}, params)
    singdet("add", "vote_resolutions", "fast_distilled", "lehner2014", folder=params.parent)
    singdet("preset", "cpu", folder=params.parent)
    settings = reading.load(params)
    assert {"accurate", "scnn_512", "lehner2014"} <= set(
        settings.models
    ) and "fast_distilled" in settings.students
    assert settings.models["scnn"].dropout == 0.2
    before = params.read_text()
    assert "choose from" in singdet("add", "lehner2013", "lehner", folder=params.parent, status=2).stderr
    assert params.read_text() == before


def test_init_overwrites_nothing(params):
    assert "already has params.yaml" in singdet("init", params.parent, status=2).stderr
    assert [path.name for path in params.parent.iterdir()] == ["params.yaml"]


def test_credentials_are_hidden():
    url = "postgresql://me:p%40ss@db/x?sslpassword=abc"
    assert (
        without_credentials(f"{url} refused p@ss", url) == "postgresql://***@db/x?sslpassword=*** refused ***"
    )
