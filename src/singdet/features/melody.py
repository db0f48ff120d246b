"""Features of the predominant melody (Mauch et al. 2011).

The columns are its pitch in semitones above 110 Hz, its salience, its change of pitch since the frame
before (0 at a leap of a semitone or more), and the amplitudes of its partials as a unit vector.
Reconstructed: the paper finds the melody with PreFEst; we take each frame's best sum of harmonics.
"""

from dataclasses import dataclass

import numpy as np

from singdet.features._spectrum import Spectral
from singdet.timeline import Array

SEMITONES = np.arange(0, 36, 0.1)
PARTIALS = np.arange(1, 9)


@dataclass(frozen=True)
class Melody(Spectral):
    fft_samples: int = 1024
    hop_samples: int = 320

    def __call__(self, samples: Array) -> Array:
        hz = self.bins_hz
        spectrum = np.sqrt(self.magnitude(samples) * (hz / (hz + 400))) + 1e-6  # the bass is not the melody
        bins = np.outer(110 * 2 ** (SEMITONES / 12), PARTIALS) / hz[1]
        near = np.exp(-0.5 * np.square(np.arange(len(hz))[:, None, None] - bins).clip(max=50))
        sums = spectrum @ (near @ 0.85**PARTIALS).astype(np.float32)
        best = sums.argmax(axis=-1)
        pitch = SEMITONES[best]
        change = abs(np.diff(pitch, prepend=pitch[..., :1]))
        partials = np.take_along_axis(spectrum, np.rint(bins[best]).astype(int), axis=-1)
        line = np.stack([pitch, sums.max(axis=-1) / sums.mean(axis=-1), change * (change < 0.95)], axis=-1)
        timbre = partials / np.linalg.norm(partials, axis=-1, keepdims=True)
        return np.concatenate([line, timbre], axis=-1, dtype=np.float32)
