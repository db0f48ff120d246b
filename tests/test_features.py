import librosa
import numpy as np
import pytest

from helpers import noise, require_weights
from singdet import features, plugins
from singdet.features._pretrained import Pretrained
from singdet.features.logmel import FLOOR, LogMel
from singdet.features.mfcc import Mfcc
from singdet.features.stft import Stft

CLIP = noise(2) * np.linspace(0.01, 1, 32000, dtype=np.float32) + 0.3 * np.sin(
    np.arange(32000, dtype=np.float32) * 0.2
)


@pytest.mark.parametrize("kind", plugins.names("singdet.features"))
def test_contract(kind):
    extract = features.find(kind)()
    if isinstance(extract, Pretrained):
        require_weights(extract)
    batch = extract(np.stack([CLIP, np.zeros_like(CLIP)]))
    assert batch.dtype == np.float32 and batch.ndim == 3 and np.isfinite(batch).all()
    np.testing.assert_allclose(batch[0], extract(CLIP), atol=1e-3)
    if hasattr(extract, "hop_samples"):
        assert batch.shape[1] == len(CLIP) // extract.hop_samples + (not extract.songwise)
    assert features.restore(extract.describe()) == extract


def test_stft_is_the_papers_sine_and_cosine_layer():
    n = np.arange(2048)
    hamming, angles = (
        0.54 - 0.46 * np.cos(2 * np.pi * n / 2048),
        2 * np.pi * np.outer(n, np.arange(1024)) / 2048,
    )
    frames = np.stack([np.pad(CLIP, 1024)[start : start + 2048] * hamming for start in range(0, 32001, 512)])
    found = Stft(log=False)(CLIP)
    assert found.shape == (63, 1024)
    np.testing.assert_allclose(found, np.hypot(frames @ np.cos(angles), frames @ np.sin(angles)), atol=1e-3)


def test_stft_matches_librosa():
    expected = abs(librosa.stft(CLIP, n_fft=2048, hop_length=512, window="hamming"))[:-1].T
    np.testing.assert_allclose(Stft()(CLIP), np.log(expected + 0.01), atol=1e-3)


def test_mfcc_matches_librosa():
    np.testing.assert_allclose(
        Mfcc()(CLIP), librosa.feature.mfcc(y=CLIP, sr=16000, n_mfcc=81)[1:].T, atol=5e-3
    )


def test_logmel_is_librosas_mel_power_over_its_level():
    mel = librosa.feature.melspectrogram(
        y=CLIP, sr=16000, n_fft=1024, hop_length=512, n_mels=80, fmin=80, fmax=7200
    )
    np.testing.assert_allclose(
        LogMel(level_frames=0)(CLIP), np.log(mel / mel.mean(axis=0) + FLOOR).T, atol=1e-3
    )


def test_logmel_ignores_gain():
    np.testing.assert_allclose(LogMel()(CLIP * 0.003), LogMel()(CLIP), atol=1e-3)
