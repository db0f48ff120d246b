"""Setting up TensorFlow: threads, determinism, precision, batches, and mirroring over all visible GPUs."""

import os
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf


@cache
def smallest_fast_batch() -> int:
    """Without AVX-512, oneDNN convolves a lone example in its reference kernel, far more slowly."""
    return 1 if _onednn_uses("avx512f", ("AVX512", "AVX10")) else 2


def _onednn_uses(flag: str, limits: tuple[str, ...]) -> bool:
    """Whether the processor has this flag, and any limit that is set names one of `limits`."""
    cpu = Path("/proc/cpuinfo")
    limit = (os.environ.get("ONEDNN_MAX_CPU_ISA") or os.environ.get("DNNL_MAX_CPU_ISA") or "ALL").upper()
    allowed = any(part in limit for part in (*limits, "ALL", "DEFAULT"))
    return allowed and cpu.exists() and flag in cpu.read_text()


class Devices:
    """Create one, once, before any other use of TensorFlow in the process.

    `SINGDET_LOGICAL_CPUS=N` mirrors over N logical CPU devices, to try that path without GPUs.
    """

    def __init__(self) -> None:
        threads = int(os.environ.get("OMP_NUM_THREADS", "0"))
        tf.config.threading.set_intra_op_parallelism_threads(threads)
        self.gpus = tf.config.list_physical_devices("GPU")
        for gpu in self.gpus:
            tf.config.experimental.set_memory_growth(gpu, True)
        logical = int(os.environ.get("SINGDET_LOGICAL_CPUS", "0"))
        if logical:
            (cpu,) = tf.config.list_physical_devices("CPU")
            tf.config.set_logical_device_configuration(
                cpu, [tf.config.LogicalDeviceConfiguration()] * logical
            )
        elif not self.gpus:
            tf.config.threading.set_inter_op_parallelism_threads(1)
        tf.config.experimental.enable_op_determinism()
        found = tf.config.list_logical_devices("GPU" if self.gpus and not logical else "CPU")
        self.strategy = (
            tf.distribute.MirroredStrategy(found) if len(found) > 1 else tf.distribute.get_strategy()
        )
        self.replicas: int = self.strategy.num_replicas_in_sync

    def describe(self) -> str:
        return f"{self.replicas} {'GPU' if self.gpus else 'CPU'}"

    def has_fast_bfloat16(self) -> bool:
        """True of CPUs with bfloat16 instructions. On GPUs it has not been measured."""
        return not self.gpus and _onednn_uses("avx512_bf16", ("BF16", "FP16", "AMX", "AVX10"))

    def feed(self, load: Callable[[int], Any], steps: int) -> Any:
        """An epoch for `fit`. Each step's arrays must have the shapes of the first's."""
        shapes = keras.tree.map_structure(lambda part: tf.TensorSpec(part.shape, part.dtype), load(0))
        batches = tf.data.Dataset.from_generator(lambda: map(load, range(steps)), output_signature=shapes)
        options = tf.data.Options()
        # On a busy machine the tuner's thread can miss the epoch's end, and then sleeps up to as long again.
        options.autotune.enabled = False
        return batches.apply(tf.data.experimental.assert_cardinality(steps)).prefetch(2).with_options(options)

    def separate_dropout(self, model: keras.Model) -> None:
        """Give each replica its own masks; mirrored seeds would give them all the same."""
        if self.replicas == 1:
            return
        for layer in model.layers:
            if isinstance(layer, keras.Model):
                self.separate_dropout(layer)
            elif isinstance(layer, keras.layers.Dropout):
                layer.seed_generator.next = _by_replica(layer.seed_generator.next)


def _by_replica(next_seed: Any) -> Any:
    def draw(ordered: bool = True) -> Any:
        seed = next_seed(ordered)
        replica = tf.distribute.get_replica_context().replica_id_in_sync_group
        return seed + tf.cast(replica, seed.dtype) * np.array([1, 0])

    return draw
