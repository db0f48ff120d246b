"""One pass through a file: its samples, and then what there is to say about them."""

from collections.abc import Callable, Generator, Iterator
from typing import IO

from av.container import InputContainer

from singdet.audio import headers, ogg, samples
from singdet.audio.channels import Block
from singdet.audio.container import UnknownFormat, choose_track, open_audio
from singdet.audio.damage import Losses
from singdet.audio.headers import Statement
from singdet.audio.reading import Reading
from singdet.audio.source import Source
from singdet.errors import AudioError, SettingsError
from singdet.timeline import Array

BLOCK_S, LIVE_BLOCK_S = 2.0, 0.2


class Decoding:
    """Iterate once, for blocks of samples on the clock that a player shows. What is lost is silence.

    `track` counts the audio tracks from 1, and `channel` picks one side of a stereo file. Iterating raises
    `AudioError` if there is no audio; and at the end if too much is damaged or missing, unless `partial`.
    `progress` is called whenever decoding advances.
    """

    def __init__(
        self,
        file: IO[bytes],
        *,
        channel: int | None = None,
        track: int | None = None,
        partial: bool = False,
        progress: Callable[[], None] = lambda: None,
    ) -> None:
        if track is not None and (not isinstance(track, int) or track < 1):
            raise SettingsError(f"audio tracks are counted from 1, so there is no track {track!r}")
        self._source = Source(file, progress)
        self._channel, self._asked_track, self._partial = channel, track, partial
        self._losses = Losses()
        self.track, self.tracks = 1, 1  # which audio track is heard, and of how many

    @property
    def lost_s(self) -> float:
        """The time that was never recorded, is unreadable, or is missing from the end."""
        return self._losses.lost_s

    @property
    def is_partial(self) -> bool:
        """Whether the file would be refused without `partial`."""
        return self._losses.refusal is not None

    def __iter__(self) -> Iterator[Array]:
        for block in samples.to_mono(self._blocks(), channel=self._channel, is_live=self._source.is_live):
            self._source.progress()
            yield block
        if not self._losses.decoded_s:
            raise AudioError("holds no audio that can be decoded")
        if not self._partial and (refusal := self._losses.refusal):
            raise refusal

    def _blocks(self) -> Iterator[Block]:
        source = self._source
        if not (head := source.peek(0, len(ogg.PAGE))):
            raise AudioError("is empty")
        if head == ogg.PAGE:
            yield from self._chain()
            return
        stated = headers.read(source)
        try:
            container = open_audio(source)
        except UnknownFormat:
            # The recording of an Ogg broadcast may start in the middle of a page.
            if source.is_live or ogg.PAGE not in source.peek(0, ogg.LONGEST_PAGE_BYTES):
                raise
            source.seek(0)
            yield from self._chain()
            return
        with container:
            yield from self._read(container, stated)

    def _chain(self) -> Iterator[Block]:
        """The links of an Ogg file, one after another."""
        failure, links, unopened_bytes, headless_bytes = None, 0, 0, 0
        last: Reading | None = None
        for link in ogg.links(self._source):
            links += 1
            try:
                container = open_audio(self._source, link)
            except AudioError as error:
                failure = error
                link.finish()
                if links == 1:
                    headless_bytes = link.size
                else:
                    unopened_bytes += link.size
                continue
            with container:
                last = (yield from self._read(container, Statement())) or last
        if last is None:
            if failure:
                raise failure
            return
        bytes_per_s = (self._source.size - headless_bytes - unopened_bytes) / self._losses.decoded_s
        self._losses.gaps_s += headless_bytes / bytes_per_s
        self._losses.unreadable_s += unopened_bytes / bytes_per_s
        self._losses.add_ogg_ending(last, is_chained=links > 1)

    def _read(self, container: InputContainer, stated: Statement) -> Generator[Block, None, Reading | None]:
        """Returns the finished reading, if it held any audio."""
        track = choose_track(container, self._asked_track)
        tracks = [stream.index for stream in container.streams.audio]
        self.track, self.tracks = tracks.index(track.index) + 1, len(tracks)
        reading = Reading(self._source, container, track, stated)
        yield from samples.blocks_of_sound(reading, LIVE_BLOCK_S if self._source.is_live else BLOCK_S)
        if not reading.decoded_s:
            return None
        self._losses.add(reading)
        return reading
