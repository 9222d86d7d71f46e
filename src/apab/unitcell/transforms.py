"""Fourier transforms of the shapes that currents and charges are built from."""

import numpy as np
from scipy import special

from apab.numeric import Complexes, Reals


def chebyshev_spectra(order: int, x: Reals) -> Complexes:
    """jᵖ Jₚ(x) for p = 0…order, on a new last axis.

    These are the transforms of Tₚ(u) / π√(1 − u²), which has the edge singularity of charge.
    """
    spectra = np.empty((*x.shape, order + 1), dtype=complex)
    # The upward recurrence is stable only beyond the turning point; before it, Bessel's
    # integral converges exponentially under the midpoint rule.
    beyond = np.abs(x) > order
    large = x[beyond]
    bessels = [special.j0(large), special.j1(large)]
    for p in range(1, order):
        bessels.append(2 * p / large * bessels[p] - bessels[p - 1])
    orders = np.arange(order + 1)
    spectra[beyond] = np.stack(bessels[: order + 1], axis=-1) * 1j**orders

    count = order + 16
    angles = (np.arange(count) + 0.5) * np.pi / count
    waves = np.exp(1j * np.outer(x[~beyond], np.cos(angles)))
    spectra[~beyond] = waves @ np.cos(np.outer(angles, orders)) / count
    return spectra


def bump(u: Reals) -> Reals:
    """(1 − u²)⁴ on |u| < 1, with unit area. Unlike a Gaussian, it stays on the metal."""
    return np.asarray(315 / 256 * np.maximum(1 - u**2, 0) ** 4)


def bump_spectrum(x: Reals) -> Reals:
    """Λ₄.₅(x), the transform of `bump`, for x ≠ 0."""
    x = np.abs(x)
    spectrum = (
        945 * ((105 - 45 * x**2 + x**4) * np.sin(x) - (105 - 10 * x**2) * x * np.cos(x)) / x**9
    )
    small = x < 3  # where those terms cancel
    spectrum[small] = special.hyp0f1(5.5, -(x[small] ** 2) / 4)
    return np.asarray(spectrum)


def disc_spectrum(x: Reals) -> Reals:
    """Λ₅(x), the transform of a unit charge spread as (1 − ρ²)⁴ on the unit disc, for x ≠ 0."""
    return np.asarray(3840 * special.jv(5, x) / x**5)
