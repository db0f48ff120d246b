import os
from pathlib import Path

import pytest
from hypothesis import settings

from helpers import TINY, make_project, stage

os.environ["TF_CPP_MIN_LOG_LEVEL"] = "2"
# The tests use only servers and databases that they start themselves.
for name in (
    "MLFLOW_TRACKING_URI",
    "OPTUNA_STORAGE",
    "DASK_SCHEDULER_ADDRESS",
    "DVC_ROOT",
    "SINGDET_PLUGINS",
):
    os.environ.pop(name, None)
os.environ |= {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "DVC_NO_ANALYTICS": "1",
    "SE_OFFLINE": "true",
    "SE_AVOID_STATS": "true",
}

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    if not os.environ.get("SINGDET_TEST_DATA"):
        pytest.skip("SINGDET_TEST_DATA does not name a folder of real corpora")
    return Path(os.environ["SINGDET_TEST_DATA"])


@pytest.fixture(scope="session")
def prepared(tmp_path_factory):
    """A tiny project with its corpus and features ready. Copy it before changing it."""
    folder = make_project(tmp_path_factory.mktemp("prepared") / "project", TINY)
    stage(folder, "preprocess")
    stage(folder, "features", "mels")
    stage(folder, "separator")
    return folder
