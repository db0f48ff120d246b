"""Noticing audio that is cut short or damaged part-way, which FFmpeg mostly passes over in silence."""

import os
from collections.abc import Iterator
from typing import IO

import av
from av.container import InputContainer

from singdet.errors import AudioError

TOLERANCE_S = 0.5
TAGS = (b"ID3", b"TAG", b"APETAGEX", b"LYRICS")
LARGEST_MP3_FRAME = 2881
STATES_ITS_LENGTH = {"flac", "aiff", "mov", "matroska", "ogg", "wv", "ape", "tta", "caf"}


def check_length(file: IO[bytes]) -> None:
    """Refuse an empty file, and a WAV or Ogg file that ends before its own headers say it should."""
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
    time_s, offset_s, lost_at_s = 0.0, None, None
    try:
        for packet in container.demux(stream):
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
    # An MP3's length is only a guess unless it has the header that also gives it a start time.
    if kind in STATES_ITS_LENGTH or (kind == "mp3" and stream.start_time):
        stated_s = (stream.duration or 0) * tick_s
        if not stream.duration and len(container.streams) == 1:
            stated_s = (container.duration or 0) / av.time_base
        if stated_s - time_s > TOLERANCE_S + (stream.start_time or 0) * tick_s:
            raise AudioError(
                f"is damaged or cut short: {time_s:.1f} s of its {stated_s:.1f} s can be decoded"
            )
