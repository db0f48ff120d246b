import json
import os
import platform
import re
import shutil
import socket
import subprocess
import sys
import time
import zipfile
from io import BytesIO
from pathlib import Path

import numpy as np
import pytest
import soundfile
from ruamel.yaml import YAML

from singdet.lab.project import creation, edits

ROOT = Path(__file__).parents[1]
BIN = Path(sys.executable).parent
SMALL = {
    "method": "mcnn",
    "features": "mels",
    "filters": 4,
    "units": 16,
    "optimizer": "adam",
    "dropout": 0.1,
    "learning_rate": 2,
}
TINY = {
    "data": {"name": "demo", "root": "data/demo"},
    "corpora": {},
    "features": {"mels": {"kind": "logmel", "bands": 24}},
    "train": {"trials": 1, "epochs": 3, "batch_size": 4, "precision": "float32"},
    "models": {"mcnn": SMALL},
    "fusion": {},
    "holdout": {"share": 0.3, "models": []},
    "ensembles": {},
    "tune": {"trials": 2, "minutes": None, "epoch_share": 1, "models": {}},
    "cross": {"models": [], "corpora": []},
    "stress": {"models": []},
    "export": {"models": []},
    "compute": {"jobs": 2},
}

WITHOUT_AVX512 = {"ONEDNN_MAX_CPU_ISA": "AVX2", "ONEDNN_VERBOSE": "1", "TF_ENABLE_ONEDNN_OPTS": "1"}


def reference_kernels(log):
    """The convolutions and matrix products in oneDNN's log that ran in its slow reference code."""
    if platform.machine() not in ("x86_64", "AMD64"):
        pytest.skip("oneDNN's AVX2 kernels are for x86")
    kernels = re.findall(r",exec,cpu,((?:de)?convolution|matmul|inner_product),([^,]+),.*,(.*),", log)
    assert kernels, "oneDNN logged nothing"
    return {kernel for kernel in kernels if kernel[1].startswith("ref")}


def make_project(folder, params):
    creation.create(folder)
    YAML().dump(json.loads(json.dumps(params)), folder / "params.yaml")
    plan = {"seed": 0, "songs": {"train": 4, "valid": 2, "test": 2}, "seconds": 20}
    (folder / "data/demo/demo.json").write_text(json.dumps(plan))
    return folder


def copy_project(source, folder, values=None):
    shutil.copytree(source, folder)
    edits.set_values(values or {}, folder / "params.yaml")
    return folder


def start(command, folder=None, env=None, **options):
    environment = os.environ | {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"} | (env or {})
    return subprocess.Popen([str(part) for part in command], cwd=folder, env=environment, **options)


def run(command, folder=None, env=None, status=0, stdin=None):
    pipe = subprocess.PIPE
    with start(command, folder, env, stdin=pipe, stdout=pipe, stderr=pipe) as process:
        out, err = (text.decode() for text in process.communicate(stdin))
    assert process.returncode == status, out + err
    assert "Traceback" not in err
    return subprocess.CompletedProcess(command, status, out, err)


def singdet(*arguments, **options):
    return run([sys.executable, "-m", "singdet", *arguments], **options)


def stage_command(*arguments):
    return [sys.executable, "-m", "singdet", "stage", *arguments]


def stage(folder, *arguments, **options):
    return run(stage_command(*arguments), folder, **options)


def git(folder, *arguments):
    return run(
        ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", *arguments], folder
    ).stdout


def commit(folder):
    git(folder, "add", ".")
    git(folder, "commit", "--allow-empty", "-m", "Work")


def ran(output):
    """The stages that a `dvc repro` ran, apart from `plan`, which always runs."""
    return set(re.findall(r"Running stage '(.*?)'", output.stdout + output.stderr)) - {"plan"}


def trained(output):
    """The runs that it trained."""
    return set(re.findall(r"^(\w+) trial 0\b", output.stderr, re.MULTILINE))


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited too long"
        time.sleep(0.02)
    return found


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def trial_of(folder, run_name="mcnn", number=0):
    return json.loads((folder / f"build/models/{run_name}/{number}/trial.json").read_text())


def weights_of(folder, run_name="mcnn", number=0):
    import h5py

    arrays = []
    with zipfile.ZipFile(folder / f"build/models/{run_name}/{number}/model.keras") as archive:
        content = BytesIO(archive.read("model.weights.h5"))
    with h5py.File(content) as file:
        file.visititems(lambda _, item: arrays.append(item[()].ravel()) if hasattr(item, "shape") else None)
    return np.concatenate(arrays)


def mlflow_client(folder):
    from mlflow import MlflowClient

    address = f"sqlite:///{folder}/mlflow.db"
    return MlflowClient(address, address)


def all_runs(client):
    return client.search_runs([experiment.experiment_id for experiment in client.search_experiments()])


def noise(seconds, seed=0, channels=1):
    return (
        np.random.default_rng(seed)
        .normal(0, 0.1, (round(seconds * 16000), channels))
        .astype(np.float32)
        .squeeze()
    )


def write_audio(path, samples, rate=16000):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, samples, rate)
    return path


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def open_chromium(*flags):
    """It can reach no host but this one."""
    if not (driver := shutil.which("chromedriver")):
        pytest.skip("Chromium and its driver are not installed")
    from selenium import webdriver

    options = webdriver.ChromeOptions()
    only_here = ["disable-background-networking", "host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    for flag in ("headless", "disable-gpu", *only_here, *flags, *["no-sandbox"] * (os.getuid() == 0)):
        options.add_argument(f"--{flag}")
    return webdriver.Chrome(options, webdriver.ChromeService(driver))


def require_weights(extract):
    """Tests download an encoder, which is up to 1 GB, only where SINGDET_TEST_DOWNLOADS is set."""
    import huggingface_hub

    cached = huggingface_hub.try_to_load_from_cache(extract.repository, "model.safetensors")
    if not isinstance(cached, str) and not os.environ.get("SINGDET_TEST_DOWNLOADS"):
        pytest.skip(f"{extract.repository} is not cached, and SINGDET_TEST_DOWNLOADS is not set")
    return extract
