"""Measuring a call or a whole process, and a project to measure in."""

import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import psutil

from singdet.lab.project import creation, edits, presets

STAGE = [sys.executable, "-m", "singdet", "stage"]


def start_project(root: Path, *features: str, prepared: bool = True) -> None:
    """In the current folder, with the `cpu` preset on Jamendo, and MLflow's database made."""
    creation.create(Path())
    presets.apply("cpu")
    edits.set_values({"data.name": "jamendo", "data.root": str(root)})
    if prepared:
        seconds(*STAGE, "preprocess")
        seconds(sys.executable, "-c", "from singdet.lab import tracking; tracking.Tracker()")
    for name in features:
        seconds(*STAGE, "features", name)


def timed(call: Callable[..., object], *arguments: object) -> float:
    started = time.perf_counter()
    call(*arguments)
    return time.perf_counter() - started


def seconds(*command: object) -> float:
    return timed(lambda: subprocess.run([str(part) for part in command], check=True, capture_output=True))


def seconds_and_megabytes(*command: object) -> tuple[float, float]:
    """The memory is the peak of the process and its children together, with shared pages counted once."""
    started, peak = time.perf_counter(), 0
    process = psutil.Popen([str(part) for part in command], stderr=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            peak = max(
                peak, sum(p.memory_full_info().pss for p in [process, *process.children(recursive=True)])
            )
        time.sleep(0.1)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, str(command))
    return time.perf_counter() - started, peak / 1e6
