"""The fluctogram (Lehner et al. 2014): how far each band's spectrum has moved since the frame before.

The spectrum has 120 bins an octave from E3. Triangular bands are 240 bins wide and start every 30; at
16 kHz there are 15 of them, not the paper's 17. `measure` chooses the shift in bins, or one of the two
signs of how far to trust it: the band's flatness, or its contraction (the share of its power in its centre).
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from singdet.features._spectrum import Spectral
from singdet.timeline import Array

BANDS, WIDTH, SPACING, MOST_SHIFT = 15, 240, 30, 5
PITCHES = np.arange(WIDTH + SPACING * (BANDS - 1))
PITCHES_HZ = 164.81 * 2 ** (PITCHES / 120)
FROM_CENTRES = abs(PITCHES[:, None] - (WIDTH - 1) / 2 - SPACING * np.arange(BANDS)) / (WIDTH / 2)
TRIANGLES = np.maximum(1 - FROM_CENTRES, 0).astype(np.float32)


@dataclass(frozen=True)
class Fluctogram(Spectral):
    hop_samples: int = 320
    measure: Literal["shift", "flatness", "contraction"] = "shift"

    def __call__(self, samples: Array) -> Array:
        magnitude = self.magnitude(samples)
        below, share = np.divmod(PITCHES_HZ / self.bins_hz[1], 1)
        lower, upper = (np.take(magnitude, below.astype(int) + n, axis=-1) for n in (0, 1))
        plane = lower + (upper - lower) * share.astype(np.float32) + 1e-6
        if self.measure == "shift":
            return _shifts(plane)
        if self.measure == "flatness":
            weights = TRIANGLES / TRIANGLES.sum(axis=0)
            return np.asarray(np.exp(np.log(plane) @ weights) / (plane @ weights))
        power = np.square(plane)
        centre, whole = (power @ (reach > FROM_CENTRES).astype(np.float32) for reach in (0.5, 1))
        return np.asarray(centre / whole)


def _shifts(plane: Array) -> Array:
    before = np.concatenate([plane[..., :1, :], plane[..., :-1, :]], axis=-2)
    before = np.pad(before, [(0, 0)] * (plane.ndim - 1) + [(MOST_SHIFT, MOST_SHIFT)], mode="edge")
    shifts = np.array(sorted(range(-MOST_SHIFT, MOST_SHIFT + 1), key=abs))  # a tie goes to the smallest
    likeness = []
    for shift in shifts:
        moved = before[..., MOST_SHIFT - shift :][..., : len(PITCHES)]
        likeness.append((plane * moved) @ TRIANGLES / np.sqrt(np.square(moved) @ TRIANGLES))
    return np.asarray(shifts[np.argmax(likeness, axis=0)], np.float32)
