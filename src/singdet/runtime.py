"""Running ONNX graphs, without telemetry."""

import os
from pathlib import Path
from typing import Any

THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
ENCODER_THREADS = "SINGDET_ENCODER_THREADS"


def cores() -> int:
    return (len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()) or 1


def thread_limits(threads: int, *, encoder: int | None = None) -> dict[str, str]:
    """Environment variables for a process that has not yet imported NumPy."""
    return dict.fromkeys(THREAD_VARIABLES, str(threads)) | {ENCODER_THREADS: str(encoder or threads)}


def session(graph: Path | bytes, *, large: bool = False) -> Any:
    """A `large` graph takes every core that this process may use; a small one gains nothing from them."""
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # read on import
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = int(os.environ.get(ENCODER_THREADS, cores())) if large else 1
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.enable_mem_pattern = False  # it would keep a plan for each length of input
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
