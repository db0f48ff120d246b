"""How much of a recording was lost, and whether that is too much. FFmpeg mostly passes over it in silence.

A gap in the clock, as in a live recording, is lost time in a sound file. A loss counts against the file
only where its bytes are unreadable, or end before its header says.
"""

from dataclasses import dataclass

import av

from singdet.audio import headers, ogg
from singdet.audio.clock import LONGEST_GAP_S
from singdet.audio.reading import Reading, end_s
from singdet.errors import AudioError

TOLERATED_S, TOLERATED_SHARE = 1.0, 0.02
PADDING_S = 0.3  # a stated length may include what the encoder added at both ends
SHORTEST_HOLE_S = 0.5  # of the file's bytes. Shorter skips are a container's own tables
# FFmpeg's duration is the header's in these. In others it is a guess from the size or the last stamp.
STATES_ITS_DURATION = set("ape avi dsf flac matroska mov mpc mpc8 mxf rm tak tta wv".split())
REMEDY = "copy or download it again, or take what decodes with --partial"


@dataclass
class Losses:
    """Sums over the parts of a file, in seconds."""

    decoded_s: float = 0.0
    gaps_s: float = 0.0  # never recorded
    unreadable_s: float = 0.0
    missing_s: float = 0.0  # from the end
    ends_abruptly: bool = False  # with no telling how much is missing

    @property
    def lost_s(self) -> float:
        return round(self.gaps_s + self.unreadable_s + self.missing_s, 3)

    @property
    def refusal(self) -> AudioError | None:
        whole_s, damaged_s = self.decoded_s + self.lost_s, self.unreadable_s + self.missing_s
        if self.ends_abruptly:
            return AudioError(f"is cut short after {self.decoded_s:.1f} s; {REMEDY}")
        if damaged_s <= max(TOLERATED_S, TOLERATED_SHARE * whole_s):
            return None
        cause = "is damaged or cut short" if self.missing_s > self.unreadable_s else "is damaged"
        return AudioError(f"{cause}: {self.decoded_s:.1f} s of its {whole_s:.1f} s can be decoded; {REMEDY}")

    def add(self, reading: Reading) -> None:
        gaps_s = reading.clock.gaps_s
        # FLAC numbers its frames, and so has no gaps but those of damage.
        unreadable_s = gaps_s if reading.kind == "flac" else min(gaps_s, reading.failed_s + _holes_s(reading))
        self.decoded_s += reading.decoded_s
        self.gaps_s += gaps_s - unreadable_s
        self.unreadable_s += unreadable_s + reading.junk_s
        if reading.kind != "ogg" and (missing_s := _missing_s(reading)) > PADDING_S:
            self.missing_s += missing_s

    def add_ogg_ending(self, reading: Reading, *, is_chained: bool) -> None:
        """Ogg states no length. A broadcast is stopped anywhere, but a song's last page says that it is."""
        page_bytes, more_were_due = ogg.broken_page(reading.source)
        if is_chained or reading.first_stamp_s - reading.late_s > TOLERATED_S:
            self.gaps_s += page_bytes / reading.bytes_per_s
        else:
            self.missing_s += page_bytes / reading.bytes_per_s
            self.ends_abruptly = more_were_due


def _holes_s(reading: Reading) -> float:
    skips_s = (size / reading.bytes_per_s for size in reading.skips)
    return sum(skip_s for skip_s in skips_s if skip_s > SHORTEST_HOLE_S)


def _unread_s(reading: Reading, end_byte: int) -> float:
    """What the bytes between the last packet and `end_byte` would hold."""
    return max(end_byte - reading.read_bytes - reading.framing_bytes, 0) / reading.bytes_per_s


def _missing_s(reading: Reading) -> float:
    source, stated = reading.source, reading.stated
    missing_bytes = (stated.end_byte or 0) - source.size
    is_cut = missing_bytes > headers.MISCOUNT_BYTES
    is_shortened_to_fit = is_cut and reading.kind == "avi"
    if not is_shortened_to_fit and (stated_s := _stated_end_s(reading)):
        missing_s = stated_s - _reached_s(reading, stated_s)
        if missing_s > PADDING_S and _ends_as_written(reading):
            # Then the header is stale, unless there are unreadable bytes that could hold the rest.
            return missing_s if _holes_s(reading) + _unread_s(reading, source.size) > missing_s / 2 else 0.0
        if missing_s > PADDING_S or not _stopped_at_damage(reading):
            return missing_s
    if is_cut:
        return missing_bytes / source.size * (reading.late_s + reading.decoded_s + reading.clock.gaps_s)
    if stated.end_byte and reading.trailing_junk_bytes:  # such as MP3 within WAV
        return reading.trailing_junk_bytes / reading.bytes_per_s
    if reading.kind in ("aac", "mp3") and _turns_to_zeros_within_a_frame(reading):
        return (source.size - source.content_end) / reading.bytes_per_s
    return _unread_s(reading, source.content_end) if _stopped_at_damage(reading) else 0.0


def _turns_to_zeros_within_a_frame(reading: Reading) -> bool:
    """As a download does that reserved its space and never filled it. Padding follows a whole frame."""
    last = reading.last_packet if reading.kind == "aac" else reading.last_decoded
    return last is not None and reading.source.content_end < (last.pos or 0) + last.size - 2


def _stopped_at_damage(reading: Reading) -> bool:
    """Whether FFmpeg found no way on. In an MP4 of fragments, each says where the next one is."""
    is_fragmented = reading.kind == "mov" and not reading.track.frames
    if is_fragmented:
        return reading.last_packet is not reading.last_decoded
    return reading.gave_up and reading.kind not in STATES_ITS_DURATION


def _stated_end_s(reading: Reading) -> float:
    """The stamp at which the header says that the file ends, or 0."""
    track, stated = reading.track, reading.stated
    if stated.duration_s is not None:
        duration_s = stated.duration_s
    elif reading.kind not in STATES_ITS_DURATION:
        return 0.0
    elif reading.kind == "mov":  # the track's own. That of fragments already counts from stamp 0
        start = (track.start_time or 0) if track.frames else 0
        return float((start + (track.duration or 0)) * (track.time_base or 0))
    else:
        duration_s = (reading.container.duration or 0) / av.time_base
    # Where the stamps start late, writers differ on whether the duration counts from there or from 0.
    counts_from_start = 0 < duration_s < reading.first_stamp_s
    return duration_s + reading.first_stamp_s * counts_from_start


def _reached_s(reading: Reading, stated_s: float) -> float:
    counted_s = reading.first_stamp_s + reading.decoded_s + reading.clock.gaps_s + reading.junk_s
    stamped_s = end_s(reading.last_decoded) if reading.last_decoded is not None else 0.0
    if stamped_s > reading.first_stamp_s + stated_s + LONGEST_GAP_S:  # a damaged stamp
        stamped_s = 0.0
    return max(counted_s, stamped_s, 0.0 if reading.kind == "mov" else reading.others_end_s)


def _ends_as_written(reading: Reading) -> bool:
    """Whether the last bytes are those that the writer ended on, which a cut hardly ever leaves."""
    if reading.last_packet is None or reading.last_packet is not reading.last_decoded:
        return False
    if reading.kind == "flac":  # as when a track is copied out of an album, header and all
        return _is_whole_flac_frame(bytes(reading.last_packet))
    if reading.kind == "flv":
        return headers.ends_with_a_whole_flv_tag(reading.source)
    if reading.kind == "mov":
        return 0 < reading.track.frames <= reading.packet_count
    return reading.stated.end_byte is not None and reading.stated.end_byte <= reading.source.size


def _is_whole_flac_frame(frame: bytes) -> bool:
    """Its CRC-16 comes to zero, with or without zeros after it. FFmpeg's check lets stray bytes follow."""
    if frame[-128:].startswith(b"TAG"):
        frame = frame[:-128]
    remainder = 0
    for byte in frame.rstrip(b"\0")[: 2**18]:
        remainder ^= byte << 8
        for _ in range(8):
            remainder = (remainder << 1) ^ (0x18005 if remainder & 0x8000 else 0)
    return remainder == 0
