"""Our ONNX encoders, against what `transformers` gave for the same signal, and their weights."""

import json
import sys
from pathlib import Path

import numpy as np
import pytest

from helpers import free_port, noise, require_weights, run, singdet, write, write_audio
from singdet import Detector
from singdet.detection import live
from singdet.errors import SingdetError
from singdet.features.posteriors import Posteriors
from singdet.features.whisper import Whisper
from singdet.lab.datasets.demo import _song
from singdet.timeline import Segments

EXPECTED = json.loads(Path(__file__).with_name("encoder_output.json").read_text())
T = np.arange(480000) / 16000
SIGNAL = np.sin(2 * np.pi * 220 * T + 6 * np.sin(2 * np.pi * 5 * T)) ** 3 * np.sin(np.pi * T / 30) ** 2
SIGNAL = (SIGNAL * np.sin(2 * np.pi * T * 0.7) * 0.3).astype(np.float32)


@pytest.mark.parametrize(("size", "layers"), [("base", (3, 6)), ("small", (6, 8))])
def test_whisper_gives_the_output_of_transformers(size, layers):
    exact = require_weights(Whisper(size, layers, int8=False))
    np.testing.assert_allclose(exact.hidden(SIGNAL)[50::200, ::96], EXPECTED[size], atol=2e-3)


def test_whole_numbers_move_whispers_output_by_a_fraction_of_its_spread():
    song = _song([0, 0, 1], 10).samples.astype(np.float32)
    exact, rough = (require_weights(Whisper(int8=int8))(song) for int8 in (False, True))
    assert 0 < np.sqrt(np.mean(np.square((rough - exact) / exact.std(axis=0)))) < 0.4


def test_wav2vec_gives_the_output_of_transformers():
    found = require_weights(Posteriors(int8=False)).logits(SIGNAL[200000:232000])
    np.testing.assert_allclose(found[::12, ::3], EXPECTED["wav2vec2"], atol=0.01)


def test_posteriors_keep_their_grid_over_several_steps():
    entropy, _, blank, letter = require_weights(Posteriors())(noise(7.5) / 100).T
    assert len(blank) == 1 + 7.5 * 50
    assert (blank > letter).all() and 0 <= entropy.min() <= entropy.max() < np.log(32)  # noise has no words


def test_accurate_ignores_level_and_streams_what_it_finds_in_the_whole():
    require_weights(Whisper())
    song, rows = _song([0, 0, 1], 30).samples.astype(np.float32), []
    detector = Detector("accurate")
    whole = detector(song, 16000)
    assert np.mean(abs(detector(song / 16, 16000).probabilities.values - whole.probabilities.values)) < 0.02
    streamed = live.follow(detector, np.split(song, 150), lambda *row: rows.append(row))
    np.testing.assert_allclose(streamed.probabilities, whole.probabilities, atol=1e-4)
    assert Segments.of([row[:2] for row in rows if row[2]], 30) == whole.segments
    for samples in (np.zeros(160000), noise(10), np.sin(T[:160000] * 2720) / 4, np.zeros(160)):
        assert not detector(samples, 16000).segments


def test_weights_from_a_folder_need_no_network_and_must_be_the_right_ones(tmp_path):
    right, wrong = (require_weights(Whisper(size, (1,))).weights_path.parent for size in ("small", "base"))
    song, offline = (
        write_audio(tmp_path / "a.wav", noise(2)),
        {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path)},
    )
    assert (
        "no vocals" in singdet("detect", song, "--model", "accurate", "--weights", right, env=offline).stdout
    )
    with pytest.raises(SingdetError, match="does not hold the weights of openai/whisper-small"):
        Detector("accurate", weights=wrong)


def test_missing_or_damaged_weights_are_named(tmp_path):
    with pytest.raises(SingdetError, match=r"has no model\.safetensors"):
        Detector("accurate", weights=tmp_path)
    write(tmp_path / "model.safetensors", "<html>")
    with pytest.raises(SingdetError, match="is damaged"):
        Detector("accurate", weights=tmp_path)


def test_offline_and_without_weights_there_is_one_message(tmp_path):
    songs = [write_audio(tmp_path / f"{n}.wav", noise(1)) for n in range(2)]
    nowhere = {
        "HF_ENDPOINT": f"http://127.0.0.1:{free_port()}",
        "HF_HUB_CACHE": str(tmp_path),
        "SINGDET_WEIGHTS": "",
    }
    command = [sys.executable, "-m", "singdet", "detect", *songs, "--model", "accurate"]
    (line,) = run(command, env=nowhere | {"NO_PROXY": "127.0.0.1"}, status=1).stderr.splitlines()
    assert "could not be downloaded" in line and "SINGDET_WEIGHTS" in line
