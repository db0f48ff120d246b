"""Small audio and video files, written with PyAV."""

import io
from fractions import Fraction
from functools import cache

import av
import numpy as np

from singdet import audio

RATE = 48000
OPTIONS = {"mp4": {"movflags": "faststart"}, "rf64": {"rf64": "always"}}
PICTURE_CODECS = {"flv": "flv", "mpeg": "mpeg2video", "mpegts": "mpeg2video", "asf": "wmv2"}


@cache
def sound(seconds=12, seed=0):
    """At `RATE`: a tone that wanders, so that no stretch of it is like another."""
    turns = np.random.default_rng(seed).uniform(0.02, 0.12, 4 * seconds + 1)
    pitch = np.interp(np.arange(seconds * RATE), np.arange(len(turns)) * RATE / 4, turns)
    return (0.3 * np.sin(np.cumsum(pitch))).astype(np.float32)


def encode(folder, kind, codec, *tracks, rate=RATE, layout="mono", stamps=None, picture_s=0, default=None):
    """A file's bytes. `stamps` maps a packet's time in seconds to its stamp, or to None to leave it out."""
    path = folder / "encoded"
    with av.open(path, "w", {"rf64": "wav"}.get(kind, kind), options=OPTIONS.get(kind, {})) as file:
        streams = [file.add_stream(codec, rate, layout=layout) for _ in tracks or [None]]
        for number, stream in enumerate(streams, start=1):
            stream.codec_context.bit_rate = 128000
            if number == default:
                stream.disposition = av.stream.Disposition.default.value
        packets = _picture(file, PICTURE_CODECS.get(kind, "mpeg4"), picture_s) if picture_s else []
        for stream, samples in zip(streams, tracks or [sound()], strict=True):
            frame = av.AudioFrame.from_ndarray(samples.astype(np.float32).reshape(1, -1), "flt", layout)
            frame.sample_rate, frame.pts, frame.time_base = rate, 0, Fraction(1, rate)
            for packet in [*stream.encode(frame), *stream.encode(None)]:
                if stamps and packet.pts is not None:
                    if (stamp_s := stamps(float(packet.pts * packet.time_base))) is None:
                        continue
                    packet.pts = packet.dts = round(stamp_s / packet.time_base)
                packets.append(packet)
        if picture_s or len(streams) > 1:
            packets.sort(key=lambda packet: packet.dts * packet.time_base)
        file.mux(packets)
    return path.read_bytes()


def _picture(file, codec, seconds):
    stream = file.add_stream(codec, 25, width=32, height=32)
    frame, packets = av.VideoFrame.from_ndarray(np.zeros((48, 32), np.uint8), "yuv420p"), []
    for number in range(seconds * 25):
        frame.pts = number
        packets += stream.encode(frame)
    return packets + stream.encode(None)


class Pipe:
    """Gives a few bytes at a time, and cannot seek."""

    def __init__(self, content, most=1000):
        self._file, self._most = io.BytesIO(content), most

    def read(self, count):
        return self._file.read(min(count, self._most))


def heard(content, **options):
    """The samples of these bytes or this pipe, and their finished decoding."""
    decoding = audio.decode(io.BytesIO(content) if isinstance(content, bytes) else content, **options)
    return np.concatenate(list(decoding)), decoding


def time_of(samples, original_s, original=None):
    """When the half second that starts at `original_s` in the original is heard."""
    from scipy.signal import correlate

    part = (sound() if original is None else original)[round(original_s * RATE) :][: RATE // 2 : 3]
    match = correlate(samples, part, "valid") / (part @ part)
    assert match.max() > 0.7, "it is not heard at all"
    return match.argmax() / 16000


def zeroed(content, start, end):
    """With zeros from one share of its length to another."""
    first, last = int(len(content) * start), int(len(content) * end)
    return content[:first] + bytes(last - first) + content[last:]
