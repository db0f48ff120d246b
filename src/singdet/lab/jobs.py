"""Running jobs side by side, each in a process of its own, here or on Dask workers.

A process for each job lets one crash alone, and gives each its own TensorFlow devices. A job lives
only while its pool holds a lock on the project's disk, so it ends with its
stage, on any machine and however the stage ends.
"""

import os
import pickle
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import traceback
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache, partial
from itertools import cycle
from pathlib import Path
from typing import Any, ParamSpec, Self, TypeVar

import cloudpickle
import psutil
from filelock import FileLock, Timeout

from singdet import fingerprints, plugins, runtime
from singdet.errors import SingdetError
from singdet.lab import layout

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

LOG_VARIABLE = "SINGDET_JOB_LOG"  # a file that gets all that jobs print
DEFAULTS = {
    "TF_CPP_MIN_LOG_LEVEL": "2",
    "TF_ENABLE_ONEDNN_OPTS": "1",
    "ORT_DISABLE_TELEMETRY": "1",
    "PYTHONHASHSEED": "0",  # the ONNX converter's result depends on the order of sets
}
# glibc would hand each batch's memory back to the kernel, and fault it in again for the next.
ONE_HEAP = {"MALLOC_ARENA_MAX": "1", "MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(2**31)}


class Outage(SingdetError):
    """A job failed because of the machine that ran it, and would work on a sound one."""


@dataclass(frozen=True)
class Job:
    call: bytes  # pickled
    project: Path
    lease: Path
    variables: dict[str, str]
    source: str = ""  # a hash of the singdet that must run it, where another could


class Pool:
    def __init__(
        self, n_jobs: int, *, limit: int | None = None, scheduler: str | None = None, on_gpu: bool = False
    ) -> None:
        """`n_jobs` is the most that could run at once; cores that they leave over become threads."""
        from joblib import cpu_count

        self._client, self._on_gpu = None, on_gpu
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
        self._threads = 1 if limit or scheduler else max(1, cpu_count() // self.slots)
        self._executor = ThreadPoolExecutor(self.slots)
        self._lease = FileLock(layout.WORK.absolute() / f"{os.urandom(8).hex()}.lease")

    def __enter__(self) -> Self:
        self._lease.acquire()
        return self

    def __exit__(self, *_: object) -> None:
        self._executor.shutdown(wait=False, cancel_futures=True)
        self._lease.release()
        if self._client:
            self._client.close()
        self._executor.shutdown()
        Path(self._lease.lock_file).unlink(missing_ok=True)

    def has_workers(self) -> bool:
        return not self._client or bool(self._client.scheduler_info()["workers"])

    def submit(
        self, function: Callable[Arguments, Result], *arguments: Arguments.args, **named: Arguments.kwargs
    ) -> Future[Result]:
        variables = runtime.thread_limits(self._threads)
        variables |= ONE_HEAP if self._threads <= 2 else {}  # more threads would queue for that heap
        variables |= {"DVC_ROOT": str(layout.home())}
        if layout.is_source_checkout():
            variables["PYTHONPATH"] = str(fingerprints.PACKAGE.parent)
        call = cloudpickle.dumps(partial(function, *arguments, **named))
        source = _source_hash() if self._client else ""
        job = Job(call, Path.cwd(), Path(self._lease.lock_file), variables, source)
        return self._executor.submit(self._run, job)

    def _run(self, job: Job) -> Any:
        if not self._client:
            return _in_process(job, {})
        try:
            return self._client.submit(_on_worker, job, self._on_gpu, pure=False).result()
        except SingdetError:
            raise
        except Exception as error:  # Dask's own, for lost workers and connections
            raise Outage(f"Dask could not run a job ({error!r}); check its workers") from error


def gather(futures: Sequence[Future[Result]], tick: Callable[[], None] = lambda: None) -> list[Result]:
    """The jobs' results, calling `tick` every second meanwhile. The first failure is raised at once."""
    while True:
        tick()
        done, waiting = wait(futures, timeout=1, return_when=FIRST_EXCEPTION)
        for future in done:
            future.result()
        if not waiting:
            tick()
            return [future.result() for future in futures]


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


@cache
def _source_hash() -> str:
    files = sorted(fingerprints.PACKAGE.rglob("*.py"), key=Path.as_posix)
    return fingerprints.digest([path.read_text(encoding="utf-8") for path in files])


def _on_worker(job: Job, on_gpu: bool) -> Any:
    if not job.project.is_dir():
        raise Outage(f"a Dask worker cannot see {job.project}; workers need the project at the same path")
    with claim_gpu(visible_gpus() if on_gpu else []) as gpu:
        return _in_process(job, gpu)


def _in_process(job: Job, variables: dict[str, str]) -> Any:
    done = subprocess.run(
        [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"],
        cwd=job.project,
        env=DEFAULTS | os.environ | job.variables | variables,
        input=pickle.dumps(job),
        capture_output=True,
        check=False,
    )
    if log := os.environ.get(LOG_VARIABLE):
        with Path(log).open("ab") as file:
            file.write(done.stderr)
    if done.returncode == 0:
        answer = pickle.loads(done.stdout)
        if isinstance(answer, SingdetError):
            raise answer
        return answer
    if done.returncode < 0 and -done.returncode not in (signal.SIGTERM, signal.SIGHUP):
        raise SingdetError(
            f"a job was ended by signal {-done.returncode}, perhaps for lack of memory; lower compute.jobs"
        )
    raise Outage(f"a job was stopped, or could not start\n{done.stderr[-4000:].decode(errors='replace')}")


def serve() -> None:
    """The job's side: read one call from standard input, and answer it on standard output."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to answer
    channel = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    job: Job = pickle.load(sys.stdin.buffer)
    threading.Thread(target=_end_with_pool, args=(job.lease, os.getppid()), daemon=True).start()
    try:
        if job.source and job.source != _source_hash():
            raise Outage("a Dask worker has another version of singdet; install the same one everywhere")
        plugins.register()
        answer = pickle.loads(job.call)()
    except SingdetError as error:
        answer = error
    except Exception as error:
        kind = Outage if isinstance(error, OSError | ImportError) else SingdetError
        answer = kind(f"a job failed:\n{traceback.format_exc()[-4000:]}")
    pickle.dump(answer, channel)
    for stream in (channel, sys.stdout, sys.stderr):
        stream.flush()
    os._exit(0)  # TensorFlow takes a second to shut down


def _end_with_pool(lease: Path, parent: int) -> None:
    """The parent is the stage, or the Dask worker, whose jobs go to another if it is lost."""
    while os.getppid() == parent and psutil.pid_exists(parent):
        with suppress(Timeout), FileLock(lease).acquire(timeout=0.1, poll_interval=0.1):
            break
    os._exit(1)
