"""Noticing audio that is cut short or damaged part-way, which FFmpeg mostly passes over in silence."""

import os
from collections.abc import Iterator
from typing import IO

import av
from av.container import InputContainer

from singdet.errors import AudioError

TOLERANCE_S = 0.5
TAGS = (b"ID3", b"TAG", b"APETAGEX", b"LYRICS")
STREAMS = (b"ID3", b"\xff", b"0&\xb2u")  # how MP3, AAC and WMA files start
LARGEST_MP3_FRAME = 2881
STATES_ITS_LENGTH = {"flac", "aiff", "mov", "matroska", "ogg", "wv", "ape", "tta", "caf"}


def check_length(file: IO[bytes]) -> None:
    """Refuse an empty file, and one whose bytes show that its end is missing."""
    if not file.seekable():
        return
    head, size = file.read(8), file.seek(0, os.SEEK_END)
    if not size:
        raise AudioError("is empty")
    missing = 0
    if head.startswith(b"RIFF") and (stated := int.from_bytes(head[4:], "little")) < 0x7FFF0000:
        missing = stated - size - 4096  # writers to a pipe state a huge size, and others miscount headers
    elif head.startswith(b"OggS"):
        file.seek(max(0, size - 2**16))
        page = file.read().rpartition(b"OggS\0")[2]
        segments = page[21] if len(page) > 21 else 0
        missing = 22 + segments + sum(page[22 : 22 + segments]) - len(page)
    elif head.startswith(STREAMS):  # a download that reserved its space, and never filled it
        file.seek(max(0, size - 2**15))
        missing = not any(file.read())
    if missing > 0:
        raise AudioError("is cut short; copy or download it again")
    file.seek(0)


def sound_frames(container: InputContainer) -> Iterator[av.AudioFrame]:
    """The frames of the first audio track, raising `AudioError` where some are lost."""
    stream = container.streams.audio[0]
    if stream.codec_context is None:
        raise AudioError("uses a codec that cannot be decoded")
    kind = container.format.name.partition(",")[0]
    tick_s = float(stream.time_base or 0)
    time_s, offset_s, lost_at_s, first_byte = 0.0, None, None, 0
    try:
        for packet in container.demux(stream):
            first_byte = first_byte or packet.pos or 0
            try:
                frames = stream.decode(packet)
                lost = kind == "mp3" and packet.size > LARGEST_MP3_FRAME  # junk is glued to the next frame
            except av.InvalidDataError:
                frames, lost = [], True
            # Junk before the first frame or after the last, and tags between joined files, lose nothing.
            if lost and time_s > TOLERANCE_S and lost_at_s is None and not bytes(packet).startswith(TAGS):
                lost_at_s = time_s
            for frame in frames:
                if frame.pts is not None:
                    lead_s = frame.pts * tick_s - time_s
                    if offset_s is not None and lead_s - offset_s > TOLERANCE_S and time_s > TOLERANCE_S:
                        lost_at_s = time_s
                    offset_s = lead_s
                if lost_at_s is not None and time_s - lost_at_s > TOLERANCE_S:
                    raise AudioError(f"is damaged at {lost_at_s:.1f} s")
                time_s += frame.samples / frame.sample_rate
                yield frame
    except av.FFmpegError as error:
        raise AudioError(f"is damaged at {time_s:.1f} s ({error.strerror})") from error
    if not time_s:
        raise AudioError("holds no audio that can be decoded")
    if (stated_s := _stated_length_s(container, kind, first_byte)) - time_s > TOLERANCE_S:
        raise AudioError(f"is damaged or cut short: {time_s:.1f} s of its {stated_s:.1f} s can be decoded")


def _stated_length_s(container: InputContainer, kind: str, first_byte: int) -> float:
    """The length that the headers give, or 0 where FFmpeg can only guess it."""
    stream = container.streams.audio[0]
    tick_s = float(stream.time_base or 0)
    length_s = (stream.duration or 0) * tick_s
    if not length_s and len(container.streams) == 1:
        length_s = (container.duration or 0) / av.time_base
    # An MP3's length is a guess from its size, unless its header asks for more bytes than there are.
    wanted_bytes = length_s * (stream.codec_context.bit_rate or 0) / 8
    header_wants_more = (
        stream.start_time and wanted_bytes > (container.size or 0) - first_byte + LARGEST_MP3_FRAME
    )
    if kind in STATES_ITS_LENGTH or (kind == "mp3" and header_wants_more):
        return length_s - (stream.start_time or 0) * tick_s
    return 0
