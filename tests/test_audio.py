import io

import av
import numpy as np
import pytest
import soundfile

from helpers import noise, write, write_audio
from singdet import audio
from singdet.errors import AudioError

CODECS = {
    "flac": "flac",
    "mp3": "libmp3lame",
    "opus": "libopus",
    "mp4": "aac",
    "matroska": "flac",
    "wav": "pcm_s16le",
    "aiff": "pcm_s16be",
}
SWEEP = (0.3 * np.sin(np.cumsum(np.linspace(0.01, 0.1, 48000 * 12)))).astype(np.float32)


def encoded(folder, container):
    path = folder / "clean"
    with av.open(
        path, "w", container, options={"movflags": "faststart"} if container == "mp4" else {}
    ) as file:
        stream = file.add_stream(CODECS[container], 48000, layout="mono")
        frame = av.AudioFrame.from_ndarray(SWEEP[None], "flt", "mono")
        frame.sample_rate, frame.pts = 48000, 0
        file.mux([*stream.encode(frame), *stream.encode(None)])
    return path.read_bytes()


@pytest.mark.parametrize("container", CODECS)
def test_the_content_decides_the_format_and_timing_is_kept(tmp_path, container):
    found = audio.load(write(tmp_path / "song.wav", encoded(tmp_path, container)))
    assert abs(len(found) - 192000) < 400
    assert np.corrcoef(found[:190000], SWEEP[::3][:190000])[0, 1] > 0.99


@pytest.mark.parametrize("container", CODECS)
def test_a_cut_file_is_refused(tmp_path, container):
    content = encoded(tmp_path, container)
    with pytest.raises(AudioError, match=r"song: is .*cut short"):
        audio.load(write(tmp_path / "song", content[: len(content) * 2 // 3]))


@pytest.mark.parametrize("container", ["flac", "mp3", "opus", "mp4"])
@pytest.mark.parametrize("until", [0.7, 1])
def test_a_hole_is_refused(tmp_path, container, until):
    content = bytearray(encoded(tmp_path, container))
    start, end = len(content) // 2, int(len(content) * until)
    content[start:end] = bytes(end - start)
    with pytest.raises(AudioError, match=r"damaged|cut short"):
        audio.load(write(tmp_path / "song", bytes(content)))


def test_tags_and_joins_are_not_damage(tmp_path):
    song = encoded(tmp_path, "mp3")
    assert len(
        audio.load(write(tmp_path / "a.mp3", song + song + b"APETAGEX" + b"x" * 9000))
    ) / 16000 == pytest.approx(24, abs=0.2)


def test_joined_files_may_differ_in_rate_and_channels(tmp_path):
    parts = [
        write_audio(tmp_path / f"{rate}.mp3", noise(3, channels=n), rate)
        for rate, n in ((16000, 1), (48000, 2))
    ]
    joined = write(tmp_path / "joined.mp3", b"".join(part.read_bytes() for part in parts))
    assert len(audio.load(joined)) / 16000 == pytest.approx(4, abs=0.2)


def test_tags_need_not_be_utf8(tmp_path):
    with soundfile.SoundFile(tmp_path / "a.wav", "w", 16000, 1) as file:
        file.artist = "Caf?"
        file.write(noise(1))
    path = write(tmp_path / "a.wav", (tmp_path / "a.wav").read_bytes().replace(b"Caf?", b"Caf\xe9"))
    assert len(audio.load(path)) == 16000 and audio.artist(path).startswith("Caf")


def test_a_playlist_is_not_followed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_audio(tmp_path / "other.wav", noise(1))
    with pytest.raises(AudioError, match="is not audio"):
        audio.load(write(tmp_path / "list.mp3", "ffconcat version 1.0\nfile other.wav\n"))


@pytest.mark.parametrize("gains", [[1, -1], [0, 2], [0, 0, 8, 0, 0, 0, 0, 0]])
def test_no_channel_layout_loses_the_sound(tmp_path, gains):
    sound = noise(1) / 8
    np.testing.assert_allclose(
        audio.load(write_audio(tmp_path / "a.wav", np.outer(sound, gains))), sound, atol=1e-4
    )


def test_arrays_of_any_layout_and_type_agree():
    stereo = noise(1, channels=2)
    for samples in (
        stereo,
        stereo.T,
        stereo.astype(float).tolist(),
        (stereo * 2**15).astype(np.int16),
        (stereo * 2**15 + 2**15).astype(np.uint16),
    ):
        np.testing.assert_allclose(
            np.concatenate(list(audio.convert(samples, 16000))), stereo.mean(axis=1), atol=1e-4
        )


@pytest.mark.parametrize(
    ("samples", "rate", "cause"),
    [
        ([], 16000, "must be numbers"),
        ([0, np.nan], 16000, "not numbers"),
        (np.zeros((99, 99)), 16000, "channels"),
        ([0.0], 44.1, "sample rate"),
    ],
)
def test_bad_arrays_are_refused(samples, rate, cause):
    with pytest.raises(AudioError, match=cause):
        list(audio.convert(samples, rate))


@pytest.mark.parametrize(("content", "cause"), [(b"", "is empty"), (b"<html>404</html>", "is not audio")])
def test_what_is_not_audio_is_refused(content, cause):
    with pytest.raises(AudioError, match=cause):
        list(audio.decode(io.BytesIO(content)))
