"""ECNN (You et al. 2018): filters learned from raw samples make a plane, which MCNN's layers read.

Departure: the stride is 128, because the paper's 250 frames cannot come from its stated 512.
The defaults are the paper's; the other choices are there for the search.
"""

from typing import Any, ClassVar, Literal, Self

import numpy as np
from pydantic import model_validator

from singdet.lab.methods import Network, Tensor, paper_cnn, require_samples
from singdet.lab.settings import Count, Name, Positive, Train
from singdet.timeline import SAMPLE_RATE, Array


class Ecnn(Network):
    space: ClassVar[dict[str, Any]] = Network.space | {
        "bank_size": [40, 64, 96],
        "bank_samples": [512, 1024],
        "bank_stride": [128, 256, 512],
        "bank_start": ["random", "gabor"],
        "bank_rate": [1.0, 0.1, 0.01],
        "rectify": ["relu", "modulus"],
        "compress": ["none", "log"],
        "normalise": ["none", "clip", "batch"],
    }

    features: Name = "pcm"
    bank_size: Count = 40
    bank_samples: Count = 1024
    bank_stride: Count = 128
    bank_start: Literal["random", "gabor"] = "random"
    bank_rate: Positive = 1.0  # how fast the filters learn, beside the other layers
    rectify: Literal["relu", "modulus"] = "relu"  # modulus: of a pair of filters, which drops phase
    compress: Literal["none", "log"] = "none"
    normalise: Literal["none", "clip", "batch"] = "none"
    filters: Count = 16
    units: Count = 128

    @model_validator(mode="after")
    def _whole_strides(self) -> Self:
        if self.bank_samples % self.bank_stride:
            raise ValueError("bank_samples must be a multiple of bank_stride")
        return self

    def check(self, features: dict[str, Any]) -> None:
        require_samples(features)

    def build(self, plane: Tensor, train: Train) -> Tensor:
        from keras import layers, ops

        paired = self.rectify == "modulus"
        stride, width = self.bank_stride, self.bank_size * (1 + paired)
        # With each stride's samples as channels this is the same filter bank, and its gradient
        # takes a fiftieth of the time that a long one-channel kernel's does.
        strides = layers.Reshape((-1, stride))(plane[:, : plane.shape[1] // stride * stride])
        bank = layers.Conv1D(width, self.bank_samples // stride, padding="same", use_bias=False)
        x = bank(strides) * self.bank_rate
        # Adaptive optimisers take steps of one size, so larger weights change more slowly.
        bank.kernel.assign(self._filters()[:, :width].reshape(-1, stride, width) / self.bank_rate)
        if paired:
            x = ops.sqrt(ops.square(x[..., : self.bank_size]) + ops.square(x[..., self.bank_size :]) + 1e-6)
        else:
            x = ops.relu(x)
        if self.compress == "log":
            x = ops.log(x + 0.01)
        if self.normalise == "clip":
            x = layers.LayerNormalization(axis=(1, 2), center=False, scale=False)(x)
        elif self.normalise == "batch":
            x = layers.BatchNormalization(momentum=0.9, synchronized=True)(x)
        return paper_cnn(
            x,
            train,
            filters=self.filters,
            units=self.units,
            rate=self.dropout,
            batch_norm=self.normalise == "batch",
        )

    def _filters(self) -> Array:
        """Filters of about unit norm, `(bank_samples, 2 * bank_size)`: cosines, then sines."""
        import keras
        import librosa

        shape = (self.bank_samples, 2 * self.bank_size)
        if self.bank_start == "random":
            return np.asarray(keras.initializers.LecunUniform()(shape))
        edges_hz = librosa.mel_frequencies(self.bank_size + 2, fmin=80, fmax=7200)
        time_s = (np.arange(self.bank_samples)[:, None] - self.bank_samples / 2) / SAMPLE_RATE
        width_s = np.minimum(1 / (edges_hz[2:] - edges_hz[:-2]), time_s.max() / 2.5)
        waves = np.exp(2j * np.pi * edges_hz[1:-1] * time_s - 0.5 * (time_s / width_s) ** 2)
        bank = np.hstack([waves.real, waves.imag])
        return np.asarray(bank / np.linalg.norm(bank, axis=0), np.float32)
