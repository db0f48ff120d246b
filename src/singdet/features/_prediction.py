"""Linear prediction, for many frames at once."""

import numpy as np

from singdet.timeline import Array


def levinson(power: Array, order: int) -> tuple[Array, Array]:
    """The all-pole model of each power spectrum `(..., bins)`.

    Returns `a[1..order]` of `A(z) = 1 + a[1]/z + ...`, and the power of the residual.
    """
    angles = np.outer(np.linspace(0, np.pi, power.shape[-1]), np.arange(order + 1))
    cosines = np.cos(angles) / (power.shape[-1] - 1)
    cosines[[0, -1]] /= 2
    lags = power @ cosines
    error = lags[..., 0] * (1 + 1e-9) + 1e-12
    a = np.zeros((*error.shape, order))
    for n in range(order):
        reflection = -(lags[..., n + 1] + np.sum(a[..., :n] * lags[..., n:0:-1], axis=-1)) / error
        a[..., :n] += reflection[..., None] * a[..., :n][..., ::-1]
        a[..., n] = reflection
        error = error * (1 - reflection**2)
    return a, error


def cepstrum(a: Array) -> Array:
    """Cepstral coefficients 1 to `order` of `1 / A(z)`."""
    c = np.zeros_like(a)
    for n in range(a.shape[-1]):
        earlier = np.sum(np.arange(1, n + 1) * c[..., :n] * a[..., :n][..., ::-1], axis=-1)
        c[..., n] = -a[..., n] - earlier / (n + 1)
    return c
