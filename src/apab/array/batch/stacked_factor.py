"""The array factors of many grids, each with its own weights and pitch, as trials of one."""

from collections.abc import Sequence

import numpy as np

from apab.array.radiation.array_factor import GridFactor
from apab.array.radiation.phasors import phasors
from apab.numeric import Complexes, Indices, Reals, Samples, blocks

_TERMS_AT_ONCE = 1 << 18


class StackedFactor:
    """See `ArrayFactor`. There is one layer, and lobes are measured by the largest grid's."""

    def __init__(self, factors: Sequence[GridFactor]) -> None:
        shapes = np.array([factor.weights.shape[1:] for factor in factors])
        self.weights = np.zeros((len(factors), *shapes.max(axis=0)), dtype=complex)
        """[trial, ix, iy], padded with undriven elements."""
        for padded, factor, (nx, ny) in zip(self.weights, factors, shapes, strict=True):
            padded[:nx, :ny] = factor.weights[0]
        self.pitch: Reals = np.array([factor.pitch for factor in factors])
        """[trial, 2], in wavelengths."""
        self.extent: Reals = (shapes * self.pitch).max(axis=0)
        self.metric: Reals = np.diag(self.extent**2)
        self.spread: Reals = max(factors, key=lambda factor: factor.weights.size).spread
        self._places = [
            self.pitch[:, axis, None] * (np.arange(count) - (shapes[:, axis, None] - 1) / 2)
            for axis, count in enumerate(self.weights.shape[1:])
        ]

    def at(self, u: Reals, v: Reals, trials: Indices | None = None) -> Complexes:
        """[1, point, ...]. One row of directions may stand for all the points'."""
        trials = np.arange(len(self.weights)) if trials is None else trials
        shape = (len(trials), *u.shape[1:])
        u, v = (np.broadcast_to(cosine, shape).reshape(len(trials), -1) for cosine in (u, v))
        field = np.empty(u.shape, dtype=complex)
        for block in blocks(len(u), u.shape[1] * sum(self.weights.shape[1:]), _TERMS_AT_ONCE):
            own = trials[block]
            rows = self._phasors(0, u[block], own) @ self.weights[own]
            field[block] = np.einsum("tky,tky->tk", rows, self._phasors(1, v[block], own))
        return field.reshape(1, *shape)

    def on_grid(self, u: Reals, v: Reals, trials: slice) -> Samples:
        """[trial, u, v] in single precision, from `u` and `v` as [trial or 1, sample]."""
        along_x, along_y = (
            phasors(
                np.einsum("tk,tn->tkn", cosines, places[trials], dtype="f", casting="same_kind"),
                single=True,
            )
            for cosines, places in zip((u, v), self._places, strict=True)
        )
        rows = along_x @ self.weights[trials].astype(np.complex64)
        return np.asarray(rows @ along_y.swapaxes(1, 2))

    def derivatives(self, u: Reals, v: Reals, trials: Indices) -> Complexes:
        found = np.empty((1, len(trials), 3, 3), dtype=complex)
        for block in blocks(len(trials), self.weights[0].size, _TERMS_AT_ONCE):
            own = trials[block]
            along_x, along_y = (
                self._slopes(axis, cosines[block], own) for axis, cosines in enumerate((u, v))
            )
            found[0, block] = along_x @ self.weights[own] @ along_y.swapaxes(1, 2)
        return found

    def _slopes(self, axis: int, cosines: Reals, trials: Indices) -> Complexes:
        """[point, 3, element]: the phasors along one axis, and their first two derivatives."""
        value = self._phasors(axis, cosines[:, None], trials)
        rate = 2j * np.pi * self._places[axis][trials, None]
        return np.concatenate((value, value * rate, value * rate**2), axis=1)

    def _phasors(self, axis: int, cosines: Reals, trials: Indices) -> Complexes:
        """[point, direction, element] along one axis, as powers of the step between neighbours."""
        step = np.exp(2j * np.pi * self.pitch[trials, axis, None] * cosines)
        powers = np.vander(step.ravel(), self.weights.shape[1 + axis], increasing=True)
        return powers.reshape(*cosines.shape, -1)
