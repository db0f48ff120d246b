"""What `singdet.detect` and `singdet.Detector` take."""

import io
import pickle
import shutil
import sys
import zipfile
from contextlib import contextmanager

import numpy as np
import pytest

import singdet as api
from helpers import require_weights, run, write_audio
from media import Pipe
from singdet.detection.bundle import SHIPPED
from singdet.errors import AudioError, SettingsError
from singdet.features.whisper import Whisper
from singdet.lab.datasets.demo import _song

SONG = np.round(_song([0, 0, 1], 8).samples * 2**15).clip(-(2**15), 2**15 - 1).astype(np.int16)
EXPECTED = api.detect(SONG, 16000).probabilities.values


def assert_as_expected(detection):
    np.testing.assert_allclose(detection.probabilities.values, EXPECTED, atol=1e-4)


@pytest.fixture
def song(tmp_path):
    return write_audio(tmp_path / "song.wav", SONG)


@pytest.fixture
def registry(tmp_path, monkeypatch):
    """Lends a copy of `fast` for any address, and lists those that were asked for."""
    from singdet.lab import tracking

    asked = []

    @contextmanager
    def registered_bundle(uri):
        asked.append(uri)
        yield shutil.copytree(SHIPPED / "fast", tmp_path / "lent")
        shutil.rmtree(tmp_path / "lent")

    monkeypatch.setattr(tracking, "registered_bundle", registered_bundle)
    return asked


def test_integers_of_any_width_in_any_type():
    wide = SONG.astype(np.int64)
    assert np.ptp(EXPECTED) > 0.05  # so that silence could not pass for it
    for samples in (
        SONG.tolist(),
        wide,
        wide.astype(np.int32),
        (wide << 8).astype(np.int32),
        (wide << 16).astype(np.int32),
        wide << 16,
        (wide + 2**15).astype(np.uint32),
        np.stack([wide, wide], axis=1).tolist(),
    ):
        assert_as_expected(api.detect(samples, 16000))


def test_the_second_argument_may_name_the_model(song):
    with pytest.raises(SettingsError, match="'acurate' is neither accurate nor fast"):
        api.detect(song, "acurate")
    with pytest.raises(SettingsError, match="two models"):
        api.detect(song, "accurate", model="fast")
    with pytest.raises(SettingsError, match="a model is chosen in Detector"):
        api.Detector()(song, "accurate")
    assert_as_expected(api.detect(SONG, SHIPPED / "fast", sample_rate=16000))


def test_accurate_is_run_when_named_and_can_be_pickled(song):
    require_weights(Whisper())
    detector = api.Detector("accurate")
    expected = detector(song).probabilities.values
    assert abs(expected - EXPECTED).max() > 0.01
    for detection in (api.detect(song, "accurate"), pickle.loads(pickle.dumps(detector))(song)):
        np.testing.assert_allclose(detection.probabilities.values, expected, atol=1e-5)


def test_file_objects(song, tmp_path):
    just_written = io.BytesIO()
    just_written.write(song.read_bytes())
    with zipfile.ZipFile(tmp_path / "songs.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(song, "song.wav")
    with song.open("rb") as file, zipfile.ZipFile(tmp_path / "songs.zip") as archive:
        for source in (file, just_written, archive.open("song.wav"), Pipe(song.read_bytes())):
            assert_as_expected(api.detect(source))
        assert not file.closed
    with pytest.raises(SettingsError, match="has been closed"):
        api.detect(file)
    with song.open() as text, pytest.raises(SettingsError, match='open the file with "rb"'):
        api.detect(text)
    with pytest.raises(AudioError, match="the file: is not audio"):
        api.detect(io.BytesIO(b"<html>"))


def test_a_used_detector_is_pickled_with_its_settings(song, tmp_path):
    bundle = shutil.copytree(SHIPPED / "fast", tmp_path / "bundle")
    detector = api.Detector(bundle, threshold=0)
    detector(song)
    shutil.rmtree(bundle)
    script = "import pickle, sys; print(pickle.load(sys.stdin.buffer)(sys.argv[1]).vocal_fraction)"
    assert run([sys.executable, "-c", script, song], stdin=pickle.dumps(detector)).stdout == "1.0\n"


def test_a_registered_model_outlives_its_folder_and_its_alias_is_looked_up_each_time(song, registry):
    address = "models:/fast@champion"
    detector = api.Detector(address)
    assert not detector.bundle.folder.exists()
    assert_as_expected(detector(song))
    assert_as_expected(pickle.loads(pickle.dumps(detector))(song))
    assert_as_expected(api.detect(song, address))
    assert_as_expected(api.detect(song, model=address))
    assert registry == [address] * 3


def test_an_address_without_the_lab_names_the_remedy():
    script = "import sys; sys.modules['mlflow'] = None; from singdet.cli import main; main()"
    told = run([sys.executable, "-c", script, "detect", "a.mp3", "--model", "models:/a@b"], status=2).stderr
    assert "models:/a@b needs the lab" in told
