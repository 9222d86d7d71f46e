"""Smooth windows, Chebyshev tables and product integration over the wavenumber."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np
from numpy.polynomial import chebyshev, legendre
from scipy import sparse

from apab.numeric import Complexes, Reals

KAISER_BETA = 10.0
_PANEL_ORDER = 8
_PIECE_ORDER = 32
_RADIANS_PER_PIECE = 70.0
_PIECES_AT_ONCE = 128

_gauss = cache(legendre.leggauss)


def product(left: Complexes | Reals, right: Complexes) -> Complexes:
    """left @ right, at half NumPy's cost where `left` is real."""
    if np.iscomplexobj(left):
        return left @ right
    return np.asarray((left @ np.ascontiguousarray(right).view(float)).view(complex))


def chebyshev_polynomials(t: Reals, count: int) -> Reals:
    """T₀(t)…T_{count−1}(t) on a new last axis, with t clipped to [−1, 1]."""
    t = np.minimum(np.maximum(t, -1), 1)
    powers = np.empty((*t.shape, count), dtype=complex)
    powers[..., 0] = 1
    powers[..., 1:] = (t + 1j * np.sqrt(1 - t * t))[..., None]
    return np.ascontiguousarray(powers.cumprod(axis=-1).real)


@dataclass(frozen=True)
class ChebyshevGrid:
    """Polynomial interpolation between `count` Chebyshev nodes on [low, high]."""

    low: float
    high: float
    count: int

    @classmethod
    def resolving(cls, low: float, high: float, extent: float) -> Self:
        """Exact to rounding for the spectrum of anything within `extent` of the origin."""
        radians = extent * (high - low) / 2
        # An even count keeps the nodes off k = 0, where many transforms are 0/0.
        return cls(low, high, 2 * math.ceil((radians + 9 * radians ** (1 / 3) + 6) / 2))

    @property
    def nodes(self) -> Reals:
        return self.low + (self.high - self.low) * (chebyshev.chebpts1(self.count) + 1) / 2

    def polynomials(self, x: Reals) -> Reals:
        t = (2 * x - self.low - self.high) / ((self.high - self.low) or 1.0)
        return chebyshev_polynomials(t, self.count)

    def coefficients(self, samples: Complexes) -> Complexes:
        """The series that takes the values `samples[node, ...]`."""
        fit = np.linalg.inv(self.polynomials(self.nodes))
        return np.tensordot(fit, samples, axes=1)

    def evaluate(self, coefficients: Complexes, x: Reals) -> Complexes:
        """The series `coefficients[degree, column]` at x, as [*x.shape, column]."""
        return product(self.polynomials(x), coefficients)


@cache
def _window_series() -> Reals:
    t = chebyshev.chebpts1(27)
    kaiser = chebyshev.chebfit(t, np.i0(KAISER_BETA * np.sqrt(1 - t * t)) - 1, len(t) - 1)
    series = chebyshev.chebint(kaiser, lbnd=1)
    return np.asarray(series / chebyshev.chebval(-1, series))


@dataclass(frozen=True)
class Window:
    """One below the wavenumber `start` and zero above `stop`, by an integrated Kaiser window."""

    start: float
    stop: float

    @classmethod
    def confining(cls, distance: float, start: float) -> Self:
        """The window whose complement leaves a field that reaches no further than `distance`."""
        return cls(start, start + 2 * KAISER_BETA / distance)

    @property
    def width(self) -> float:
        return self.stop - self.start

    def __call__(self, k: Reals) -> Reals:
        weights = (k <= self.start).astype(float)
        falling = (k > self.start) & (k < self.stop)
        t = 2 * (k[falling] - self.start) / self.width - 1
        series = _window_series()
        weights[falling] = chebyshev_polynomials(t, len(series)) @ series
        return weights


class Panels:
    """Piecewise polynomial interpolation, with Gauss nodes between consecutive `edges`."""

    def __init__(self, edges: list[float]) -> None:
        self.edges = np.array(edges)
        self._widths = np.diff(self.edges)
        points, _ = _gauss(_PANEL_ORDER)
        self.nodes = (self.edges[:-1, None] + np.outer(self._widths, points + 1) / 2).ravel()
        self._to_lagrange = np.linalg.inv(chebyshev_polynomials(points, _PANEL_ORDER))

    def _lagrange(self, fraction: Reals) -> Reals:
        return chebyshev_polynomials(2 * fraction - 1, _PANEL_ORDER) @ self._to_lagrange

    def interpolation(self, k: Reals, scale: Reals) -> sparse.csr_array:
        """The matrix that takes values at the nodes to `scale` times the values at k."""
        panel = np.clip(np.searchsorted(self.edges, k) - 1, 0, len(self._widths) - 1)
        weights = self._lagrange((k - self.edges[panel]) / self._widths[panel]) * scale[:, None]
        columns = panel[:, None] * _PANEL_ORDER + np.arange(_PANEL_ORDER)
        rows = np.arange(len(k) + 1) * _PANEL_ORDER
        return sparse.csr_array(
            (weights.ravel(), columns.ravel(), rows), shape=(len(k), len(self.nodes))
        )

    def moments(
        self, integrand: Callable[[Reals], Complexes], extent: float, stop: float
    ) -> Complexes:
        """∫ Lᵢ(k) f(k) dk for the Lagrange polynomial of each node, as [node, column].

        Then ∫ g f dk = Σᵢ g(kᵢ) momentᵢ for any g that the panels resolve, however fast f
        oscillates. `integrand` maps k[...] to f[..., column]; it turns by at most `extent`
        radians per unit of k, and vanishes beyond `stop`.
        """
        spans = np.clip(stop - self.edges[:-1], 0, self._widths)
        counts = np.ceil(spans * extent / _RADIANS_PER_PIECE).astype(int)
        panels = np.repeat(np.arange(len(spans)), counts)
        places = np.arange(len(panels)) - np.repeat(np.cumsum(counts) - counts, counts)
        points, weights = _gauss(_PIECE_ORDER)

        totals: dict[int, Complexes] = {}
        for first in range(0, len(panels), _PIECES_AT_ONCE):
            panel, place = (a[first : first + _PIECES_AT_ONCE, None] for a in (panels, places))
            step = spans[panel] / counts[panel]
            into = step * (place + (points + 1) / 2)
            rule = self._lagrange(into / self._widths[panel]) * (step * weights / 2)[..., None]
            pieces = product(rule.mT, integrand(self.edges[panel] + into))
            for index, piece in zip(panel.ravel().tolist(), pieces, strict=True):
                totals[index] = totals.get(index, 0) + piece
        nothing = np.zeros_like(totals[0])
        return np.concatenate([totals.get(index, nothing) for index in range(len(spans))])
