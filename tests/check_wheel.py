"""Install singdet as a user would, away from the checkout: `make wheel [PYTHONS="3.12 3.13"]`.

The base install, from the wheel and from a git URL, must detect, and so must one that has each
dependency at its lower bound. With `[lab]`, a new project must run with plug-ins, be served by MLflow, and
train nothing when each further Python pulls it.
"""

import json
import os
import re
import signal
import subprocess
import sys
import tomllib
from base64 import b64encode
from pathlib import Path
from shutil import which
from tempfile import TemporaryDirectory, TemporaryFile

import requests
from packaging.version import Version

from helpers import ROOT, commit, free_port, listens, noise, start, wait_for, write_audio
from singdet.lab.project import edits

OLDEST_PYTHON = "3.11"
FROM_A_WHEEL = "one_file or a_comment or new_test_corpus or a_real_edit or every_python"
FEW_SONGS = {"seed": 0, "songs": {"train": 4, "valid": 2, "test": 2}, "seconds": 20}
FAST = {"method": "fast", "features": "mel50", "batch_size": 2, "excerpt_hops": 16, "calibrate": True}
SHORT = {"train.trials": 1, "train.epochs": 3, "stress.minutes": 0.3, "models.fast": FAST}


def new_environment(uv, python, work):
    """A function that runs a command in a new virtual environment, and the folder of its programs."""
    programs = work / "env" / ("Scripts" if os.name == "nt" else "bin")
    environment = os.environ | {
        "PATH": f"{programs}{os.pathsep}{os.environ['PATH']}",
        "VIRTUAL_ENV": str(programs.parent),
    }
    environment.pop("PYTHONPATH", None)
    environment |= {"MLFLOW_DISABLE_TELEMETRY": "true"}

    def run(*command, folder=work):
        done = subprocess.run(
            command, cwd=folder, env=environment, capture_output=True, text=True, check=False
        )
        assert not done.returncode, done.stdout + done.stderr
        return done.stdout

    work.mkdir()
    run(uv, "venv", "--python", python, programs.parent)
    return run, programs


def check_lowest_bounds(uv, python, wheel, work):
    run, programs = new_environment(uv, python, work)
    song, singdet = write_audio(work / "a song.wav", noise(3)), programs / "singdet"
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    # To uv a wheel's dependencies are indirect, so they are named beside it.
    lowest = ["--resolution", "lowest-direct", "--only-binary", ":all:"]
    run(uv, "pip", "install", *lowest, wheel, *project["dependencies"])
    assert "detect" in run(singdet, "--help")
    assert "--format" in run(singdet, "detect", "--help")
    assert "no vocals" in run(singdet, "detect", song)
    assert "no vocals" in run(singdet, "detect", song, "--model", "accurate")
    run(singdet, "detect", song, "--out", "labels", "--plot")
    assert (work / "labels/a song.vocals.png").read_bytes().startswith(b"\x89PNG")
    assert json.loads(run(singdet, "score", "labels", "labels"))["accuracy"] == 1

    # One package can force another above its bound, which then is never tried. Newer Pythons are
    # exempt, because some of these releases have no wheels for them.
    if run(programs / "python", "--version").startswith(f"Python {OLDEST_PYTHON}."):
        packages = json.loads(run(uv, "pip", "list", "--format", "json"))
        installed = {package["name"]: package["version"] for package in packages}
        for name, bound in (requirement.split(">=") for requirement in project["dependencies"]):
            assert Version(installed[name]) == Version(bound), f"raise {name} to {installed[name]}"


def check_serving(programs, project, song):
    """In an environment that MLflow makes, which has no singdet."""
    port = free_port()
    command = [programs / "mlflow", "models", "serve", "-m", "models:/fast@champion", "--env-manager", "uv"]
    quiet = {"MLFLOW_DISABLE_TELEMETRY": "true"}
    with TemporaryDirectory() as root, TemporaryFile("w+") as log:  # MLflow cannot take a space in this path
        options = {"start_new_session": True, "stdout": log, "stderr": log}
        server = start([*command, "--port", port], project, quiet | {"MLFLOW_ENV_ROOT": root}, **options)
        wait_for(lambda: listens(port) or server.poll() is not None, 600)
        log.seek(0)
        assert server.poll() is None, log.read()
        try:
            body = {"dataframe_records": [{"audio": b64encode(song.read_bytes()).decode()}]}
            answer = requests.post(f"http://127.0.0.1:{port}/invocations", json=body, timeout=60)
            assert answer.json()["predictions"][0]["duration_s"] == 3, answer.text
        finally:
            os.killpg(server.pid, signal.SIGKILL)
            server.wait()


def check_latest(uv, python, wheel, work, earlier):
    """Returns a project that has run. `earlier` is one that another Python ran."""
    run, programs = new_environment(uv, python, work)
    song, singdet = write_audio(work / "a song.wav", noise(3)), programs / "singdet"
    for source in (f"singdet @ git+{ROOT.as_uri()}", wheel):
        run(uv, "pip", "install", "--reinstall-package", "singdet", source)
        assert "no vocals" in run(singdet, "detect", song)
    assert "no vocals" in run(singdet, "detect", song, "--model", "accurate")
    assert "tensorflow" not in run(uv, "pip", "list")

    project = work / "my project"
    run(
        uv, "pip", "install", "--compile-bytecode", f"singdet[lab] @ {wheel.as_uri()}", "pytest", "hypothesis"
    )
    tests = [ROOT / "tests/test_own_study.py", ROOT / "tests/test_fingerprints.py"]
    run(programs / "pytest", "-p", "no:cacheprovider", *tests, "-k", FROM_A_WHEEL)
    if earlier:  # a colleague, on another Python
        run("git", "clone", earlier, project)
        run(programs / "dvc", "pull", folder=project)
        stages = re.findall("Running stage '(.*?)'", run(programs / "dvc", "repro", folder=project))
        assert stages == ["plan", "track"], stages
        run(programs / "dvc", "repro", "--force", "--single-item", "predict", "export", folder=project)
    else:
        run(singdet, "init", project, "--models", "fast,nwe2004,lehner2014")
        assert (project / "dvc.yaml").read_bytes() == (ROOT / "dvc.yaml").read_bytes()
        (project / "data/demo/demo.json").write_text(json.dumps(FEW_SONGS))
        edits.set_values(SHORT, project / "params.yaml")
        run(programs / "dvc", "remote", "add", "--default", "shared", work / "remote", folder=project)
        run(programs / "dvc", "repro", folder=project)
        run(programs / "dvc", "push", folder=project)
        commit(project)
    assert "lehner2014" in (project / "reports/index.html").read_text(encoding="utf-8")
    assert "a song.wav" in run(singdet, "detect", song, "--model", project / "build/bundles/fast")

    check_serving(programs, project, song)
    return project


if __name__ == "__main__":
    uv, project = str(Path(which(sys.argv[1])).absolute()), None
    os.environ["PATH"] += os.pathsep + str(Path(uv).parent)
    with TemporaryDirectory(prefix="singdet wheel ") as folder:
        subprocess.run([uv, "build", "--quiet", "--wheel", "--out-dir", folder, ROOT], check=True)
        wheel = next(Path(folder).glob("*.whl"))
        for number, python in enumerate(sys.argv[2:] or [sys.executable]):
            check_lowest_bounds(uv, python, wheel, Path(folder, f"lowest {number}"))
            project = check_latest(uv, python, wheel, Path(folder, f"latest {number}"), project)
            print(f"the wheel works with Python {python}", flush=True)
