import shutil

import pytest

from helpers import ROOT, singdet, write
from singdet.errors import SettingsError, without_credentials
from singdet.lab import config, presets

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
    ({"tune.models.ecnn.space": {"dropout": {"low": 0, "high": 2}}}, "tune.models.ecnn.dropout"),
    ({"tune.models.ecnn.space": {"drop": [1]}}, "tune.models.ecnn.drop: no such setting"),
    ({"export.models": ["post3_reuse"]}, "export.models: post3_reuse is a post-classifier"),
]


@pytest.fixture
def params(tmp_path):
    return shutil.copy(ROOT / "params.yaml", tmp_path) and tmp_path / "params.yaml"


@pytest.mark.parametrize(("values", "message"), REFUSED)
def test_a_bad_setting_is_refused_by_name(params, values, message):
    presets.set_values(values, params)
    with pytest.raises(SettingsError, match=message):
        config.load(params)


def test_a_key_given_twice_is_refused(params):
    write(params, params.read_text().replace("  seed: 0", "  seed: 0\n  seed: 1"))
    with pytest.raises(SettingsError, match=r"line \d+: found duplicate key"):
        config.load(params)


def test_settings_as_editors_save_them(params):
    text = params.read_text().replace("{method: scnn,", "{method: scnn, learning_rate: 1e-3,")
    write(params, "\ufeff" + text.replace("\n", "\r\n"))
    assert config.load(params).models["scnn"].learning_rate == 0.001


def test_presets_keep_comments_and_the_default_is_demo(params):
    before = params.read_text()
    singdet("preset", "paper", folder=params.parent)
    train = config.load(params).train
    assert (train.epochs, train.trials, train.protocol) == (200, 10, "paper")
    assert params.read_text().count("#") == before.count("#")
    singdet("preset", "demo", folder=params.parent)
    assert params.read_text().split() == before.split()


def test_init_overwrites_nothing(params):
    assert "already has params.yaml" in singdet("init", params.parent, status=2).stderr
    assert [path.name for path in params.parent.iterdir()] == ["params.yaml"]


def test_credentials_are_hidden():
    url = "postgresql://me:p%40ss@db/x?sslpassword=abc"
    assert (
        without_credentials(f"{url} refused p@ss", url) == "postgresql://***@db/x?sslpassword=*** refused ***"
    )
