"""The bytes of a file or a pipe, as FFmpeg is given them."""

import os
from collections.abc import Callable
from functools import cached_property
from typing import IO

CHUNK_BYTES = 2**16
# More than the 5 MB that FFmpeg reads to learn a format, so that silent PCM passes whole.
LONGEST_FILLER_BYTES = 6_000_000
LONGEST_HEADER_BYTES = 2**25


class Source:
    """A binary file, read from its start. `progress` is called wherever reading may go on without audio.

    FFmpeg's parsers hold all that lies between two frames in memory. So while `skips_filler` is set, a run
    of one byte, such as the zeros of an unfinished download, is left out beyond `LONGEST_FILLER_BYTES`.
    """

    def __init__(self, file: IO[bytes], progress: Callable[[], None] = lambda: None) -> None:
        self._file, self.progress = file, progress
        self.name = str(getattr(file, "name", ""))  # FFmpeg takes the extension as a hint
        self.is_live = not (hasattr(file, "seekable") and file.seekable())
        self.size = 0  # of a pipe: what has been read so far
        if not self.is_live:
            file.seek(0, os.SEEK_END)
            self.size = file.tell()
            file.seek(0)
        self.corrections: dict[int, bytes] = {}  # by offset: what FFmpeg gets in place of the file's bytes
        self.possible_end: tuple[int, Callable[[], bool]] | None = None  # an offset, and whether to end there
        self.skips_filler, self.skipped_bytes = True, 0
        self._position, self._filler_bytes = 0, 0
        self._peeked = bytearray()

    def seekable(self) -> bool:
        return not self.is_live

    def tell(self) -> int:
        return self._position

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        target = offset + (0, self._position, self.size)[whence]
        try:
            self._file.seek(target)
        except (OSError, ValueError):  # a damaged header can ask for any offset
            return -1
        self._position, self._filler_bytes = target, 0
        return target

    def read(self, count: int) -> bytes:
        while _is_filler(chunk := self._next(count)):
            self.progress()
            self._filler_bytes += len(chunk)
            if not self.skips_filler or self._filler_bytes <= LONGEST_FILLER_BYTES:
                return chunk
            self.skipped_bytes += len(chunk)
        self._filler_bytes = 0
        return chunk

    def peek(self, offset: int, count: int) -> bytes:
        """Bytes from anywhere in a file. A pipe has only those that lie a little ahead."""
        if self.is_live:
            start = offset - self._position
            if not 0 <= start <= LONGEST_HEADER_BYTES:
                return b""
            while len(self._peeked) < start + count and (chunk := self._file.read(CHUNK_BYTES)):
                self._peeked += chunk
            return bytes(self._peeked[start : start + count])
        if not 0 <= offset < self.size:
            return b""
        self._file.seek(offset)
        found = self._file.read(count)
        self._file.seek(self._position)
        return found

    @cached_property
    def content_end(self) -> int:
        """The size without any zeros at the end."""
        for end in range(0 if self.is_live else self.size, 0, -CHUNK_BYTES):
            start = max(end - CHUNK_BYTES, 0)
            chunk = self.peek(start, end - start)
            if chunk != bytes(len(chunk)):
                return start + len(chunk.rstrip(b"\0"))
            self.progress()
        return self.size if self.is_live else 0

    def _next(self, count: int) -> bytes:
        start = self._position
        if self.possible_end:
            end, ends_there = self.possible_end
            if start == end and ends_there():
                return b""
            count = min(count, end - start) if start < end else count
        if self._peeked:
            chunk = bytes(self._peeked[:count])
            del self._peeked[:count]
        else:
            chunk = self._file.read(count)
        self._position += len(chunk)
        if self.is_live:
            self.size = self._position
        for offset, correct in self.corrections.items():
            first, last = max(offset, start), min(offset + len(correct), self._position)
            if first < last:
                chunk = (
                    chunk[: first - start] + correct[first - offset : last - offset] + chunk[last - start :]
                )
        return chunk


def _is_filler(chunk: bytes) -> bool:
    return bool(chunk) and chunk[:8] == chunk[-8:] and chunk == chunk[:1] * len(chunk)
