"""The shipped model, through Python and the command line."""

import io
import json
import os
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

import numpy as np
import pytest
import soundfile

import singdet as api
from helpers import noise, require_weights, run, singdet, start, write, write_audio
from singdet import audio, labels
from singdet.detection import live
from singdet.detection.bundle import SHIPPED, Bundle
from singdet.errors import SettingsError, SingdetError
from singdet.features.whisper import Whisper
from singdet.lab import datasets
from singdet.lab.datasets.demo import _song
from singdet.labels._rows import to_segments
from singdet.metrics import Counts
from singdet.timeline import Segments, Series

SONG = _song([0, 0, 1], 30).samples.astype(np.float32)
DETECTOR = api.Detector()
MIDDLE = float(np.median(DETECTOR(SONG, 16000).probabilities))  # a threshold that gives many segments


def test_stored_output():
    expected = json.loads(Path(__file__).with_name("fast_output.json").read_text())
    np.testing.assert_allclose(
        api.detect(SONG, sample_rate=16000).probabilities.values[::5], expected, atol=0.005
    )


def test_the_bundle_is_small():
    assert sum(path.stat().st_size for path in (SHIPPED / "fast").iterdir()) < 2_000_000


def test_level_changes_nothing():
    np.testing.assert_allclose(
        DETECTOR(SONG / 16, 16000).probabilities, DETECTOR(SONG, 16000).probabilities, atol=1e-3
    )


@pytest.mark.parametrize(
    "samples", [np.zeros(160000), noise(10), np.sin(np.arange(160000) * 0.17) / 4, np.zeros(160)]
)
def test_silence_noise_and_tones_are_not_vocal(samples):
    result = api.detect(samples, 16000)
    assert not result.has_vocals and not result.segments and result.first_vocal_s is None


@pytest.mark.parametrize("min_duration_s", [0, 0.7])
def test_a_stream_gets_the_answers_of_the_whole_within_the_stated_delay(min_duration_s):
    detector, rows, heard = api.Detector(threshold=MIDDLE, min_duration_s=min_duration_s), [], []

    def blocks():
        for start_sample in range(0, len(SONG), 3200):
            heard.append(start_sample / 16000 - (rows[-1][1] if rows else 0))
            yield SONG[start_sample : start_sample + 3200]

    streamed, whole = live.follow(detector, blocks(), lambda *row: rows.append(row)), detector(SONG, 16000)
    np.testing.assert_allclose(streamed.probabilities, whole.probabilities, atol=1e-4)
    assert [row[0] for row in rows] == [0, *(row[1] for row in rows[:-1])] and rows[-1][1] == 30
    assert len(whole.segments) > 1
    assert Segments.of([row[:2] for row in rows if row[2]], 30) == whole.segments
    assert max(heard) <= live.delay_s(detector)


def test_timing_does_not_drift():
    """Twenty minutes at 44.1 kHz, where no hop is a whole number of samples; the song ends them."""
    import soxr

    song = soxr.resample(SONG, 16000, 44100)
    result = DETECTOR(np.concatenate([np.zeros(1200 * 44100, np.float32), song]), 44100)
    assert result.duration_s == 1230
    np.testing.assert_allclose(
        result.probabilities.values[-300:], DETECTOR(song, 44100).probabilities.values[-300:], atol=0.01
    )


@pytest.mark.parametrize(
    ("spans", "duration_s", "verdict"),
    [
        ([(3, 4)], 10, False),
        ([(n, n + 1) for n in range(0, 200, 20)], 240, False),
        ([(90, 93), (95, 98)], 240, True),
        ([(0, 1.2)], 2, True),
    ],
)
def test_the_verdict_needs_sustained_vocals(spans, duration_s, verdict):
    assert api.Detection(Segments.of(spans, duration_s), Series(np.zeros(1), 1)).has_vocals is verdict


def test_bad_arguments(tmp_path):
    with pytest.raises(SettingsError, match="sample_rate"):
        api.detect(SONG)
    with pytest.raises(SingdetError, match=r"absent\.mp3: No such file"):
        api.detect(tmp_path / "absent.mp3")
    bundle = shutil.copytree(SHIPPED / "fast", tmp_path / "bundle")
    write(bundle / "model.onnx", "cut")
    with pytest.raises(SettingsError, match="is damaged"):
        api.detect(SONG, 16000, model=bundle)
    write(bundle / "bundle.json", '{"format_version": 99}')
    with pytest.raises(SingdetError, match="upgrade singdet"):
        api.detect(SONG, 16000, model=bundle)


@pytest.mark.parametrize(
    "usage",
    [
        [],
        ["a", "--threshold", "nan"],
        ["a", "--model", "x"],
        ["a", "b", "--format", "srt"],
        ["-", "a"],
        ["a", "--jobs", "0"],
    ],
)
def test_wrong_usage_exits_with_2(usage):
    assert not singdet("detect", *usage, status=2).stdout


def test_standard_input_is_answered_before_it_ends():
    content = io.BytesIO()
    soundfile.write(content, SONG, 16000, "FLOAT", format="WAV")
    command = [sys.executable, "-m", "singdet", "detect", "-", "--threshold", MIDDLE]
    with start(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write(content.getvalue()[: 6 * 64000])
        process.stdin.flush()
        first = process.stdout.readline()
        process.stdin.write(content.getvalue()[6 * 64000 :])
        process.stdin.close()
        text = (first + process.stdout.read()).decode()
    assert process.returncode == 0
    assert (
        to_segments(labels.find("lab").parse(text), 30) == api.detect(SONG, 16000, threshold=MIDDLE).segments
    )


def test_detecting_leaves_no_telemetry_behind(tmp_path):
    (tmp_path / "home").mkdir()
    home = dict.fromkeys(("HOME", "XDG_CACHE_HOME"), str(tmp_path / "home"))
    script = (
        "import os, singdet; os.environ.pop('ORT_DISABLE_TELEMETRY', 0); singdet.detect([0.0] * 999, 16000)"
    )
    run([sys.executable, "-c", script], env=home)
    assert not list((tmp_path / "home").iterdir())


def test_detect_needs_nothing_of_the_lab(tmp_path):
    lab = ["tensorflow", "keras", "mlflow", "dvc", "pandas", "scipy", "librosa"]
    block = f"import sys; sys.modules.update(dict.fromkeys({lab}))"
    command = [sys.executable, "-c", f"{block}; from singdet.cli import main; main()"]
    assert (
        "no vocals, 0% of 0:03.0"
        in run([*command, "detect", write_audio(tmp_path / "a.wav", noise(3))]).stdout
    )
    assert run([*command, "init", tmp_path], status=2).stderr.count("\n") == 1


@cache
def accuracy(model, root):
    if model == "accurate":
        require_weights(Whisper())
    counts, detector = Counts(), api.Detector(model)
    for track in datasets.find(root.name).read(root).tracks:
        if track.split == "test":
            recording = track.load()
            found = Segments.of(detector(recording.samples, 16000).segments, recording.vocals.duration_s)
            counts += Counts.of(recording.vocals.frames(), found.frames())
    return counts.accuracy


@pytest.mark.parametrize("model", ["fast", "accurate"])
@pytest.mark.parametrize("corpus", ["jamendo", "scheirer_slaney"])
def test_the_detector_scores_what_the_lab_measured(real_data, model, corpus):
    measured = Bundle.load(model).provenance["test_frame_accuracy"][corpus]
    assert accuracy(model, real_data / corpus) == pytest.approx(measured, abs=0.001)


@pytest.mark.parametrize(("corpus", "target"), [("jamendo", 0.942), ("scheirer_slaney", 0.91)])
def test_fasts_accuracy_targets(real_data, corpus, target):
    assert accuracy("fast", real_data / corpus) >= target


def test_a_real_song_survives_quiet_and_lossy_copies(real_data, tmp_path):
    song = real_data / "jamendo/audio/03 - Une charogne.ogg"
    samples, expected = audio.load(song)[: 60 * 16000], api.detect(song).segments.frames()[:5500]
    for name, copy, agreement in (
        ("quiet.wav", samples / 16, 0.99),
        ("offset.wav", samples * 0.7 + 0.2, 0.99),
        ("lossy.mp3", samples, 0.97),
    ):
        found = api.detect(os.fspath(write_audio(tmp_path / name, copy))).segments.frames()[:5500]
        assert np.mean(found == expected) >= agreement and 0.1 < found.mean() < 0.99
