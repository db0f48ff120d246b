"""Separating the voice with a trained network, which gives a mask for the spectrogram."""

from functools import lru_cache
from pathlib import Path
from typing import Any

import librosa
import numpy as np

from singdet import runtime
from singdet.errors import SingdetError
from singdet.timeline import Array

NETWORK = "model.onnx"
FFT_SAMPLES, HOP_SAMPLES = 1024, 512
BINS, FRAME_MULTIPLE = FFT_SAMPLES // 2, 16


def spectrum(samples: Array) -> Array:
    """`(frames, BINS + 1)`, with silence added up to a number of frames that the network can halve."""
    block = HOP_SAMPLES * FRAME_MULTIPLE
    padded = np.pad(samples, (0, block - 1 - len(samples) % block))
    return np.asarray(librosa.stft(padded, n_fft=FFT_SAMPLES, hop_length=HOP_SAMPLES).T)


def levelled(mixture: Array) -> tuple[Array, float]:
    """The magnitudes that the network takes, and the level that they were divided by."""
    magnitude = abs(mixture[:, :BINS])
    level = float(np.sqrt(np.square(magnitude).mean())) + 1e-8
    return magnitude / level, level


def voice(folder: Path, samples: Array) -> Array:
    mixture = spectrum(samples)
    (mask,) = _session(folder.resolve()).run(None, {"magnitude": levelled(mixture)[0][None]})[0]
    masked = mixture * np.pad(mask, [(0, 0), (0, 1)])
    return np.asarray(librosa.istft(masked.T, hop_length=HOP_SAMPLES, length=len(samples)))


@lru_cache(maxsize=2)
def _session(folder: Path) -> Any:
    if not (folder / NETWORK).exists():
        raise SingdetError(f"{folder} holds no separator; run `dvc repro separator`")
    return runtime.session(folder / NETWORK)
