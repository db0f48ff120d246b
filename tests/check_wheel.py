"""Install singdet as a user would, away from the checkout: `make wheel [PYTHONS="3.12 3.13"]`.

The base install, from the wheel and from a git URL, must detect. With `[lab]`, a new project must run.
"""

import os
import subprocess
import sys
from pathlib import Path
from shutil import which
from tempfile import TemporaryDirectory

from helpers import ROOT, noise, write_audio
from singdet.lab.project import presets

SHORT = {"train.trials": 1, "train.epochs": 1, "tune.models": {}, "holdout.models": [], "fusion": {}}
SHORT |= {"ensembles": {}, "stress.models": ["fast"], "stress.minutes": 0.5}
SHORT |= {"models": {"fast": {"method": "fast", "features": "mel50"}}}


def check(uv, python, wheel, work):
    programs = work / "env" / ("Scripts" if os.name == "nt" else "bin")
    environment = os.environ | {
        "PATH": f"{programs}{os.pathsep}{os.environ['PATH']}",
        "VIRTUAL_ENV": str(programs.parent),
    }
    environment.pop("PYTHONPATH", None)

    def run(*command, folder=work):
        done = subprocess.run(
            command, cwd=folder, env=environment, capture_output=True, text=True, check=False
        )
        assert not done.returncode, done.stdout + done.stderr
        return done.stdout

    song, singdet = write_audio(work / "a song.wav", noise(3)), programs / "singdet"
    run(uv, "venv", "--python", python, programs.parent)
    for source in (f"singdet @ git+{ROOT.as_uri()}", wheel):
        run(uv, "pip", "install", "--reinstall-package", "singdet", source)
        assert "no vocals" in run(singdet, "detect", song)
    assert "no vocals" in run(singdet, "detect", song, "--model", "accurate")
    assert "tensorflow" not in run(uv, "pip", "list")

    project = work / "my project"
    run(uv, "pip", "install", "--compile-bytecode", f"singdet[lab] @ {wheel.as_uri()}")
    run(singdet, "init", project)
    assert (project / "dvc.yaml").read_bytes() == (ROOT / "dvc.yaml").read_bytes()
    presets.set_values(SHORT, project / "params.yaml")
    run(singdet, "add", "nwe2004", "lehner2014", folder=project)
    run(programs / "dvc", "repro", folder=project)
    assert "lehner2014" in (project / "reports/index.html").read_text(encoding="utf-8")
    assert "a song.wav" in run(singdet, "detect", song, "--model", project / "build/bundles/fast")


if __name__ == "__main__":
    uv = str(Path(which(sys.argv[1])).absolute())
    for python in sys.argv[2:] or [sys.executable]:
        with TemporaryDirectory(prefix="singdet wheel ") as folder:
            subprocess.run([uv, "build", "--quiet", "--wheel", "--out-dir", folder, ROOT], check=True)
            check(uv, python, next(Path(folder).glob("*.whl")), Path(folder))
        print(f"the wheel works with Python {python}")
