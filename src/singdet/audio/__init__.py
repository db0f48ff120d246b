"""Decoding any audio or video file to mono float32 at `SAMPLE_RATE`, a block at a time.

The bytes pass through `source`, `container` and `reading` to frames, which `clock` places in time and
`samples` makes into blocks. `damage` weighs what was lost against what `headers` found stated.
"""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np

from singdet.audio.container import choose_track, open_audio
from singdet.audio.decoding import LIVE_BLOCK_S, Decoding
from singdet.audio.samples import blocks_of_array, to_mono
from singdet.audio.source import Source
from singdet.errors import AudioError
from singdet.text import printable
from singdet.timeline import Array

__all__ = [
    "LIVE_BLOCK_S",
    "SUFFIXES",
    "Decoding",
    "artist",
    "convert",
    "decode",
    "load",
    "loss_notice",
    "named",
    "opened",
]

SUFFIXES = frozenset(
    ".3g2 .3ga .3gp .3gpp .aa3 .aac .ac3 .adt .adts .aif .aifc .aiff .alac .amr .amv .ape .asf .au .avi .awb "
    ".bw64 .bwf .caf .dff .divx .dsf .dts .dtshd .dv .dvr-ms .eac3 .ec3 .evo .f4a .f4b .f4v .flac .flv .isma "
    ".ismv .latm .loas .m1a .m2a .m2p .m2t .m2ts .m4a .m4b .m4p .m4r .m4v .mk3d .mka .mkv .mlp .mov .mp1 "
    ".mp2 .mp3 .mp4 .mpa .mpc .mpe .mpeg .mpg .mpga .mts .mxf .nut .oga .ogg .ogm .ogv .ogx .oma .opus .qt "
    ".ra .rf64 .rm .rmvb .shn .snd .sox .sph .spx .tak .thd .tod .trp .ts .tta .vob .voc .vro .w64 .wav "
    ".wave .weba .webm .wma .wmv .wtv .wv".split()
)

decode = Decoding


@contextmanager
def named(name: object) -> Iterator[None]:
    """Put a file's name in any error that reading it as audio raises."""
    try:
        yield
    except OSError as error:
        raise AudioError(f"{name}: {error.strerror or error}") from error
    except AudioError as error:
        raise AudioError(f"{name}: {error}") from error


@contextmanager
def opened(path: Path) -> Iterator[IO[bytes]]:
    with named(path), path.open("rb") as file:
        yield file


def loss_notice(name: object, lost_s: float) -> str:
    return f"{printable(name)}: {lost_s:g} s of its audio is missing or unreadable"


def load(path: Path, *, channel: int | None = None) -> Array:
    """A whole file as the detector hears it, or one channel of a stereo file. Warns of lost audio."""
    with opened(path) as file:
        decoding = decode(file, channel=channel)
        samples = np.concatenate(list(decoding))
    if decoding.lost_s:
        warnings.warn(loss_notice(path, decoding.lost_s), stacklevel=2)
    return samples


def artist(path: Path) -> str:
    """The file's artist tag; empty if it has none or cannot be read."""
    try:
        with opened(path) as file, open_audio(Source(file)) as container:
            tags = container.metadata | choose_track(container, None).metadata
    except AudioError:
        return ""
    return next((value.strip() for key, value in tags.items() if key.lower() == "artist"), "")


def convert(samples: Any, sample_rate: float) -> Iterator[Array]:
    """Blocks from an array of floats or integers: mono, or with its channels on the shorter axis."""
    return to_mono(blocks_of_array(samples, sample_rate))
