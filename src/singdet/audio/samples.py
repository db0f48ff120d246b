"""From decoded frames, or a user's array, to mono float32 at `SAMPLE_RATE`."""

from collections.abc import Iterable, Iterator
from itertools import chain, groupby
from typing import Any

import av
import numpy as np
import soxr

from singdet.audio import channels
from singdet.audio.channels import Block
from singdet.audio.clock import Sound
from singdet.errors import AudioError
from singdet.timeline import SAMPLE_RATE, Array

RATES_HZ = range(4000, 768_001)
USUAL_FORMATS = {"flt": ("f4", 1), "s16": ("i2", 2**15), "s32": ("i4", 2**31)}  # with their full scales
ARRAY_BLOCK_SAMPLES = 2**17
MOST_ARRAY_CHANNELS = 16


def to_mono(blocks: Iterable[Block], *, channel: int | None = None, is_live: bool = False) -> Iterator[Array]:
    """The mix of all channels, or one channel of two."""
    for rate_hz, run in groupby(map(_checked, blocks), lambda block: block.rate_hz):
        resampler = soxr.ResampleStream(rate_hz, SAMPLE_RATE, 1)
        for (count, layout), alike in groupby(run, lambda block: (len(block.samples), block.layout)):
            if channel is None:
                mono = channels.mixed(alike, count, layout, is_live=is_live)
            else:
                mono = (channels.one_of_two(block, channel) for block in alike)
            yield from (resampler.resample_chunk(np.ascontiguousarray(block)) for block in mono)
        yield resampler.resample_chunk(np.zeros(0, np.float32), last=True)


def blocks_of_sound(sounds: Iterable[Sound], block_s: float) -> Iterator[Block]:
    """Frames joined into long ones, which convert several times faster, and silences cut into as long."""
    fifo, silence_s = av.AudioFifo(), 0.0
    for sound in sounds:
        if isinstance(sound, float):
            silence_s += sound
            continue
        if silence_s:  # it takes the format of the frame that follows it
            yield from _drain(fifo)
            yield from _silence(silence_s, sound, block_s)
            silence_s = 0.0
        sound.pts = None
        try:
            fifo.write(sound)
        except ValueError:  # the format has changed part-way, as in joined files
            yield from _drain(fifo)
            fifo = av.AudioFifo()
            fifo.write(sound)
        if fifo.samples >= block_s * sound.sample_rate:
            yield from _drain(fifo)
    yield from _drain(fifo)


def blocks_of_array(samples: Any, rate_hz: float) -> Iterator[Block]:
    try:
        array = np.asarray(samples)
    except ValueError:
        raise AudioError("samples must be numbers in rows of one length") from None
    if array.dtype.kind not in "fiu" or array.ndim not in (1, 2) or not array.size:
        raise AudioError(f"samples must be numbers in one or two dimensions, not {array.dtype} {array.shape}")
    array = np.atleast_2d(array)
    array = array.T if array.shape[0] > array.shape[1] else array
    if len(array) > MOST_ARRAY_CHANNELS:
        raise AudioError(
            f"an array of shape {array.shape} has over {MOST_ARRAY_CHANNELS} channels; "
            "pass one recording at a time"
        )
    full_scale = _full_scale(array)
    centre = full_scale if array.dtype.kind == "u" else 0
    for start in range(0, array.shape[1], ARRAY_BLOCK_SAMPLES):
        part = array[:, start : start + ARRAY_BLOCK_SAMPLES].astype(np.float32)
        yield Block(list((part - centre) / full_scale), rate_hz)


def _full_scale(array: Array) -> float:
    """A wide integer type says nothing of its samples: Python's own integers all become int64."""
    if array.dtype.kind == "f":
        return 1.0
    bits = 8 * array.itemsize
    if bits > 16:
        peak = max(int(array.max()), -int(array.min()) - 1)
        needed = peak.bit_length() + (array.dtype.kind == "i")
        bits = next(width for width in (16, 24, 32, 64) if width >= needed)
    return float(2 ** (bits - 1))


def _checked(block: Block) -> Block:
    if not RATES_HZ.start <= block.rate_hz < RATES_HZ.stop:
        raise AudioError(
            f"a sample rate of {block.rate_hz} Hz is outside {RATES_HZ.start} to {RATES_HZ.stop - 1} Hz"
        )
    if not all(np.isfinite(row).all() for row in block.samples):
        raise AudioError("holds samples that are not numbers")
    return block


def _drain(fifo: av.AudioFifo) -> Iterator[Block]:
    if (frame := fifo.read()) is not None:
        yield Block(_channels_of(frame), frame.sample_rate, frame.layout.name)


def _silence(duration_s: float, like: av.AudioFrame, block_s: float) -> Iterator[Block]:
    block_samples = round(block_s * like.sample_rate)
    whole_blocks, rest = divmod(round(duration_s * like.sample_rate), block_samples)
    for length in chain([block_samples] * whole_blocks, [rest] if rest else []):
        yield Block(
            [np.zeros(length, np.float32)] * like.layout.nb_channels, like.sample_rate, like.layout.name
        )


def _channels_of(frame: av.AudioFrame) -> list[Array]:
    """FFmpeg converts any format. But NumPy gives the same for the usual ones, without a filter graph."""
    count, kind = frame.layout.nb_channels, frame.format
    # PyAV cannot address more than seven planes.
    if kind.packed.name not in USUAL_FORMATS or (kind.is_planar and count > 7):
        (frame,) = av.AudioResampler(format="flt").resample(frame)
        kind = frame.format
    dtype, full_scale = USUAL_FORMATS[kind.packed.name]
    planes: Any = frame.planes  # buffers, which their stubs do not say
    if kind.is_planar:
        rows = [np.frombuffer(plane, dtype, frame.samples) for plane in planes]
    else:
        rows = list(np.frombuffer(planes[0], dtype, frame.samples * count).reshape(-1, count).T)
    return rows if full_scale == 1 else [np.multiply(row, 1 / full_scale, dtype=np.float32) for row in rows]
