"""What a file's header says of its length, where FFmpeg hides that or believes it too readily.

FFmpeg shortens a cut file's length to fit, guesses one where none is stated, and does not tell which it did.
"""

import re
import struct
from dataclasses import dataclass, replace
from typing import Literal

from singdet.audio.source import LONGEST_HEADER_BYTES, Source

TAGS = (b"ID3", b"TAG", b"APETAGEX", b"LYRICS")
MISCOUNT_BYTES = 4096  # writers disagree on whether a size includes headers and padding
HEAD_BYTES = 2048
ASF_PROPERTIES = bytes.fromhex("a1dcab8c47a9cf118ee400c00c205365")
MATROSKA_SEGMENT = bytes.fromhex("18538067")

Order = Literal["little", "big"]


@dataclass(frozen=True)
class Statement:
    end_byte: int | None = None  # where the audio, or else the file, ends
    duration_s: float | None = None  # 0 if the header has a place for it, and leaves that empty
    is_rifx: bool = False  # a big-endian WAV


@dataclass(frozen=True)
class Chunks:
    """How a format such as WAV lays out its chunks, each a name, a size and a body."""

    first_byte: int
    audio_name: bytes
    order: Order
    name_bytes: int = 4
    size_bytes: int = 4
    alignment: int = 2
    counted_header_bytes: int = 0

    @property
    def header_bytes(self) -> int:
        return self.name_bytes + self.size_bytes

    def body_bytes(self, header: bytes) -> int:
        return int.from_bytes(header[self.name_bytes :], self.order) - self.counted_header_bytes


CHUNKED = {
    b"RIFF": Chunks(12, b"data", "little"),
    b"RIFX": Chunks(12, b"data", "big"),
    b"RF64": Chunks(12, b"data", "little"),
    b"BW64": Chunks(12, b"data", "little"),
    b"FORM": Chunks(12, b"SSND", "big"),
    b"caff": Chunks(8, b"data", "big", size_bytes=8, alignment=1),
    b"riff": Chunks(40, b"data", "little", name_bytes=16, size_bytes=8, alignment=8, counted_header_bytes=24),
}


def read(source: Source) -> Statement:
    """What the header states. One that leaves out audio is corrected in `source`."""
    head = source.peek(0, 12)
    if head[8:] == b"AVI ":
        return _avi(source)
    if head[:4] in CHUNKED:
        return replace(_chunked(source, head[:4]), is_rifx=head.startswith(b"RIFX"))
    if head.startswith(b".snd"):
        start, size = int.from_bytes(head[4:8]), int.from_bytes(head[8:])
        return Statement(None if _is_placeholder(size) else start + size)
    if head.startswith(b"FRM8"):
        return Statement(12 + int.from_bytes(head[4:]))
    if head.startswith(b"0&\xb2u"):
        return _asf(source)
    if head.startswith(b"\x1aE\xdf\xa3"):
        return _matroska(source.peek(0, HEAD_BYTES * (1 if source.is_live else 4)))
    if head.startswith(b"FLV"):
        found = re.search(rb"\0\x08duration\0(.{8})", source.peek(0, HEAD_BYTES), re.DOTALL)
        return Statement(duration_s=struct.unpack(">d", found[1])[0] if found else 0)
    return _mp3(source)


def tag_bytes(data: bytes) -> int:
    """The length of the ID3 and APE tags that `data` starts with."""
    length = 0
    while True:
        head = data[length : length + 16]
        if head.startswith(b"TAG"):
            length += 128
        elif head.startswith(b"APETAGEX"):
            length += 32 + int.from_bytes(head[12:], "little")
        elif head.startswith(b"ID3"):
            length += 10 + sum(byte << 7 * place for place, byte in enumerate(reversed(head[6:10])))
        else:
            return length


def ends_with_a_whole_flv_tag(source: Source) -> bool:
    """Each tag starts with the size of its body, and is followed by its own size."""
    size = int.from_bytes(source.peek(source.size - 4, 4))
    return size > 11 and int.from_bytes(source.peek(source.size - 3 - size, 3)) == size - 11


def _is_placeholder(size: int) -> bool:
    """A writer that cannot go back to its header states about the most that the field holds."""
    return 0x7E00_0000 <= size <= 0x8001_0000 or 0xFFFF_0000 <= size <= 0xFFFF_FFFF or size >= 2**62


def _chunked(source: Source, magic: bytes) -> Statement:
    chunks = CHUNKED[magic]
    offset = chunks.first_byte
    while not (header := source.peek(offset, chunks.header_bytes)).startswith(chunks.audio_name):
        if len(header) < chunks.header_bytes or not header[:4].strip(b"\0") or chunks.body_bytes(header) < 0:
            return Statement()
        offset += chunks.header_bytes + chunks.body_bytes(header)
        offset += -offset % chunks.alignment
    field, width = offset + chunks.name_bytes, chunks.size_bytes
    if magic in (b"RF64", b"BW64"):  # their true size is in the chunk ds64
        field, width = 28, 8
    size = int.from_bytes(source.peek(field, width), chunks.order)
    if _is_placeholder(size) and source.size <= size + MISCOUNT_BYTES:
        return Statement()
    end = offset + chunks.header_bytes + size - chunks.counted_header_bytes

    # A recorder that crashed has written more audio than its header admits, and FFmpeg would stop short.
    if source.is_live:
        if magic == b"RIFF" and size:
            source.corrections[field] = b"\xff" * width
            source.possible_end = end, lambda: _audio_ends_at(end, source, chunks)
    elif not _audio_ends_at(end, source, chunks):
        true_size = min(size + source.size - end, 256**width - 1)
        source.corrections[field] = true_size.to_bytes(width, chunks.order)
        if magic == b"FORM":  # FFmpeg looks for chunks only within the size of the whole
            source.corrections[4] = min(source.size - 8, 2**31 - 1).to_bytes(4)
    return Statement(end)


def _audio_ends_at(end: int, source: Source, chunks: Chunks) -> bool:
    """Whether all that follows is other chunks, tags or padding."""
    following = source.peek(end, MISCOUNT_BYTES)
    if len(following) < MISCOUNT_BYTES:
        return True
    for padding in (0, -end % chunks.alignment):
        header = following[padding : padding + chunks.header_bytes]
        fits = chunks.body_bytes(header) <= (2**24 if source.is_live else source.size - end)
        if header.startswith((b"LIST", b"id3 ", *TAGS)) or (fits and re.match(rb"[\w ]{4}", header)):
            return True
    return not source.is_live and source.content_end <= end + MISCOUNT_BYTES


def _avi(source: Source) -> Statement:
    """Beyond a gigabyte, an AVI goes on in further RIFF chunks."""
    end = 0
    while (header := source.peek(end, 8)).startswith(b"RIFF"):
        size = int.from_bytes(header[4:], "little")
        if not size or _is_placeholder(size):
            return Statement(duration_s=0)
        end += 8 + size
        if source.is_live:
            break
    return Statement(end)


def _asf(source: Source) -> Statement:
    head = source.peek(0, min(int.from_bytes(source.peek(16, 8), "little"), LONGEST_HEADER_BYTES))
    properties = head.partition(ASF_PROPERTIES)[2]
    if len(properties) < 76:
        return Statement()
    if properties[72] & 1:  # a broadcast, whose size and duration mean nothing
        return Statement(duration_s=0)
    size, duration_100ns, preroll_ms = struct.unpack_from("<Q16xQ8xQ", properties, 24)
    return Statement(size, max(duration_100ns / 1e7 - preroll_ms / 1e3, 0))


def _matroska(head: bytes) -> Statement:
    duration_s = None if re.search(rb"\x44\x89[\x84\x88]", head) else 0
    before, _, segment = head.partition(MATROSKA_SEGMENT)
    if not segment:
        return Statement(None, duration_s)
    width = 9 - segment[0].bit_length()  # the leading zeros of a size say how many bytes it has
    unknown = 2 ** (7 * width) - 1
    size = int.from_bytes(segment[:width]) & unknown
    return Statement(None if size in (0, unknown) else len(before) + 4 + width + size, duration_s)


def _mp3(source: Source) -> Statement:
    """An encoder may put the number of frames in a first, silent one."""
    start = 0
    while length := tag_bytes(source.peek(start, 16)):
        start += length
    frame = source.peek(start, 64)
    count = re.search(
        rb"(?:Xing|Info)\0\0\0[\1\3\5\7\x09\x0b\x0d\x0f](.{4})|VBRI.{10}(.{4})", frame, re.DOTALL
    )
    if not count or frame[0] != 0xFF or (rate_index := frame[2] >> 2 & 3) == 3:
        return Statement()
    version = (
        frame[1] >> 3 & 3
    )  # 3 is MPEG-1. The others have half the samples, at a half or a quarter the rate
    frame_s = 1152 / (44100, 48000, 32000)[rate_index] * (1 if version >= 2 else 2)
    return Statement(duration_s=int.from_bytes(count[1] or count[2]) * frame_s)
