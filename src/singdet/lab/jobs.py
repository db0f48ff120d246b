"""Running jobs side by side, each in a process of its own, here or on Dask workers.

A process for each job lets one crash alone, gives each its own TensorFlow devices, and makes a
worker run the project's source from the shared disk, whatever it has installed.
"""

import importlib
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from itertools import cycle
from pathlib import Path
from typing import Any, Self

from filelock import FileLock, Timeout
from joblib import cpu_count

from singdet import runtime
from singdet.errors import SingdetError

LAUNCHER = Path(__file__).with_name("stages")
EXPECTED_FAILURE = 3
ANSWER = "singdet job answers: "
DEFAULTS = {
    "TF_CPP_MIN_LOG_LEVEL": "2",
    "TF_ENABLE_ONEDNN_OPTS": "1",
    "ORT_DISABLE_TELEMETRY": "1",
}
# glibc would hand each batch's memory back to the kernel, and fault it in again for the next.
ONE_HEAP = {"MALLOC_ARENA_MAX": "1", "MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(2**31)}


class Pool:
    def __init__(
        self, n_jobs: int, *, limit: int | None = None, scheduler: str | None = None, on_gpu: bool = False
    ) -> None:
        """`n_jobs` is the most that could run at once; cores that they leave over become threads."""
        self._client, self._on_gpu = None, on_gpu
        self._running: list[Any] = []
        if scheduler:
            from distributed import Client

            try:
                self._client = Client(scheduler, timeout=20, set_as_default=False)
                self._client.wait_for_workers(1, timeout=120)
            except OSError as error:
                raise SingdetError(
                    "the Dask scheduler does not answer, or has no workers; check its address"
                ) from error
            room = sum(self._client.nthreads().values())
        else:
            room = 1 if on_gpu and visible_gpus() else cpu_count()  # one trial takes all the GPUs
        self.slots = max(1, min(n_jobs, limit or room))
        self._threads = max(1, cpu_count() // self.slots) if not limit else 1
        self._executor = ThreadPoolExecutor(self.slots)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._executor.shutdown(wait=False, cancel_futures=True)
        if self._client:
            self._client.close()
        for process in self._running:
            process.kill()
        self._executor.shutdown()

    def submit(self, function: str, **arguments: Any) -> Future[Any]:
        """Call `module:function` with arguments, and for a result, that JSON can hold."""
        return self._executor.submit(self._run, json.dumps([function, arguments]))

    def _run(self, call: str) -> Any:
        where = str(LAUNCHER), str(Path.cwd())
        if self._client:
            return self._client.submit(_on_worker, call, *where, self._on_gpu, pure=False).result()
        with _start(*where, _thread_limits(self._threads)) as process:
            self._running.append(process)
            return _finish(process, call)


def visible_gpus() -> list[str]:
    """Found without TensorFlow, which would claim them."""
    if "CUDA_VISIBLE_DEVICES" in os.environ:
        return [gpu for gpu in os.environ["CUDA_VISIBLE_DEVICES"].split(",") if gpu not in ("", "-1")]
    if not shutil.which("nvidia-smi"):
        return []
    query = subprocess.run(
        ["nvidia-smi", "--query-gpu=uuid", "--format=csv,noheader"],
        capture_output=True,
        text=True,
        check=False,
    )
    return [] if query.returncode else query.stdout.split()


@contextmanager
def claim_gpu(gpus: list[str]) -> Iterator[dict[str, str]]:
    """Wait for a GPU that no other trial on this machine uses; yield the variables that select it."""
    for gpu in cycle(gpus):
        try:
            claim = FileLock(Path(tempfile.gettempdir(), f"singdet-gpu-{gpu}.lock")).acquire(timeout=0.2)
        except Timeout:
            continue
        with claim:
            yield {"CUDA_VISIBLE_DEVICES": gpu}
        return
    yield {}


def _on_worker(call: str, launcher: str, project: str, on_gpu: bool) -> Any:
    if not Path(project).is_dir():
        raise SingdetError(f"a Dask worker cannot see {project}; workers need the project at the same path")
    with (
        claim_gpu(visible_gpus() if on_gpu else []) as gpu,
        _start(launcher, project, _thread_limits(1) | gpu) as process,
    ):
        return _finish(process, call)


def _thread_limits(threads: int) -> dict[str, str]:
    limits = runtime.thread_limits(threads)
    return limits | ONE_HEAP if threads <= 2 else limits  # more threads would queue for that heap


def _start(launcher: str, project: str, variables: dict[str, str]) -> subprocess.Popen[str]:
    environment = DEFAULTS | os.environ | variables
    pipe = subprocess.PIPE
    return subprocess.Popen(
        [sys.executable, launcher, "job"],
        cwd=project,
        env=environment,
        stdin=pipe,
        stdout=pipe,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    )


def _finish(process: subprocess.Popen[str], call: str) -> Any:
    assert process.stdin and process.stdout
    print(call, file=process.stdin, flush=True)
    output = process.stdout.read()
    status = process.wait()
    if status in (0, EXPECTED_FAILURE):
        answer = json.loads(output.rpartition(ANSWER)[2].splitlines()[0])
        if status:
            raise SingdetError(answer)
        return answer
    if status < 0:
        raise SingdetError(
            f"a job was ended by signal {-status}, perhaps for lack of memory; lower compute.jobs"
        )
    raise SingdetError(f"a job failed:\n{output[-4000:]}")


def serve() -> None:
    """The job's side: read one call, answer it, and end with the parent, however that dies."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to answer
    function, arguments = json.loads(sys.stdin.readline())
    threading.Thread(target=_die_with_parent, daemon=True).start()
    module, name = function.split(":")
    try:
        answer, status = getattr(importlib.import_module(module), name)(**arguments), 0
    except SingdetError as error:
        answer, status = str(error), EXPECTED_FAILURE
    print(ANSWER + json.dumps(answer), flush=True)
    os._exit(status)  # TensorFlow takes a second to shut down


def _die_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


def gather(futures: Sequence[Future[Any]], tick: Callable[[], None] = lambda: None) -> list[Any]:
    """The jobs' results, calling `tick` every second meanwhile. The first failure is raised at once."""
    while True:
        tick()
        done, waiting = wait(futures, timeout=1, return_when=FIRST_EXCEPTION)
        for future in done:
            future.result()
        if not waiting:
            tick()
            return [future.result() for future in futures]
