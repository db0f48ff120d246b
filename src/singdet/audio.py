"""Decoding any audio or video file to mono float32 at `SAMPLE_RATE`, a block at a time."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path
from typing import IO, Any

import av
import numpy as np
import soxr
from av.container import InputContainer

from singdet import damage
from singdet.errors import AudioError
from singdet.timeline import SAMPLE_RATE, Array

SUFFIXES = frozenset(
    ".3gp .aac .ac3 .aif .aifc .aiff .amr .ape .au .avi .caf .dff .dsf .dts .flac .flv .m4a .m4b .m4p .m4v "
    ".mka .mkv .mov .mp2 .mp3 .mp4 .mpc .mpeg .mpg .oga .ogg .ogv .opus .spx .tta .w64 .wav .wave .weba "
    ".webm .wma .wmv .wv".split()
)
RATES_HZ = range(4000, 768_001)
# Before version 19, which needs Python 3.12, PyAV refuses a file whose tags are not UTF-8.
LENIENT_TAGS: dict[str, Any] = (
    {"metadata_errors": "replace"} if int(av.__version__.split(".")[0]) < 19 else {}
)
BLOCK_S, LIVE_BLOCK_S = 2.0, 0.2
CLIP_BYTES = 2**22


@contextmanager
def opened(path: Path) -> Iterator[IO[bytes]]:
    """Open a file, and put its name in any error that reading it as audio raises."""
    try:
        with path.open("rb") as file:
            yield file
    except OSError as error:
        raise AudioError(f"{path}: {error.strerror}") from error
    except AudioError as error:
        raise AudioError(f"{path}: {error}") from error


def load(path: Path, *, channel: int | None = None) -> Array:
    """A whole file: the mean of its channels, or one channel of a stereo file."""
    with opened(path) as file:
        return np.concatenate(list(decode(file, channel=channel)))


def artist(path: Path) -> str:
    """The file's artist tag; empty if it has none or cannot be read."""
    try:
        with opened(path) as file, _container(file) as container:
            tags = container.metadata | container.streams.audio[0].metadata
    except AudioError:
        return ""
    return next((value.strip() for key, value in tags.items() if key.lower() == "artist"), "")


def decode(file: IO[bytes], *, channel: int | None = None) -> Iterator[Array]:
    """Blocks of samples. Raises `AudioError` if the audio is absent, or damaged at any point."""
    block_s = BLOCK_S if file.seekable() else LIVE_BLOCK_S
    damage.check_length(file)
    with _container(file) as container:
        for rate, run in groupby(
            _blocks(damage.sound_frames(container), block_s), lambda block: block.sample_rate
        ):
            yield from _resample((_mono(_to_array(block), channel) for block in run), rate)


def convert(samples: Any, sample_rate: float) -> Iterator[Array]:
    """Blocks from an array of floats or integers: mono, or with its channels on the shorter axis."""
    array = np.asarray(samples)
    if array.dtype.kind not in "fiu" or array.ndim not in (1, 2) or not array.size:
        raise AudioError(f"samples must be numbers in one or two dimensions, not {array.dtype} {array.shape}")
    array = np.atleast_2d(array)
    array = array.T if array.shape[0] > array.shape[1] else array
    if len(array) > 16:
        raise AudioError(
            f"an array of shape {array.shape} has over 16 channels; pass one recording at a time"
        )
    full_scale = 1 if array.dtype.kind == "f" else 2 ** (8 * array.itemsize - 1)
    centre = full_scale if array.dtype.kind == "u" else 0
    blocks = (array[:, start : start + 2**17].astype(np.float32) for start in range(0, array.shape[1], 2**17))
    return _resample((_mono((block - centre) / full_scale, None) for block in blocks), sample_rate)


def _container(file: IO[bytes]) -> InputContainer:
    # FFmpeg would otherwise follow playlists, to other files and to the network.
    options = {"protocol_whitelist": "none"}
    if not file.seekable():
        options |= {"probesize": "4096", "analyzeduration": "1", "max_probe_packets": "1"}
    else:
        # FFmpeg searches a WAV's first seconds for a DTS stream, which takes five times a clip's detection.
        if file.read(4) == b"RIFF" and file.seek(0, os.SEEK_END) < CLIP_BYTES:
            options["max_probe_packets"] = "1"
        file.seek(0)
    try:
        container: InputContainer = av.open(
            file, "r", container_options=options, buffer_size=2**16, **LENIENT_TAGS
        )
    except (av.FFmpegError, OSError) as error:
        raise AudioError(f"is not audio, or is incomplete ({error.strerror})") from error
    if not container.streams.audio:
        container.close()
        raise AudioError("has no audio track")
    return container


def _blocks(frames: Iterable[av.AudioFrame], block_s: float) -> Iterator[av.AudioFrame]:
    """Frames joined into long ones, which convert several times faster."""
    fifo = av.AudioFifo()
    for frame in frames:
        frame.pts = None
        try:
            fifo.write(frame)
        except ValueError:  # the format has changed part-way, as in joined files
            yield from fifo.read_many(max(fifo.samples, 1))
            fifo = av.AudioFifo()
            fifo.write(frame)
        if fifo.samples >= block_s * frame.sample_rate:
            yield from fifo.read_many(fifo.samples)
    yield from fifo.read_many(max(fifo.samples, 1))


def _to_array(frame: av.AudioFrame) -> Array:
    """`(channels, samples)`, in float32."""
    channels = frame.layout.nb_channels
    if frame.format.name == "fltp" and channels < 8:  # PyAV cannot address more planes than that
        return frame.to_ndarray()
    (packed,) = av.AudioResampler(format="flt").resample(frame)
    return np.ascontiguousarray(packed.to_ndarray().reshape(-1, channels).T)


def _mono(block: Array, channel: int | None) -> Array:
    if not np.isfinite(block).all():
        raise AudioError("holds samples that are not numbers")
    if channel is not None:
        if len(block) != 2:
            raise AudioError(f"should be stereo, but has {len(block)} channel(s)")
        return np.asarray(block[channel])
    if len(block) != 2:
        return np.asarray(block.mean(axis=0))
    mean = (block[0] + block[1]) * 0.5
    # Channels of opposite polarity would cancel, and pass for silence.
    return np.asarray(block[0] if mean @ mean < 0.02 * (block[0] @ block[0]) else mean)


def _resample(blocks: Iterable[Array], rate: float) -> Iterator[Array]:
    if not RATES_HZ.start <= rate < RATES_HZ.stop:
        raise AudioError(f"a sample rate of {rate} Hz is outside {RATES_HZ.start} to {RATES_HZ.stop - 1} Hz")
    resampler = soxr.ResampleStream(rate, SAMPLE_RATE, 1)
    for block in blocks:
        yield resampler.resample_chunk(block)
    yield resampler.resample_chunk(np.zeros(0, np.float32), last=True)
