"""What enters a key: code by its fingerprint, and no source file by its name."""

import shutil
import sys

import pytest
from ruamel.yaml import YAML

from helpers import ROOT, run, write
from singdet import fingerprints, plugins
from singdet.errors import SettingsError
from singdet.lab import methods
from singdet.lab.project import creation, reading
from singdet.lab.runs import plan

SAMPLE = """
async def f(a, /, b=1, *c, d: int = -2, **e):
    match a:
        case {"x": [1, *rest]} if rest:
            return f"{a!r:>{b}} and {b=}, {d:.1%}" "more" f'{"quoted"}', u"é", b"", 1e3, None, ...
class K(Base, metaclass=M): pass
"""


@pytest.fixture
def own(tmp_path):
    def fingerprint(**files):
        for name, source in files.items():
            write(tmp_path / f"{name.replace('__', '/')}.py", source)
        with plugins.using(tmp_path):
            return fingerprints.fingerprint(["plugins.methods.mine"])

    return fingerprint


@pytest.mark.parametrize(
    "statement",
    [
        "from . import _shared",
        "from ._shared import SIZE",
        "from ._shared import *",
        "from ..methods._shared import SIZE",
        "import plugins.methods._shared",
        "import plugins.methods._shared as shared",
        "from plugins.methods import _shared",
        "def f():\n    from plugins.methods._shared import SIZE",
        "import importlib\nimportlib.import_module('._shared', __package__)",
        "from .. import between",
    ],
)
def test_every_form_of_import_is_followed(own, statement):
    before = own(
        methods__mine=statement, methods___shared="SIZE = 1", between="import plugins.methods._shared"
    )
    assert own(methods___shared='"""Sizes."""\n\nSIZE = (1)  # one') == before
    assert own(methods__other="SIZE = 3") == before
    assert own(methods___shared="SIZE = 2") != before


def test_code_that_differs_only_slightly_has_another_fingerprint(own):
    sources = [
        "x = 0",
        "x = 0.0",
        "x = False",
        "x = None",
        "x = '0'",
        "x = []",
        "x = ()",
        "x = f'{a}'",
        "x = a",
    ]
    sources += ["x = y[a:]", "x = y[:a]", "x = {**a, b: c}", "x = {b: a, **c}"]
    assert len({own(methods__mine=source) for source in sources}) == len(sources)


def test_a_fingerprint_is_the_same_on_every_python(own):
    """`make wheel PYTHONS=...` runs this on the others."""
    assert own(methods__mine=SAMPLE) == "6df158793396cd09"


def test_a_broken_plugin_is_named_with_its_line(tmp_path):
    write(tmp_path / "methods/mine.py", "import math\nmath.tan()\n")
    write(tmp_path / "methods/empty.py", "")
    with plugins.using(tmp_path):
        with pytest.raises(SettingsError, match=r"mine.py line 2: TypeError"):
            methods.find("mine")
        with pytest.raises(SettingsError, match="should define one subclass of Method, and defines 0"):
            methods.find("empty")


@pytest.mark.parametrize(
    ("module", "trains"),
    [
        ("metrics.py", set()),
        ("detection/smoothing.py", set()),
        ("lab/evaluation/scores.py", set()),
        ("lab/project/config.py", set()),
        ("lab/tracking/tracker.py", set()),
        ("audio/samples.py", set()),  # the songs are decoded again, and train again only if they change
        ("lab/methods/mcnn.py", {"mcnn"}),
        ("features/stft.py", {"scnn"}),
        ("lab/training/augment.py", {"mcnn", "scnn"}),
    ],
)
def test_what_an_edit_of_singdet_trains_again(tmp_path, monkeypatch, module, trains):
    creation.create(tmp_path / "project", ["mcnn", "scnn"])
    monkeypatch.chdir(tmp_path / "project")
    before = plan.documents(reading.load())
    package = shutil.copytree(
        fingerprints.PACKAGE, tmp_path / "singdet", ignore=shutil.ignore_patterns("*.onnx")
    )
    monkeypatch.setattr(fingerprints, "PACKAGE", package)
    write(package / module, (package / module).read_text() + "\n# a comment\n")
    assert plan.documents(reading.load()) == before
    write(package / module, (package / module).read_text() + "\nCHANGED = True\n")
    after = plan.documents(reading.load())
    assert {
        name for name in ("mcnn", "scnn") if after["runs"]["runs"][name] != before["runs"]["runs"][name]
    } == trains
    assert after != before or module == "lab/project/config.py"


def test_dvc_yaml_is_short_and_names_neither_source_nor_credentials():
    text = (ROOT / "dvc.yaml").read_text()
    assert len(text.splitlines()) <= 140 and ".py" not in text and "src" not in text
    stages = [stage.get("do", stage) for stage in YAML(typ="safe").load(text)["stages"].values()]
    assert not [key for stage in stages for key in stage.get("params", []) if key.startswith("compute")]


def test_an_experiment_in_a_clone_runs_its_own_snapshot_of_the_source(tmp_path):
    shutil.copytree(fingerprints.PACKAGE, tmp_path / "src/singdet", ignore=shutil.ignore_patterns("*.onnx"))
    write(tmp_path / "src/singdet/lab/stages/plan.py", "def main():\n    print('the snapshot')\n")
    command = [sys.executable, "-m", "singdet", "stage", "plan"]
    if fingerprints.PACKAGE.is_relative_to(ROOT):
        assert run(command, tmp_path, {"DVC_ROOT": str(ROOT)}).stdout == "the snapshot\n"
    assert "singdet upgrade" in run(command, tmp_path, status=2).stderr
