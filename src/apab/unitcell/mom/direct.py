"""The full equations of one basis."""

import numpy as np

from apab.numeric import Complexes
from apab.unitcell.lattice import ScanPoints
from apab.unitcell.mom.currents.basis import Basis
from apab.unitcell.mom.system import Core, System
from apab.unitcell.mom.tail import Tail
from apab.unitcell.mom.tail.reactions import Block


class DirectModel:
    """The full system, filled and solved one point at a time."""

    def __init__(self, basis: Basis) -> None:
        self.basis = basis
        self.tail = Tail(basis)
        self._core = Core(basis, self.tail.core, self.tail.core.stop)

    def system(self, point: ScanPoints, tail: Block) -> System:
        """The system at one point, given `self.tail` at its frequency."""
        matrix = tail(*self.tail.neighbours.separable_phases(point))
        return self._core.ported(point, self._core.impedances(point, matrix[None]))

    def scattering(self, points: ScanPoints) -> Complexes:
        solved = {}
        for k0 in np.unique(points.k0):
            tail = self.tail.at(k0)
            for index in np.flatnonzero(points.k0 == k0).tolist():
                solved[index], _ = self.system(points[index : index + 1], tail).solve()
        return np.concatenate([solved[index] for index in range(len(points))])
