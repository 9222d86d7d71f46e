"""The slowly converging part of the Floquet sum, as reactions between neighbouring cells.

A smooth window W(k) splits the sum. The *core*, W = 1, holds every pole and branch point and is
summed mode by mode. The field of the *tail*, 1 − W, is short-ranged, so by Poisson's formula

    (1/A) Σ_G f(k_t + G) = Σ_R e^{jk_t·R} T_R,    T_R = (1/4π²) ∫ f(k) e^{−jk·R} d²k,

over a few neighbours R. Each T_R is smooth in frequency and does not depend on the scan.

`neighbours` finds the R, `grid` the wavenumbers, and `moments` and `reactions` integrate over them.
"""

import math
from itertools import combinations_with_replacement

import numpy as np

from apab.numeric import Complexes
from apab.unitcell.mom.currents.basis import Basis
from apab.unitcell.mom.quadrature import Window
from apab.unitcell.mom.tail.grid import TailGrid
from apab.unitcell.mom.tail.neighbours import Neighbours
from apab.unitcell.mom.tail.reactions import Fill, PatchPair, PatchProbe, ProbePair, Weights

_CORE_MARGIN = 1.3
"""The tail starts this far above the slowest surface wave."""
_CORE_BETA = 13.0
"""Every level shares this window, so the estimate of convergence cannot see its error."""
_REACH_IN_CELLS = 1.8


class Tail:
    """The tail of one basis. Everything that does not depend on frequency is integrated here."""

    def __init__(self, basis: Basis) -> None:
        self._basis = basis
        start = _CORE_MARGIN * basis.slowest_wave
        # A longer reach trades modes in the core for neighbours in the tail.
        reach = min(_REACH_IN_CELLS * math.sqrt(basis.lattice.area), 4 * _CORE_BETA / start)
        self.neighbours = Neighbours(basis.lattice, basis.span, reach)
        self.core = Window.confining(min(self.neighbours.reach, 1.5 * reach), start, _CORE_BETA)
        self._grid = grid = TailGrid(basis, self.core, self.neighbours)

        patches = list(zip(basis.patches, basis.slices, strict=False))
        probes = list(zip(basis.probes, basis.slices[len(patches) :], strict=True))
        self._pairs: list[tuple[slice, slice, PatchPair | PatchProbe | ProbePair]] = []
        for (test, rows), (source, columns) in combinations_with_replacement(patches, 2):
            self._pairs.append((rows, columns, PatchPair(grid, test, source)))
        for probe, columns in probes:
            self._pairs += [(rows, columns, PatchProbe(grid, p, probe)) for p, rows in patches]
        for (first, rows), (second, columns) in combinations_with_replacement(probes, 2):
            self._pairs.append((rows, columns, ProbePair(grid, first, second)))

    def at(self, k0: float) -> Fill:
        """Σ_R w(R) T_R at one frequency, as a function of the weights.

        The feeds' terminations and the metal's loss are local too, and count as part of T₀.
        """
        kernel = self._basis.stack.kernel(self._grid.radial.nodes, np.array(k0))
        blocks: list[tuple[slice, slice, Fill]] = [
            (rows, columns, pair.at(kernel)) for rows, columns, pair in self._pairs
        ]
        local = self._basis.local_reactions(k0)

        def weighted_sum(wx: Weights, wy: Weights, matrix: Complexes) -> None:
            for rows, columns, fill in blocks:
                fill(wx, wy, matrix[rows, columns])
                if rows != columns:  # reciprocity: T₋R is the transpose of T_R
                    fill(wx[:, ::-1], wy[:, ::-1], matrix[columns, rows].T)
            if own := wx[:, wx.shape[1] // 2] @ wy[:, wy.shape[1] // 2]:
                for place, block in local:
                    matrix[place, place] += own * block

        return weighted_sum
