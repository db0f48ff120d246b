"""Opening a file with FFmpeg, and choosing among its audio tracks."""

from typing import Any

import av
from av.audio.stream import AudioStream
from av.container import InputContainer
from av.stream import Disposition

from singdet.audio.ogg import Link
from singdet.audio.source import CHUNK_BYTES, Source
from singdet.errors import AudioError

# Before version 19, which needs Python 3.12, PyAV refuses a file whose tags are not UTF-8.
LENIENT_TAGS: dict[str, Any] = (
    {"metadata_errors": "replace"} if int(av.__version__.split(".")[0]) < 19 else {}
)
CLIP_BYTES = 2**22
AT_ONCE = {"probesize": "4096", "analyzeduration": "1", "max_probe_packets": "1"}
# These formats list no tracks, so audio that starts late is found only by reading up to it.
WITHOUT_TRACK_LIST = {"flv": b"FLV", "mpeg": b"\0\0\1\xba"}
FAR_AHEAD = {"probesize": str(2**27), "analyzeduration": str(3600 * av.time_base)}
# FFmpeg's parser would count raw AAC's positions itself, and so hide the bytes that were skipped.
TRUE_POSITIONS = {"fflags": "+noparse"}


class UnknownFormat(AudioError):
    """FFmpeg cannot open it at all."""


def kind_of(container: InputContainer) -> str:
    """FFmpeg's name for the format, such as `mov` for all of MP4's family."""
    return container.format.name.partition(",")[0]


def open_audio(source: Source, link: Link | None = None) -> InputContainer:
    """The whole source, or one link of it, which must have an audio track."""
    if link:
        container = _open(link, AT_ONCE if source.is_live else {})
    else:
        options = _first_options(source)
        container = _open(source, options)
        better = options | _options_for(container)
        if better != options and not source.is_live:
            container.close()
            source.seek(0)
            container = _open(source, better)
    if not container.streams.audio:
        container.close()
        raise AudioError("has no audio track")
    return container


def choose_track(container: InputContainer, number: int | None) -> AudioStream:
    """The audio track of this number, counted from 1, or else the one that a player would start with."""
    tracks = container.streams.audio
    if number is None:
        track = max(tracks, key=_preference)
    elif number <= len(tracks):
        track = tracks[number - 1]
    else:
        raise AudioError(f"has no audio track {number}, only {len(tracks)}")
    if track.codec_context is None:
        raise AudioError("uses a codec that cannot be decoded")
    return track


def _preference(track: AudioStream) -> tuple[bool, ...]:
    """FFmpeg's own `best` is no use here: among unmarked tracks it takes the highest bit rate."""
    if track.codec_context is None:
        return ()
    is_aside = track.disposition & (Disposition.comment | Disposition.visual_impaired)
    # A broadcast may announce a track that it never sends, whose sample rate then stays unknown.
    return bool(track.disposition & Disposition.default), bool(track.codec_context.sample_rate), not is_aside


def _first_options(source: Source) -> dict[str, str]:
    """Those that the first bytes call for."""
    head = source.peek(0, 4)
    options = TRUE_POSITIONS if head.startswith((b"\xff\xf1", b"\xff\xf9")) else {}
    if source.is_live:
        return options if head.startswith(tuple(WITHOUT_TRACK_LIST.values())) else options | AT_ONCE
    # FFmpeg searches a WAV's first seconds for a DTS stream, which takes five times a clip's detection.
    return {"max_probe_packets": "1"} if head == b"RIFF" and source.size < CLIP_BYTES else options


def _options_for(container: InputContainer) -> dict[str, str]:
    """Those that FFmpeg turns out to need."""
    if kind_of(container) == "aac":
        return TRUE_POSITIONS
    return FAR_AHEAD if kind_of(container) in WITHOUT_TRACK_LIST and not container.streams.audio else {}


def _open(file: Any, options: dict[str, str]) -> InputContainer:
    # FFmpeg would otherwise follow playlists, to other files and to the network.
    options = options | {"protocol_whitelist": "none"}
    try:
        container: InputContainer = av.open(
            file, "r", container_options=options, buffer_size=CHUNK_BYTES, **LENIENT_TAGS
        )
    except av.FFmpegError as error:
        raise UnknownFormat(f"is not audio, or is incomplete ({error.strerror})") from error
    return container
