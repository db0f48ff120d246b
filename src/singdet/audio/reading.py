"""Reading one audio track to its end, past any damage, and keeping count of what was passed over."""

from collections.abc import Iterator
from itertools import chain
from typing import cast

import av
from av.audio.stream import AudioStream
from av.container import InputContainer
from av.stream import Disposition

from singdet.audio import headers
from singdet.audio.clock import JITTER_S, LONGEST_GAP_S, Clock, Packet, Sound
from singdet.audio.container import kind_of
from singdet.audio.source import LONGEST_FILLER_BYTES, Source

# Frames one after another, which FFmpeg stamps by counting. Only junk between them shows a loss.
UNSTAMPED = {"aac", "ac3", "aiff", "amr", "dts", "eac3", "loas", "mlp", "mp3", "truehd", "w64", "wav"}
# Here FFmpeg skips bytes of sound files too: null packets, or whatever the index does not point to.
SKIPS_BY_DESIGN = {"mov", "mpegts"}
FRAMING_BYTES = 4096  # the most that a container puts between two packets; raw AAC has only short tags
AAC_FRAMING_BYTES = 128
LARGEST_MP3_FRAME_BYTES = 2881
SETTLING_S = 0.25  # a recording that starts within a frame gives false ones at first
MOST_ERRORS_IN_A_ROW = 10_000  # FFmpeg searches up to 64 kB for the next packet before each


class Reading:
    """Iterating gives the track's frames and silences. The attributes are complete after that."""

    def __init__(
        self, source: Source, container: InputContainer, track: AudioStream, stated: headers.Statement
    ) -> None:
        self.stated, self._stated_s = stated, stated.duration_s or 0.0
        self.source, self.container, self.track, self.kind = source, container, track, kind_of(container)
        self._streams = [
            stream
            for stream in container.streams
            if stream.type != "attachment" and not stream.disposition & Disposition.attached_pic
        ]
        self._tick_s = float(track.time_base or 0)
        has_picture = any(stream.type == "video" for stream in self._streams)
        self.clock = Clock(self.kind, self._tick_s, has_picture=has_picture)

        self.first_stamp_s = 0.0
        self.late_s = 0.0  # how long after the other tracks this one starts
        self.decoded_s = 0.0
        self.junk_s = 0.0  # silence put in for junk between unstamped frames
        self.failed_s = 0.0  # of the packets that the decoder refused
        self.others_end_s = 0.0  # the last stamp of any other track
        self._starts = [] if container.start_time is None else [container.start_time / av.time_base]
        self.packet_count = 0
        self.last_packet: Packet | None = None
        self.last_decoded: Packet | None = None
        self.read_bytes = 0  # in the packets of all tracks
        self.failed_bytes = 0
        self.framing_bytes = 0  # between and before the packets
        self.skips: list[int] = []  # each long stretch of bytes that FFmpeg found no packet in
        self.trailing_junk_bytes = 0  # after the last unstamped frame
        self.gave_up = False

        # PCM's zeros are silence, and a container's are passed over without the parser seeing them.
        self._is_parsed = self.kind == "flac" or (self.kind in UNSTAMPED and self._has_frame_headers())
        source.skips_filler = self._is_parsed
        if self.kind in ("flac", "tta"):  # which otherwise decode damaged bytes, to noise
            track.codec_context.options["err_detect"] = "crccheck+explode"
        self._decode_packet = _big_endian(track.codec_context).decode if stated.is_rifx else track.decode

    @property
    def bytes_per_s(self) -> float:
        return max(self.read_bytes - self.failed_bytes, 1) / self.decoded_s

    def __iter__(self) -> Iterator[Sound]:
        if self.kind in UNSTAMPED:
            return self._with_silence_for_junk()
        packets = self._packets()
        if (first := next(packets, None)) is None:
            return iter(())
        self.first_stamp_s = (first.pts or 0) * self._tick_s
        if len(self._streams) > 1 and self._starts:
            late_s = self.first_stamp_s - min(self._starts)
            self.late_s = late_s if JITTER_S < late_s <= LONGEST_GAP_S else 0.0
        return chain([self.late_s], self.clock.follow(self._stamped_frames(chain([first], packets))))

    def _has_frame_headers(self) -> bool:
        codec = self.track.codec_context.codec.canonical_name
        return codec.startswith(("aac", "ac3", "dts", "eac3", "mlp", "mp1", "mp2", "mp3", "truehd"))

    def _stamped_frames(self, packets: Iterator[Packet]) -> Iterator[av.AudioFrame | Packet]:
        for packet in packets:
            frames = self._decode(packet)
            if frames is None or packet.is_corrupt:
                yield packet
            yield from frames or ()
        yield from self._decode(None) or []

    def _with_silence_for_junk(self) -> Iterator[Sound]:
        """Junk before the first frame, after the last, or between joined files loses nothing."""
        junk_bytes, skips_seen, left_out_bytes = 0, 0, 0
        tags_end, within_tags = 0, False
        for packet in self._packets():
            if len(self.skips) > skips_seen:
                skips_seen, skipped = len(self.skips), self.skips[-1]
                if not self.source.peek((packet.pos or 0) - skipped, 8).startswith(headers.TAGS):
                    junk_bytes += skipped
            if within_tags and (packet.pos or 0) < tags_end:  # a cover's bytes can look like frames
                self.failed_bytes += packet.size
                continue
            if (frames := self._decode(packet)) is None:
                start = bytes(memoryview(packet)[:1024])
                if start.startswith(headers.TAGS):
                    within_tags, tags_end = True, (packet.pos or 0) + headers.tag_bytes(start)
                junk_bytes += packet.size
                continue
            if packet.size > LARGEST_MP3_FRAME_BYTES and self._is_parsed:  # its decoder skips zeros unasked
                zeros = packet.size - len(bytes(packet).lstrip(b"\0"))
                junk_bytes, self.failed_bytes = junk_bytes + zeros, self.failed_bytes + zeros
            if junk_bytes:
                if junk_bytes >= LONGEST_FILLER_BYTES:
                    junk_bytes += self.source.skipped_bytes - left_out_bytes
                    left_out_bytes = self.source.skipped_bytes
                is_join = within_tags or abs(self.decoded_s - self._stated_s) < SETTLING_S
                # But a false frame at the end of a cover can swallow the first true ones.
                swallowed_bytes = (packet.pos or 0) - tags_end
                if within_tags and 3 * packet.size < swallowed_bytes < 3 * LARGEST_MP3_FRAME_BYTES:
                    junk_bytes, is_join = swallowed_bytes, False
                if not is_join and self.decoded_s > SETTLING_S:
                    silence_s = junk_bytes / self.bytes_per_s
                    self.junk_s += silence_s
                    yield min(silence_s, LONGEST_GAP_S)
                junk_bytes, within_tags = 0, False
            yield from frames
        self.trailing_junk_bytes = junk_bytes + self.source.skipped_bytes - left_out_bytes
        yield from self._decode(None) or []

    def _decode(self, packet: Packet | None) -> list[av.AudioFrame] | None:
        """None if the packet is damaged. No packet gives the frames that the decoder still holds."""
        try:
            frames = self._decode_packet(packet)
        except av.FFmpegError:
            if packet is not None:
                self.failed_bytes += packet.size
                self.failed_s += (packet.duration or 0) * self._tick_s
            return None
        if packet is not None:
            self.last_decoded = packet
        for frame in frames:
            self.decoded_s += frame.samples / frame.sample_rate
        return frames

    def _packets(self) -> Iterator[Packet]:
        """The track's packets. Those of the others tell a pause in this track from a hole in the file."""
        index, errors = self.track.index, 0
        longest_framing = AAC_FRAMING_BYTES if self.kind == "aac" else FRAMING_BYTES
        while errors < MOST_ERRORS_IN_A_ROW:
            try:
                for packet in self.container.demux(self._streams):
                    if not (size := packet.size):  # which would tell the decoder that the track has ended
                        continue
                    skipped = (packet.pos or 0) - self.read_bytes - self.framing_bytes
                    if skipped > 0:
                        self.framing_bytes += skipped
                        is_suspect = errors or self.kind not in SKIPS_BY_DESIGN
                        if skipped > longest_framing and self.read_bytes and is_suspect:
                            self.skips.append(skipped)
                    self.read_bytes += size
                    errors = 0
                    if packet.stream_index == index:
                        self.packet_count += 1
                        self.last_packet = packet
                        yield packet
                    else:
                        self._note_other(packet)
                return
            except IndexError:  # PyAV's, at the end of a broadcast that has gained a track on the way
                return
            except av.FFmpegError:
                errors += 1
                self.source.progress()
        self.gave_up = True

    def _note_other(self, packet: Packet) -> None:
        # Of a pipe, FFmpeg may have read too little to know when it starts.
        is_first = not self.others_end_s and packet.stream.type in ("audio", "video")
        if is_first and self.source.is_live and packet.pts is not None:
            self._starts.append(float(packet.pts * packet.time_base))
        self.others_end_s = max(self.others_end_s, end_s(packet))
        self.source.progress()


def _big_endian(chosen: av.AudioCodecContext) -> av.AudioCodecContext:
    """FFmpeg reads a RIFX file's header as big-endian but its samples as little-endian, which is noise."""
    if not chosen.name.endswith("le"):
        return chosen
    decoder = cast(av.AudioCodecContext, av.CodecContext.create(chosen.name.removesuffix("le") + "be", "r"))
    decoder.sample_rate, decoder.layout = chosen.sample_rate, chosen.layout
    return decoder


def end_s(packet: Packet) -> float:
    tick = packet.time_base
    ticks = (packet.pts or packet.dts or 0) + (packet.duration or 0)
    return ticks * tick.numerator / tick.denominator if tick else 0.0
