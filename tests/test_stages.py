"""dvc.yaml's lists of source files, held against the import graph."""

import pytest
from ruamel.yaml import YAML

from helpers import ROOT
from singdet import plugins
from singdet.lab.provenance import PACKAGE, sources

STAGES = {
    name: entry.get("do", entry) for name, entry in YAML(typ="safe").load(ROOT / "dvc.yaml")["stages"].items()
}
TRAINER = [
    "singdet.lab.stages.train",
    *(f"singdet.lab.training.{name}" for name in ("trial", "fit", "classical")),
]
READERS = [
    f"singdet.{package}.{name}"
    for package in ("lab.datasets", "labels")
    for name in plugins.names(f"singdet.{package}")
]
# What stages load by name, which no import statement shows.
BY_NAME = {
    "preprocess": READERS,
    "corpus": READERS,
    "fusion": ["singdet.lab.methods.fusion"],
    "separator": ["singdet.lab.training.separator"],
    "students": ["singdet.lab.lessons"],
    "export": ["singdet.lab.onnx_export"],
}


def listed(stage, **item):
    files = set()
    for dep in STAGES[stage]["deps"]:
        for key, value in item.items():
            dep = dep.replace(f"${{item.{key}}}", value)
        if dep.startswith("${src}/") and "${item" not in dep:
            path = PACKAGE / dep.removeprefix("${src}/")
            assert path.exists(), dep
            files |= set(path.rglob("*.py")) if path.is_dir() else {path}
    return files


@pytest.mark.parametrize("stage", STAGES)
def test_a_stage_depends_on_all_the_source_that_it_runs(stage):
    needed = sources([f"singdet.lab.stages.{STAGES[stage]['cmd'].split()[2]}", *BY_NAME.get(stage, [])])
    if any(dep.startswith("build/models") for dep in STAGES[stage]["deps"]):
        # A model's run.json holds a hash of these.
        needed -= sources([*TRAINER, "singdet.lab.methods.mcnn"])
    assert needed <= listed(stage)


@pytest.mark.parametrize("method", sorted(set(plugins.names("singdet.lab.methods")) - {"fusion"}))
def test_training_depends_on_its_own_network_and_nothing_more(method):
    needed = sources([*TRAINER, f"singdet.lab.methods.{method}", "singdet.lab.methods._layers"])
    assert (
        listed("train", method=method)
        - {PACKAGE / f"lab/{name}/__init__.py" for name in ("training", "parts")}
        == needed
    )


@pytest.mark.parametrize("kind", plugins.names("singdet.features"))
def test_features_depend_on_their_own_source(kind):
    assert sources([f"singdet.features.{kind}"]) <= listed("features", kind=kind)


def test_no_stage_lists_the_settings_that_can_hold_credentials():
    assert not [
        key for stage in STAGES.values() for key in stage.get("params", []) if key.startswith("compute")
    ]
