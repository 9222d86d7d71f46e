"""The full equations of one basis."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

import numpy as np

from apab.numeric import Complexes, blocks
from apab.unitcell.lattice import ScanPoints
from apab.unitcell.mom.currents.basis import Basis
from apab.unitcell.mom.system import Core, System
from apab.unitcell.mom.tail import Tail
from apab.unitcell.mom.tail.reactions import Fill
from apab.unitcell.mom.threads import side_by_side

_BATCH_ELEMENTS = 250_000
_WORTH_A_THREAD = 350
"""Unknowns."""

_Job = TypeVar("_Job")
_Answer = TypeVar("_Answer")


class DirectModel:
    """The full system, filled and solved at each point."""

    def __init__(self, basis: Basis) -> None:
        self.basis = basis
        self.tail = Tail(basis)
        self._core = Core(basis, self.tail.core, self.tail.core.stop)

    def system(self, points: ScanPoints, tail: Fill) -> System:
        """The system at points of one frequency, given `self.tail` there."""
        matrices = np.empty((len(points), self.basis.size, self.basis.size), dtype=complex)
        along_x, along_y = self.tail.neighbours.separable_phases(points)
        for wx, wy, matrix in zip(along_x, along_y, matrices, strict=True):
            tail(wx, wy, matrix)
        return self._core.ported(points, self._core.impedances(points, matrices))

    def scattering(self, points: ScanPoints) -> Complexes:
        scattering = np.empty((len(points), self._core.n_ports, self._core.n_ports), dtype=complex)

        def solve_at(k0: float) -> None:
            tail, indices = self.tail.at(k0), np.flatnonzero(points.k0 == k0)
            for batch in blocks(len(indices), self.basis.size**2, _BATCH_ELEMENTS):
                scattering[indices[batch]], _ = self.system(points[indices[batch]], tail).solve()

        list(self.each(solve_at, np.unique(points.k0).tolist()))
        return scattering

    def each(self, function: Callable[[_Job], _Answer], jobs: Sequence[_Job]) -> Iterator[_Answer]:
        """For jobs that each fill or solve the full system."""
        return side_by_side(function, jobs, large=self.basis.size >= _WORTH_A_THREAD)
