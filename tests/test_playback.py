"""A file is heard as a player plays it: on its clock, in its default track and through its downmix."""

import json

import av
import numpy as np
import pytest
import soundfile
import soxr

import singdet as api
from helpers import noise, singdet, write, write_audio
from media import RATE, Pipe, encode, heard, sound, time_of
from singdet import audio
from singdet.errors import AudioError, SettingsError

VIDEOS = [("matroska", "flac"), ("mp4", "aac"), ("flv", "aac"), ("mpegts", "mp2"), ("mpeg", "mp2")]


@pytest.mark.parametrize(("kind", "codec"), [*VIDEOS, ("asf", "mp2")])
def test_audio_that_starts_after_the_picture(tmp_path, kind, codec):
    content = encode(tmp_path, kind, codec, stamps=lambda time_s: time_s + 10, picture_s=22)
    samples, decoding = heard(content)
    assert time_of(samples, 1) == pytest.approx(11, abs=0.05) and decoding.lost_s == 0
    np.testing.assert_array_equal(audio.load(write(tmp_path / "video", content)), samples)


def test_a_pipe_has_the_same_clock(tmp_path):
    content = encode(tmp_path, "matroska", "flac", stamps=lambda time_s: time_s + 3, picture_s=15)
    assert time_of(heard(Pipe(content))[0], 1) == pytest.approx(4, abs=0.01)


@pytest.mark.parametrize(("kind", "codec"), [("mpegts", "mp2"), ("ogg", "libopus"), ("flv", "aac")])
def test_a_recording_of_a_broadcast_starts_at_zero(tmp_path, kind, codec):
    samples, decoding = heard(encode(tmp_path, kind, codec, stamps=lambda time_s: time_s + 600))
    assert time_of(samples, 1) == pytest.approx(1, abs=0.05) and decoding.lost_s == 0


@pytest.mark.parametrize(
    ("kind", "codec", "picture_s"),
    [*((*video, 12) for video in VIDEOS), ("flv", "aac", 0), ("ogg", "libopus", 0), ("asf", "wmav2", 0)],
)
def test_a_gap_counts_as_time_and_is_no_reason_to_refuse(tmp_path, kind, codec, picture_s):
    content = encode(tmp_path, kind, codec, stamps=lambda t: None if 3 < t < 8 else t, picture_s=picture_s)
    samples, decoding = heard(content)
    assert time_of(samples, 10) == pytest.approx(10, abs=0.1) and decoding.lost_s == pytest.approx(5, abs=0.1)


def test_many_short_dropouts_add_up(tmp_path):
    content = encode(tmp_path, "flv", "aac", stamps=lambda t: None if t % 0.25 > 0.19 and 0 < t < 10 else t)
    samples, decoding = heard(content)
    assert time_of(samples, 11) == pytest.approx(11, abs=0.12) and decoding.lost_s == pytest.approx(
        2.4, abs=0.2
    )


def test_one_damaged_stamp_moves_nothing(tmp_path):
    content = bytearray(encode(tmp_path, "flv", "aac"))
    tag = content.index((6400).to_bytes(3) + bytes(4) + b"\xaf\x01")  # the audio stamped 6.4 s
    content[tag] = 9
    samples, decoding = heard(bytes(content))
    assert time_of(samples, 10) == pytest.approx(10, abs=0.05) and decoding.lost_s == 0


def test_a_clock_that_starts_again_or_leaps_for_hours_is_a_join(tmp_path):
    first = encode(tmp_path, "mpegts", "mp2")
    for second in (first, encode(tmp_path, "mpegts", "mp2", stamps=lambda time_s: time_s + 5 * 3600)):
        samples, decoding = heard(first + second)
        assert len(samples) / 16000 == pytest.approx(24, abs=0.1) and decoding.lost_s == 0


def test_audio_that_runs_ahead_keeps_in_step_with_the_picture(tmp_path):
    content = encode(tmp_path, "matroska", "aac", stamps=lambda t: t * 0.95, picture_s=12)
    assert len(heard(content)[0]) / 16000 == pytest.approx(11.4, abs=0.15)


@pytest.mark.parametrize(("kind", "codec"), [("matroska", "flac"), ("mp4", "aac")])
def test_the_default_track_is_heard_unless_another_is_picked(tmp_path, kind, codec):
    tracks = [sound(3, seed) for seed in (1, 2, 3)]
    content = encode(tmp_path, kind, codec, *tracks, default=2)
    for asked, number in ((None, 2), (1, 1), (3, 3)):
        samples, decoding = heard(content, track=asked)
        assert (decoding.track, decoding.tracks) == (number, 3)
        assert time_of(samples, 1, tracks[number - 1]) == pytest.approx(1, abs=0.03)
    with pytest.raises(AudioError, match="has no audio track 4, only 3"):
        heard(content, track=4)
    with pytest.raises(SettingsError, match="counted from 1"):
        heard(content, track=0)


def test_the_result_says_which_of_several_tracks(tmp_path):
    path = write(tmp_path / "a.mkv", encode(tmp_path, "matroska", "flac", sound(1), sound(2), default=2))
    done = singdet("detect", path)
    assert "of 0:02.0" in done.stdout and "in audio track 2 of 2" in done.stdout
    assert "--track picks another" in done.stderr
    picked = json.loads(singdet("detect", path, "--track", 1, "--format", "json").stdout)
    assert (picked["duration_s"], picked["track"], picked["tracks"]) == (1, 1, 2)
    assert api.detect(path, track=1).duration_s == 1


@pytest.mark.parametrize(
    ("layout", "gains"),
    [
        ("5.1", [1, 1, 2**0.5, 0, 0.5**0.5, 0.5**0.5]),
        ("5.1(side)", [1, 1, 2**0.5, 0, 0.5**0.5, 0.5**0.5]),
        ("7.1", [1, 1, 2**0.5, 0, *[0.5**0.5] * 4]),
        ("3.0", [1, 1, 2**0.5]),
    ],
)
def test_surround_gets_the_standard_downmix(tmp_path, layout, gains):
    """ITU-R BS.775: the centre goes to both sides at -3 dB, each rear to its own, and the LFE nowhere."""
    channels = noise(1, channels=len(gains))
    samples, _ = heard(encode(tmp_path, "flac", "flac", channels, rate=16000, layout=layout))
    np.testing.assert_allclose(samples, channels @ gains / sum(gains), atol=1e-4)


def test_six_channels_without_roles_are_5_1_in_a_file_and_in_an_array(tmp_path):
    channels = noise(1, channels=6)
    expected, _ = heard(encode(tmp_path, "flac", "flac", channels, rate=16000, layout="5.1"))
    np.testing.assert_allclose(audio.load(write_audio(tmp_path / "a.wav", channels)), expected, atol=1e-4)
    np.testing.assert_allclose(np.concatenate(list(audio.convert(channels, 16000))), expected, atol=1e-4)


def wide(seconds, channels=2):
    """One voice in all channels, and an instrument as loud in each."""
    return noise(seconds, seed=1)[:, None] + noise(seconds, seed=2, channels=channels)


@pytest.mark.parametrize(("layout", "inverted"), [("stereo", 0), ("stereo", 1), ("5.1", 1), ("5.1", 2)])
def test_an_inverted_channel_cancels_nothing(tmp_path, layout, inverted):
    channels = wide(5, av.AudioLayout(layout).nb_channels)
    expected, _ = heard(encode(tmp_path, "flac", "flac", channels, rate=16000, layout=layout))
    channels[:, inverted] *= -1
    content = encode(tmp_path, "flac", "flac", channels, rate=16000, layout=layout)
    np.testing.assert_allclose(abs(heard(content)[0]), abs(expected), atol=1e-4)
    np.testing.assert_allclose(abs(heard(Pipe(content))[0][-32000:]), abs(expected[-32000:]), atol=1e-4)


def test_one_inverted_song_in_a_long_recording():
    channels = wide(150)
    expected = channels.mean(axis=1)
    channels[50 * 16000 : 100 * 16000, 1] *= -1
    found = np.concatenate(list(audio.convert(channels, 16000)))
    for start_s, end_s in ((0, 45), (62, 95), (115, 150)):
        part = slice(start_s * 16000, end_s * 16000)
        np.testing.assert_allclose(abs(found[part]), abs(expected[part]), atol=1e-6)


@pytest.mark.parametrize("subtype", ["PCM_U8", "PCM_16", "PCM_24", "FLOAT", "DOUBLE"])
def test_ordinary_stereo_is_the_mean_even_where_it_is_opposed_for_a_moment(tmp_path, subtype):
    channels = wide(60)
    channels[: 3 * 44100, 1] *= -1
    soundfile.write(tmp_path / "a.wav", channels, 44100, subtype)
    left, right = soundfile.read(tmp_path / "a.wav", dtype="float32")[0].T
    for channel, expected in ((None, (left + right) * 0.5), (1, right)):
        found = audio.load(tmp_path / "a.wav", channel=channel)
        np.testing.assert_array_equal(found, soxr.resample(np.ascontiguousarray(expected), 44100, 16000))


@pytest.mark.parametrize("subtype", ["PCM_U8", "PCM_16", "PCM_24", "FLOAT"])
def test_a_big_endian_wav(tmp_path, subtype):
    soundfile.write(tmp_path / "a.wav", noise(1, channels=2), 16000, subtype, endian="BIG")
    expected = soundfile.read(tmp_path / "a.wav")[0].mean(axis=1)
    np.testing.assert_allclose(audio.load(tmp_path / "a.wav"), expected, atol=1e-6)


def test_the_links_of_a_chained_ogg_may_differ_in_anything(tmp_path):
    links = [
        write_audio(tmp_path / "jingle.ogg", noise(2, channels=2), 32000).read_bytes(),
        encode(tmp_path, "ogg", "libopus", sound(3, 1)),
        encode(tmp_path, "ogg", "flac", sound(3, 2)),
        write_audio(tmp_path / "song.ogg", sound(), RATE).read_bytes(),
    ]
    for content in (b"".join(links), Pipe(b"".join(links), most=13)):
        samples, decoding = heard(content)
        assert len(samples) / 16000 == pytest.approx(19, abs=0.02) and decoding.lost_s == 0
        assert time_of(samples, 1) == pytest.approx(8, abs=0.02)
