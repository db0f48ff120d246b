"""Decoding any audio or video file to mono float32 at `SAMPLE_RATE`, a block at a time."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path
from typing import BinaryIO

import av
import numpy as np
import soxr

from singdet.errors import AudioError
from singdet.timeline import SAMPLE_RATE, Array

SUFFIXES = frozenset(
    [
        ".3gp",
        ".aac",
        ".ac3",
        ".aif",
        ".aifc",
        ".aiff",
        ".amr",
        ".ape",
        ".au",
        ".avi",
        ".caf",
        ".dff",
        ".dsf",
        ".flac",
        ".m4a",
        ".m4b",
        ".m4v",
        ".mka",
        ".mkv",
        ".mov",
        ".mp2",
        ".mp3",
        ".mp4",
        ".mpc",
        ".mpeg",
        ".mpg",
        ".oga",
        ".ogg",
        ".ogv",
        ".opus",
        ".tta",
        ".w64",
        ".wav",
        ".wave",
        ".webm",
        ".wma",
        ".wmv",
        ".wv",
    ]
)
BLOCK_S = 2.0


def load(path: Path, *, channel: int | None = None) -> Array:
    """A whole file: the mean of its channels, or the one named."""
    try:
        with path.open("rb") as file:
            return np.concatenate(list(decode(file, channel=channel)))
    except OSError as error:
        raise AudioError(f"{path}: {error.strerror}") from error
    except AudioError as error:
        raise AudioError(f"{path}: {error}") from error


def decode(file: BinaryIO, *, channel: int | None = None) -> Iterator[Array]:
    try:
        # FFmpeg would otherwise follow playlists, to other files and to the network.
        container = av.open(file, "r", options={"protocol_whitelist": "none"}, metadata_errors="replace")
    except av.FFmpegError as error:
        raise AudioError(f"not audio that can be decoded ({error.strerror})") from error
    with container:
        if not container.streams.audio:
            raise AudioError("has no audio track")
        frames = container.decode(container.streams.audio[0])
        try:
            for rate, run in groupby(frames, lambda frame: frame.sample_rate):
                yield from resample((_mono(b, channel) for b in _blocks(run)), rate)
        except av.FFmpegError as error:
            raise AudioError(f"damaged ({error.strerror})") from error


def resample(blocks: Iterable[Array], rate: float) -> Iterator[Array]:
    resampler = soxr.ResampleStream(rate, SAMPLE_RATE, 1)
    for block in blocks:
        yield resampler.resample_chunk(block)
    yield resampler.resample_chunk(np.zeros(0, np.float32), last=True)


def _blocks(frames: Iterable[av.AudioFrame]) -> Iterator[Array]:
    fifo = av.AudioFifo()
    planar = av.AudioResampler(format="fltp")
    for frame in frames:
        frame.pts = None
        fifo.write(frame)
        if fifo.samples >= BLOCK_S * frame.sample_rate:
            yield from (f.to_ndarray() for f in planar.resample(fifo.read()))
    if fifo.samples:
        yield from (f.to_ndarray() for f in planar.resample(fifo.read()))


def _mono(block: Array, channel: int | None) -> Array:
    return block.mean(axis=0) if channel is None else block[channel]
