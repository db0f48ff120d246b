"""Ogg files are chains: a radio station starts a new link, with new headers, for each song.

FFmpeg stops where the rate, the channels or the codec change, so each link is handed to it as a file.
"""

from collections.abc import Iterator

from singdet.audio.source import CHUNK_BYTES, Source

PAGE = b"OggS\0"
FIRST_PAGE, LATER_PAGE = PAGE + b"\2" + bytes(8), PAGE + b"\0"
PAGE_HEADER_BYTES, LONGEST_PAGE_BYTES = 27, 65307
IS_LAST_PAGE = 4


class Link:
    """Reads like a pipe that ends where the next link starts."""

    def __init__(self, source: Source, first_bytes: bytes, *, within_headers: bool) -> None:
        self._source, self.unread, self.size = source, first_bytes, 0
        # A link with sound and picture has a first page for each, and only then any other page.
        self._within_headers = within_headers

    def read(self, count: int) -> bytes:
        while True:
            own, is_complete = self._own_bytes()
            if own or is_complete:
                break
            if not (more := self._source.read(count)):
                own = len(self.unread)
                break
            self.unread += more
        chunk = self.unread[: min(own, count)]
        self.unread = self.unread[len(chunk) :]
        self.size += len(chunk)
        self._within_headers = self._within_headers and LATER_PAGE not in chunk
        return chunk

    def finish(self) -> None:
        while self.read(CHUNK_BYTES):
            self._source.progress()

    def _own_bytes(self) -> tuple[int, bool]:
        """How many of the unread bytes are surely this link's, and whether the next link follows them."""
        start = self.unread.find(LATER_PAGE) if self._within_headers else 0
        if start >= 0 and (next_link := self.unread.find(FIRST_PAGE, start)) >= 0:
            return next_link, True
        # The last bytes may be the start of a page whose rest has yet to be read.
        last = self.unread.rfind(b"Og", -len(FIRST_PAGE))
        if last >= 0 and FIRST_PAGE.startswith(self.unread[last:]):
            return last, False
        return len(self.unread) - self.unread.endswith(b"O"), False


def links(source: Source) -> Iterator[Link]:
    """The first has no headers, and so cannot be decoded, if the recording began in the middle of it."""
    link = Link(source, b"", within_headers=source.peek(0, len(PAGE) + 1) == FIRST_PAGE[: len(PAGE) + 1])
    while True:
        yield link
        link.finish()
        if not link.unread:
            return
        link = Link(source, link.unread, within_headers=True)


def broken_page(source: Source) -> tuple[int, bool]:
    """The full size of a page that the file ends in the middle of, or 0; and whether more were to follow."""
    tail_start = max(source.content_end - LONGEST_PAGE_BYTES, 0)
    tail = source.peek(tail_start, 2 * LONGEST_PAGE_BYTES)
    start = tail.rfind(PAGE)
    if start < 0:
        return 0, False
    header = tail[start : start + PAGE_HEADER_BYTES].ljust(PAGE_HEADER_BYTES, b"\0")
    segments = tail[start + PAGE_HEADER_BYTES :][: header[-1]]
    size = PAGE_HEADER_BYTES + header[-1] + sum(segments)
    # A whole page may end in zeros, but then the file does not go on with more of them.
    end, is_last = tail_start + start + size, bool(header[5] & IS_LAST_PAGE)
    is_broken = end > source.size or (source.content_end < end < source.size and not is_last)
    return size * is_broken, is_broken and not is_last
