"""The array factor of elements anywhere in a plane, by non-uniform FFT."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import finufft
import numpy as np

from apab.array.cached import cached
from apab.array.radiation.array_factor import MIN_SAMPLES_TO_HORIZON, OVERSAMPLING, Strip
from apab.array.radiation.field import phase_spread
from apab.array.radiation.phasors import phasors
from apab.numeric import Complexes, Indices, Reals, Samples, blocks

_STRIP_SAMPLES = 1 << 21
_MIN_SAMPLES_TO_HORIZON = 3 * MIN_SAMPLES_TO_HORIZON
# A transform costs about as much as this many phasors, for each element and each direction.
_PHASORS_PER_POINT = 24
_FEW_ELEMENTS = 128
_OPTIONS: dict[str, Any] = {"isign": 1, "eps": 1e-8, "nthreads": 1}


@dataclass(frozen=True, eq=False)
class ScatteredFactor:
    weights: Complexes
    """[layer, element]"""
    positions: Reals
    """[element, 2], in wavelengths about the centre."""

    @cached
    def extent(self) -> Reals:
        return np.asarray(np.ptp(self.positions, axis=0) + 0.5)

    @cached
    def metric(self) -> Reals:
        """No more than the bounding box's, and far less across a slanting line."""
        axes = np.linalg.eigh(self.positions.T @ self.positions)[1]
        lengths = np.ptp(self.positions @ axes, axis=0) + 0.5
        return np.asarray((axes * lengths**2) @ axes.T)

    @cached
    def spread(self) -> Reals:
        return phase_spread(np.pad(self.positions, ((0, 0), (0, 1))), abs(self.weights).sum(axis=0))

    def at(self, u: Reals, v: Reals, trials: Indices | None = None) -> Samples:
        count = len(self.positions)
        grid_cost = 4 * self.extent.prod() + 1000
        if u.size * count <= _PHASORS_PER_POINT * (u.size + count + grid_cost):
            return self._direct(u.ravel(), v.ravel(), self.weights).reshape(
                len(self.weights), *u.shape
            )
        x, y = self._radians
        field = finufft.nufft2d3(x, y, self.weights, u.ravel(), v.ravel(), **_OPTIONS)
        return field.reshape(len(self.weights), *u.shape)

    def on_grid(self, u: Reals, v: Reals) -> Samples:
        if len(self.positions) <= _FEW_ELEMENTS:
            along, across = (
                phasors(np.outer(u, self.positions[:, 0])),
                phasors(np.outer(self.positions[:, 1], v)),
            )
            return np.asarray(along * self.weights[:, None] @ across)
        middle = u[len(u) // 2], v[len(v) // 2]
        shifted = self.weights * phasors(self.positions @ middle)
        x, y = (
            radians * (axis[-1] - axis[0]) / max(len(axis) - 1, 1)
            for radians, axis in zip(self._radians, (u, v), strict=True)
        )
        return np.asarray(finufft.nufft2d1(x, y, shifted, (len(u), len(v)), **_OPTIONS))

    def derivatives(self, u: Reals, v: Reals, trials: Indices) -> Complexes:
        sums = self._direct(u, v, self._moments).reshape(len(self.weights), 3, 3, len(u))
        return np.moveaxis(sums, -1, 1)

    def survey(self, margin: float) -> Iterator[Strip]:
        counts = np.maximum(OVERSAMPLING * (self.extent + margin), _MIN_SAMPLES_TO_HORIZON)
        u, v = (np.arange(-count - 1, count + 2) / count for count in counts.astype(int))
        rows = max(_STRIP_SAMPLES // len(v), 16)
        for start in range(0, len(u) - 2, rows):
            strip = u[start : start + rows + 2]
            yield strip, v, self.on_grid(strip, v).astype(np.complex64)

    def mean_power(self, kernel: Callable[[Reals], Reals | None]) -> None:
        """Every pair has its own separation, so quadrature is quicker."""

    @cached
    def _radians(self) -> Reals:
        return np.ascontiguousarray(2 * np.pi * self.positions.T)

    @cached
    def _moments(self) -> Complexes:
        """w (j2πx)^p (j2πy)^q as [(layer, p, q), element]."""
        x, y = (1j * self._radians[:, None]) ** np.arange(3)[:, None]
        return np.asarray(self.weights[:, None, None] * x[:, None] * y).reshape(-1, x.shape[1])

    def _direct(self, u: Reals, v: Reals, weights: Complexes) -> Complexes:
        points = np.stack((u, v))
        sums = [
            weights @ phasors(self.positions @ points[:, block])
            for block in blocks(len(u), len(self.positions))
        ]
        return np.concatenate(sums, axis=1)
