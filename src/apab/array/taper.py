"""Amplitude tapers along one axis, sampled as `scipy.signal.windows` samples them.

That module takes half a second to import, a hundred times the cost of a pattern.
"""

import numpy as np

from apab.numeric import Reals
from apab.spec.array import DEFAULT_NBAR, DEFAULT_SIDELOBE_DB, TaperName


def taper(
    name: TaperName, count: int, sidelobe_db: float = DEFAULT_SIDELOBE_DB, nbar: int = DEFAULT_NBAR
) -> Reals:
    """Amplitudes of `count` elements, the largest of which is 1."""
    if count <= 2:
        return np.ones(count)
    beam_to_sidelobe = 10 ** (sidelobe_db / 20)
    match name:
        case "uniform":
            amplitudes = np.ones(count)
        case "taylor":
            amplitudes = _taylor(count, beam_to_sidelobe, nbar)
        case "chebyshev":
            amplitudes = _dolph_chebyshev(count, beam_to_sidelobe)
        case "kaiser":
            amplitudes = np.kaiser(count, _kaiser_beta(beam_to_sidelobe))
        case "hamming":
            amplitudes = np.hamming(count)
        case "hann":
            amplitudes = np.hanning(count)
        case "blackman":
            amplitudes = np.blackman(count).round(15)  # its zero ends come out as -1e-17
        case "cosine":
            amplitudes = np.cos(np.pi * _element_centres(count))
    return np.asarray(amplitudes / np.abs(amplitudes).max(), dtype=float)


def _element_centres(count: int) -> Reals:
    """Positions on an aperture that runs from -1/2 to 1/2."""
    return (np.arange(count, dtype=float) - (count - 1) / 2) / count


def _taylor(count: int, beam_to_sidelobe: float, nbar: int) -> Reals:
    """Taylor's n̄ distribution: the first n̄ - 1 nulls of sinc moved to σ√(A² + (n - ½)²)."""
    a_squared = (np.arccosh(beam_to_sidelobe) / np.pi) ** 2
    n = np.arange(1, nbar)
    nulls_squared = nbar**2 * (a_squared + (n - 0.5) ** 2) / (a_squared + (nbar - 0.5) ** 2)
    m_squared = n[:, None] ** 2
    moved = 1 - m_squared / nulls_squared
    removed = 1 - m_squared / n**2 + np.eye(nbar - 1)
    harmonics = -((-1.0) ** n) * np.prod(moved / removed, axis=1)
    return np.asarray(1 + np.cos(2 * np.pi * np.outer(_element_centres(count), n)) @ harmonics)


def _dolph_chebyshev(count: int, beam_to_sidelobe: float) -> Reals:
    """The weights whose array factor is T_{N-1}(x₀ cos(ψ/2)), from N samples of it."""
    order = count - 1
    half_psi = np.pi * np.arange(count) / count
    x = np.cosh(np.arccosh(beam_to_sidelobe) / order) * np.cos(half_psi)
    factor = np.cos(order * np.arccos(x + 0j)).real
    return np.asarray(np.fft.fft(factor * np.exp(1j * order * half_psi)).real)


def _kaiser_beta(beam_to_sidelobe: float) -> float:
    """Solve 4.6033 sinh(β)/β = R, the one-parameter Taylor line source."""
    from scipy.optimize import brentq  # slow to import, and needed by this taper alone

    return float(brentq(lambda b: 4.6033 * np.sinh(b) / b - beam_to_sidelobe, 1e-6, 30.0))
