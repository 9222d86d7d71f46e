"""Two ways to solve one basis: directly at each point, or on a reduced basis over a band."""

import math
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import cycle, islice
from typing import NamedTuple

import numpy as np

from apab.numeric import Complexes, Reals
from apab.unitcell.basis import Basis
from apab.unitcell.lattice import ScanPoints
from apab.unitcell.quadrature import ChebyshevGrid
from apab.unitcell.reactions import Block
from apab.unitcell.system import Core, System, block_diagonal, congruent
from apab.unitcell.tail import Tail

_PROJECTION_TOLERANCE = 2e-4
_INTERPOLATION_TOLERANCE = 1e-5
_SNAPSHOTS_PER_ROUND = 6
_THRESHOLDS = 1e-3 / 1.4 ** np.arange(10)
"""The weakest current that is kept, in each round of snapshots."""
_MINOR_CURRENT = 0.05
"""Weaker currents can resonate on their own in the projection, with little effect on S."""
_BATCH_ELEMENTS = 800_000
_PLASTIC_RATIO = 1.324717957
"""The golden ratio's counterpart for spreading points over a square."""
_WORKERS = min(os.cpu_count() or 1, 4)


class DirectModel:
    """The full system, filled and solved one point at a time."""

    def __init__(self, basis: Basis) -> None:
        self.basis = basis
        self.tail = Tail(basis)
        self.core = Core(basis, self.tail.core)

    def system(self, point: ScanPoints, tail: Block) -> System:
        """The system at one point, given `self.tail` at its frequency."""
        matrices = [tail(*weights) for weights in self.tail.neighbours.separable_phases(point)]
        return self.core.system(point, sum(matrices[1:], matrices[0])[None])

    def scattering(self, points: ScanPoints) -> Complexes:
        """S[point, i, j], with the ports of `System`."""
        solved = {}
        for k0 in np.unique(points.k0):
            tail = self.tail.at(k0)
            for index in np.flatnonzero(points.k0 == k0).tolist():
                solved[index], _ = self.system(points[index : index + 1], tail).solve()
        return np.concatenate([solved[index] for index in range(len(points))])


@dataclass(frozen=True)
class Region:
    """The operating points that a reduced model must serve: ranges of k₀ and sin θ, at some φ."""

    k0: tuple[float, float]
    sine: tuple[float, float]
    phi: Reals

    @classmethod
    def around(cls, points: ScanPoints) -> "Region":
        k0, sine = ((float(a.min()), float(a.max())) for a in (points.k0, points.sine))
        return cls(k0, sine, np.unique(points.phi))

    def sample(self, index: int, k0: float) -> ScanPoints:
        """One direction of a low-discrepancy sequence that favours the ends of the range."""
        along, around = (0.05 + index / _PLASTIC_RATIO ** np.array([1, 2])) % 1
        low, high = self.sine
        sine = low + (high - low) * math.cos(math.pi * along / 2) ** 2
        return ScanPoints.of(k0, sine, self.phi[int(around * len(self.phi))])


class _Subspace(NamedTuple):
    """The leading currents of one patch or probe."""

    mixing: Reals
    """[unknown, column]"""
    strengths: Reals
    """How much of the snapshots lay along each column."""


class ReducedModel:
    """The system projected on the currents that flow in a region, with its tail interpolated.

    The currents come from direct solutions, which are added until further ones are predicted.
    The combinations are real, so the projected system is still reciprocal and conserves power.
    """

    def __init__(self, direct: DirectModel, region: Region, tick: Callable[[], None]) -> None:
        basis, self._neighbours = direct.basis, direct.tail.neighbours
        self._band = _frequency_grid(direct, *region.k0)
        tails = {k0: direct.tail.at(k0) for k0 in self._band.nodes.tolist()}
        subspaces = _dominant_currents(direct, region, tails, tick) if basis.size else []
        mixings = [subspace.mixing for subspace in subspaces]
        self._strengths = np.concatenate([[], *(subspace.strengths for subspace in subspaces)])
        self._core = Core(basis, direct.tail.core, mixings)
        self.size = len(self._strengths)

        # k₀Z has no pole at zero frequency, so it is nearly a polynomial.
        mixing = block_diagonal(mixings)
        samples = [k0 * self._project(tail, mixing) for k0, tail in tails.items()]
        series = self._band.coefficients(np.array(samples))
        self._tail = series.reshape(series.shape[0] * series.shape[1], self.size**2)

        channels = basis.stack.n_channels + len(basis.stack.thickness)
        per_mode = channels * (channels + self.size) + basis.size
        self._batch = max(_BATCH_ELEMENTS // (self._core.n_modes * per_mode + self.size**2), 1)

    def scattering(self, points: ScanPoints) -> Complexes:
        """S[point, i, j], with the ports of `System`."""
        return self.solve(points, lambda _: None)[0]

    def solve(self, points: ScanPoints, tick: Callable[[int], None]) -> tuple[Complexes, Reals]:
        """S[point, i, j], and signs of a large error, [point, sign]. `tick` counts the points.

        Since δS = 2xᵀ δZ x, the signs are the energy that each port stores in the major currents
        x; and last, how unlike the snapshots the currents are.
        """
        n_ports = self._core.n_ports
        scattering = np.empty((len(points), n_ports, n_ports), dtype=complex)
        signs = np.empty((len(points), n_ports + 1))

        def solve_batch(first: int) -> int:
            place = slice(first, first + self._batch)
            scattering[place], unknowns = self._system(points[place]).solve()
            energy = np.abs(unknowns) ** 2
            signs[place, :-1] = np.minimum(self._strengths / _MINOR_CURRENT, 1) ** 2 @ energy
            signs[place, -1] = energy.sum(axis=2) @ self._strengths**-2
            return first + len(unknowns)

        firsts = range(0, len(points), self._batch)
        pool = ThreadPoolExecutor(_WORKERS)  # NumPy lets go of the interpreter while it works
        try:
            for done in (pool.map if len(firsts) > 1 else map)(solve_batch, firsts):
                tick(done)
        finally:
            pool.shutdown(cancel_futures=True)
        return scattering, signs

    def _system(self, points: ScanPoints) -> System:
        in_frequency = self._band.polynomials(points.k0) / points.k0[:, None]
        weights = in_frequency[:, :, None] * self._neighbours.phases(points)[:, None]
        tail = weights.reshape(len(points), -1) @ self._tail
        return self._core.system(points, tail.reshape(len(points), self.size, self.size))

    def _project(self, tail: Block, mixing: Reals) -> Complexes:
        """T_R on the reduced basis, as [neighbour, i, j]. T₋R is the transpose of T_R."""
        occupied = self._neighbours.occupied
        columns, rows = np.eye(len(self._neighbours.x)), np.eye(len(self._neighbours.y))
        half = [
            congruent(tail(columns[i], rows[j]), mixing)
            for i, j in occupied[: len(occupied) // 2 + 1]
        ]
        return np.array(half + [matrix.T for matrix in half[-2::-1]])


def _dominant_currents(
    direct: DirectModel, region: Region, tails: dict[float, Block], tick: Callable[[], None]
) -> list[_Subspace]:
    """The proper orthogonal decomposition of direct solutions, for each patch and probe."""
    snapshots: list[Complexes] = []
    systems = (
        direct.system(region.sample(index, k0), tails[k0])
        for index, k0 in enumerate(cycle(reversed(tails)))
    )
    scale = np.zeros(direct.basis.size)
    for system in islice(systems, 2 * _SNAPSHOTS_PER_ROUND):
        snapshots.append(system.solve()[1][0])
        # This puts volts and amperes on one scale, that of energy.
        scale = np.maximum(scale, np.abs(system.matrix[0].diagonal()) ** 0.5)
        tick()

    def decompose(threshold: float) -> list[_Subspace]:
        currents = np.hstack(snapshots) * scale[:, None]
        currents /= np.linalg.norm(currents, axis=0)
        subspaces = []
        for place in direct.basis.slices:
            parts = np.hstack([currents[place].real, currents[place].imag])
            shapes, strengths, _ = np.linalg.svd(parts, full_matrices=False)
            kept = slice(max(np.count_nonzero(strengths > threshold), 1))
            mixing = shapes[:, kept] / scale[place, None]
            subspaces.append(_Subspace(mixing, np.maximum(strengths[kept], threshold)))
        return subspaces

    for threshold in _THRESHOLDS:
        mixing = block_diagonal([subspace.mixing for subspace in decompose(threshold)])
        error = 0.0
        for system in islice(systems, _SNAPSHOTS_PER_ROUND):
            scattering, unknowns = system.solve()
            snapshots.append(unknowns[0])
            error = max(error, np.abs(system.projected(mixing).solve()[0] - scattering).max())
            tick()
        if error < _PROJECTION_TOLERANCE:
            break
    return decompose(threshold)


def _frequency_grid(direct: DirectModel, low: float, high: float) -> ChebyshevGrid:
    """Enough nodes to interpolate the tail, given how far away its first singularity is."""
    if low == high:
        return ChebyshevGrid(low, high, count=1)
    # A surface-wave pole would reach the window, or a mode of the coax would propagate.
    core = direct.tail.core
    singular = high * (core.start + core.width / 3) / direct.basis.kappa_max
    cutoffs = [m.cutoff for probe in direct.basis.probes for m in probe.coax_modes.values()]
    distance = (2 * min([singular, 2 * high, *cutoffs]) - low - high) / (high - low)
    nodes = math.ceil(-math.log(_INTERPOLATION_TOLERANCE) / math.acosh(distance))
    return ChebyshevGrid(low, high, nodes)
