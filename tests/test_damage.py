"""What players play gets a result and says what was lost; what is cut short or unreadable is refused."""

import csv
import io
import json
import sys

import numpy as np
import pytest

import singdet as api
from helpers import run, singdet, write
from media import RATE, Pipe, encode, heard, sound, time_of, zeroed
from singdet import audio
from singdet.errors import AudioError

PCM = [
    ("wav", "pcm_s16le"),
    ("rf64", "pcm_s16le"),
    ("w64", "pcm_s16le"),
    ("aiff", "pcm_s16be"),
    ("caf", "pcm_s16be"),
    ("au", "pcm_s16be"),
]
CODED = [
    ("flac", "flac", 0),
    ("mp3", "libmp3lame", 0),
    ("wav", "libmp3lame", 0),
    ("mp4", "aac", 0),
    ("mp4", "aac", 12),
    ("matroska", "aac", 0),
    ("matroska", "flac", 12),
    ("flv", "aac", 12),
    ("asf", "wmav2", 0),
    ("avi", "libmp3lame", 12),
    ("tta", "tta", 0),
    ("wv", "wavpack", 0),
]
RAW = [("mp3", "libmp3lame"), ("adts", "aac"), ("ac3", "ac3"), ("mp2", "mp2")]


@pytest.mark.parametrize(("kind", "codec", "picture_s"), [*CODED, *((*pcm, 0) for pcm in PCM)])
def test_a_cut_is_refused_wherever_a_length_is_stated(tmp_path, kind, codec, picture_s):
    content = encode(tmp_path, kind, codec, picture_s=picture_s)
    assert heard(content)[1].lost_s == heard(content + bytes(50_000))[1].lost_s == 0
    half = content[: len(content) // 2]
    for source in (half, Pipe(half)):
        with pytest.raises(AudioError, match=r"cut short: [56]\.\d s of its 1[12]\.\d s .* --partial"):
            heard(source)
    samples, decoding = heard(half, partial=True)
    assert len(samples) / 16000 + decoding.lost_s == pytest.approx(12, abs=0.4) and decoding.is_partial


@pytest.mark.parametrize(("kind", "codec", "picture_s"), [*CODED, ("adts", "aac", 0), ("ogg", "flac", 0)])
@pytest.mark.parametrize("until", [0.7, 1])
def test_a_stretch_of_zeros_is_refused(tmp_path, kind, codec, picture_s, until):
    with pytest.raises(AudioError, match=r"is (damaged|cut short)"):
        heard(zeroed(encode(tmp_path, kind, codec, picture_s=picture_s), 0.41, until))


@pytest.mark.parametrize(("kind", "codec"), [*RAW, ("flac", "flac"), ("mp4", "aac"), ("ogg", "libopus")])
def test_with_partial_what_follows_a_hole_keeps_its_time(tmp_path, kind, codec):
    samples, decoding = heard(zeroed(encode(tmp_path, kind, codec), 0.4, 0.6), partial=True)
    assert time_of(samples, 10) == pytest.approx(10, abs=0.2) and 2 < decoding.lost_s < 4.1


def test_zeros_that_take_the_place_of_whole_mp3_frames(tmp_path):
    content = encode(tmp_path, "mp3", "libmp3lame")
    start, end = len(content) - 300 * 384, len(content) - 270 * 384  # each has 384 bytes and 24 ms
    samples, decoding = heard(content[:start] + bytes(end - start) + content[end:])
    assert time_of(samples, 10) == pytest.approx(10, abs=0.03) and decoding.lost_s == pytest.approx(
        0.72, abs=0.03
    )


@pytest.mark.parametrize(("kind", "codec"), [*RAW, ("flac", "flac"), ("mp4", "aac"), ("mpegts", "mp2")])
def test_a_bad_frame_gets_a_result_and_is_counted(tmp_path, kind, codec):
    content = encode(tmp_path, kind, codec)
    middle = len(content) // 2
    samples, decoding = heard(content[:middle] + b"Z" * 900 + content[middle + 900 :])
    assert time_of(samples, 10) == pytest.approx(10, abs=0.1) and 0 < decoding.lost_s < 0.4


@pytest.mark.parametrize(
    ("seconds", "missing_s", "is_refused"),
    [(10, 0.9, False), (10, 1.1, True), (100, 1.9, False), (100, 2.1, True)],
)
def test_refusal_takes_more_than_a_second_and_two_percent(tmp_path, seconds, missing_s, is_refused):
    content = encode(tmp_path, "wav", "pcm_s16le", np.full(seconds * 8000, 0.1), rate=8000)
    _, decoding = heard(content[: -round(missing_s * 16000)], partial=True)
    assert decoding.lost_s == pytest.approx(missing_s, abs=0.01) and decoding.is_partial is is_refused


@pytest.mark.parametrize(("kind", "codec"), PCM)
@pytest.mark.parametrize("stated_s", [0.001, 2])
def test_a_crashed_recorders_header_hides_no_audio(tmp_path, kind, codec, stated_s):
    stated = sound()[: round(stated_s * RATE)]
    whole, early = encode(tmp_path, kind, codec), encode(tmp_path, kind, codec, stated)
    crashed = early + whole[len(early) :]
    np.testing.assert_array_equal(heard(crashed)[0], heard(whole)[0])
    if kind == "wav":
        np.testing.assert_array_equal(heard(Pipe(crashed))[0], heard(whole)[0])


@pytest.mark.parametrize("trailer", [b"LIST", b"iXML", b"ID3\4"])
def test_what_follows_a_wavs_audio_is_not_heard(tmp_path, trailer):
    content = encode(tmp_path, "wav", "pcm_s16le", sound(1))
    content += trailer + (20_000).to_bytes(4, "little") + np.random.default_rng(0).bytes(20_000)
    assert len(heard(content)[0]) == len(heard(Pipe(content))[0]) == 16000


@pytest.mark.parametrize(
    ("kind", "codec", "field", "offset", "size"),
    [
        ("flac", "flac", b"fLaC", 22, 4),
        ("matroska", "flac", b"\x44\x89\x88", 3, 8),
        ("flv", "aac", b"duration", 9, 8),
    ],
)
def test_a_whole_track_with_its_albums_length_in_the_header(tmp_path, kind, codec, field, offset, size):
    track, album = encode(tmp_path, kind, codec, sound(3)), encode(tmp_path, kind, codec)
    start = track.index(field) + offset
    samples, decoding = heard(track[:start] + album[start : start + size] + track[start + size :])
    assert len(samples) / 16000 == pytest.approx(3, abs=0.05) and decoding.lost_s == 0


@pytest.mark.parametrize(("kind", "codec"), [*RAW, ("mpegts", "aac")])
def test_a_radio_rip_starts_and_stops_anywhere(tmp_path, kind, codec):
    content = encode(tmp_path, kind, codec)
    rip = content[len(content) // 4 + 7 : len(content) * 3 // 4 + 7]
    assert len(heard(rip)[0]) / 16000 == pytest.approx(6, abs=0.4)


def test_an_ogg_rip_starts_and_stops_anywhere(tmp_path):
    song = encode(tmp_path, "ogg", "libopus")
    samples, decoding = heard(song[-len(song) // 4 :] + song + song[: len(song) // 2])
    assert time_of(samples, 9) == pytest.approx(9, abs=0.01) and decoding.lost_s == pytest.approx(4, abs=0.7)
    joined_late = encode(tmp_path, "ogg", "libopus", stamps=lambda time_s: time_s + 600)
    assert len(heard(joined_late[: len(song) // 2])[0]) / 16000 == pytest.approx(5.5, abs=0.6)


@pytest.mark.parametrize(("kind", "codec"), RAW[:2])
def test_a_cover_between_joined_songs_is_no_damage(tmp_path, kind, codec):
    cover = b"ID3\3\0\0\0\x08\0\0" + np.random.default_rng(0).bytes(8 << 14)
    song = encode(tmp_path, kind, codec)
    samples, decoding = heard(song + cover + song)
    assert len(samples) / 16000 == pytest.approx(24, abs=0.15) and decoding.lost_s < 0.3


@pytest.mark.skipif(sys.platform != "linux", reason="the peak of memory is read from /proc")
@pytest.mark.parametrize(("kind", "codec"), [("mp3", "libmp3lame"), ("flac", "flac"), ("ac3", "ac3")])
def test_a_run_of_zeros_takes_no_memory(tmp_path, kind, codec):
    path = write(tmp_path / f"padded.{kind}", encode(tmp_path, kind, codec))
    with path.open("r+b") as file:
        file.truncate(200_000_000)
    script = (
        "import sys, pathlib; from singdet import audio; print(len(audio.load(pathlib.Path(sys.argv[1]))));"
        "print(open('/proc/self/status').read().partition('VmHWM:')[2].split()[0])"
    )
    samples, peak_kb = map(int, run([sys.executable, "-c", script, path]).stdout.split())
    assert samples / 16000 == pytest.approx(12, abs=0.1) and peak_kb < 120_000


def test_long_silence_in_pcm_is_kept(tmp_path):
    content = encode(tmp_path, "wav", "pcm_f32le", np.concatenate([np.zeros(50 * RATE), sound()]))
    assert time_of(heard(content)[0], 1) == pytest.approx(51, abs=0.001)


def test_a_loss_is_in_the_result_the_summary_and_a_warning(tmp_path):
    gap = write(
        tmp_path / "gap.flv", encode(tmp_path, "flv", "aac", stamps=lambda t: None if 3 < t < 5 else t)
    )
    for call in (api.detect, audio.load):
        with pytest.warns(UserWarning, match=r"gap\.flv: 2\.0\d* s of its audio is missing"):
            call(gap)
    done = singdet("detect", "-", "--format", "json", stdin=gap.read_bytes())
    assert json.loads(done.stdout)["lost_s"] == pytest.approx(2, abs=0.03)
    assert "warning: standard input: 2.0" in done.stderr

    content = encode(tmp_path, "wav", "pcm_s16le")
    write(tmp_path / "half.wav", content[: len(content) // 2])

    def detect(*options, status=0):
        arguments = ("gap.flv", "half.wav", "--out", "out", *options)
        told = singdet("detect", *arguments, folder=tmp_path, status=status).stderr
        rows = csv.DictReader(io.StringIO((tmp_path / "out/summary.csv").read_text()))
        return told, [(row["status"], row["lost_s"] and round(float(row["lost_s"]))) for row in rows]

    told, rows = detect(status=1)
    assert "warning: gap.flv: 2.0" in told and rows == [("ok", 2), ("failed", "")]
    told, rows = detect("--partial", "--plot")
    assert "warning: half.wav: " in told and rows == [("ok", 2), ("ok", 6)]
    assert "2 up to date" in detect("--partial")[0]
    told, rows = detect(status=1)
    assert "1 up to date, 1 failed" in told and (tmp_path / "out/half.lab").exists()
