"""Measuring a command as a whole process."""

import subprocess
import time
from contextlib import suppress

import psutil


def seconds(*command: object) -> float:
    started = time.perf_counter()
    subprocess.run([str(part) for part in command], check=True, capture_output=True)
    return time.perf_counter() - started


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
