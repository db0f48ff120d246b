"""What version 0.1 wrote still opens."""

import json
import shutil
from pathlib import Path

from helpers import write
from singdet.detection.bundle import SHIPPED, Bundle
from singdet.detection.sliding import Window
from singdet.lab.evaluation import results
from singdet.lab.project import reading
from singdet.lab.training.recipe import Recipe
from singdet.lab.training.records import Run

OLD = Path(__file__).with_name("version_0_1")


def test_a_bundle(tmp_path):
    shutil.copy(SHIPPED / "fast/model.onnx", tmp_path)
    network = {"network_sha256": json.loads((SHIPPED / "fast/bundle.json").read_text())["network_sha256"]}
    write(tmp_path / "bundle.json", json.dumps(json.loads((OLD / "bundle.json").read_text()) | network))
    bundle = Bundle.load(tmp_path)
    assert bundle.window == Window(1280, 64000, 33280, dense=True) and bundle.features["mel50"].bands == 96


def test_results_gain_the_new_columns_and_lose_nothing(tmp_path):
    results.write(tmp_path / "results.csv", results.read(OLD / "results.csv"))
    old, new = ((folder / "results.csv").read_text().splitlines() for folder in (OLD, tmp_path))
    assert new == [old[0] + ",calibration_error,speed,onset_f1,offset_f1", *(row + ",,,," for row in old[1:])]


def test_a_run_and_the_settings():
    assert Run.load(OLD).main_data == "jamendo"
    assert Recipe.model_validate(Run.load(OLD).settings).network.augment.speed == 0.25
    assert not reading.load(OLD / "params.yaml").students
