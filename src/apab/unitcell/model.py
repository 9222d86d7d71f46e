"""Two ways to solve one basis: directly at each point, or on a reduced basis over a band."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import count

import numpy as np

from apab.numeric import Complexes, Reals
from apab.unitcell.basis import Basis
from apab.unitcell.lattice import ScanPoints
from apab.unitcell.quadrature import ChebyshevGrid
from apab.unitcell.reactions import Block
from apab.unitcell.system import Core, System
from apab.unitcell.tail import Tail

_PROJECTION_TOLERANCE = 2e-4
_INTERPOLATION_TOLERANCE = 1e-6
_SNAPSHOTS_PER_ROUND = 6
_MAX_ROUNDS = 12
_BATCH_ELEMENTS = 400_000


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
    """The operating points that a reduced model must serve: ranges of k₀ and sin θ, at any φ."""

    k0: tuple[float, float]
    sine: tuple[float, float]
    phi: Reals

    @classmethod
    def around(cls, points: ScanPoints) -> "Region":
        k0, sine = ((float(a.min()), float(a.max())) for a in (points.k0, points.sine))
        return cls(k0, sine, np.unique(points.phi))

    def sample(self, index: int, k0: float) -> ScanPoints:
        """The directions of a low-discrepancy sequence, which favours the widest angles."""
        along, around = (0.05 + index * np.array([0.7548776662, 0.5698402910])) % 1
        low, high = self.sine
        sine = low + (high - low) * math.cos(math.pi * along / 2) ** 2
        return ScanPoints.of(k0, sine, self.phi[int(around * len(self.phi))])


class ReducedModel:
    """The system projected on the currents that flow in a region, with its tail interpolated.

    The currents come from direct solutions, which are added until further ones are predicted.
    The combinations are real, so the projected system is still reciprocal and conserves power.
    """

    def __init__(self, direct: DirectModel, region: Region, tick: Callable[[], None]) -> None:
        self._direct = direct
        self._band = _frequency_grid(direct, *region.k0)
        tails = [direct.tail.at(k0) for k0 in self._band.nodes]
        self._mixing = self._dominant_currents(region, tails, tick)
        # k₀Z has no pole at zero frequency, so it is nearly a polynomial.
        samples = [k0 * self._project(t) for k0, t in zip(self._band.nodes, tails, strict=True)]
        series = self._band.coefficients(np.array(samples))
        self._tail = series.reshape(series.shape[0] * series.shape[1], self.size**2)
        channels = direct.basis.stack.n_channels + len(direct.basis.stack.thickness)
        per_mode = channels * (channels + self.size) + direct.basis.size
        self._batch = max(_BATCH_ELEMENTS // (direct.core.n_modes * per_mode + self.size**2), 1)

    @property
    def size(self) -> int:
        return int(self._mixing.shape[1])

    def scattering(self, points: ScanPoints) -> Complexes:
        """S[point, i, j], with the ports of `System`."""
        return self.solve(points, lambda _: None)[0]

    def solve(self, points: ScanPoints, tick: Callable[[int], None]) -> tuple[Complexes, Reals]:
        """S[point, i, j], and a measure of the energy stored, [point, j]. `tick` counts points."""
        n_ports = self._direct.core.n_ports
        scattering = np.empty((len(points), n_ports, n_ports), dtype=complex)
        energy = np.empty((len(points), n_ports))
        for first in range(0, len(points), self._batch):
            place = slice(first, first + self._batch)
            batch = points[place]
            in_frequency = self._band.polynomials(batch.k0) / batch.k0[:, None]
            weights = in_frequency[:, :, None] * self._direct.tail.neighbours.phases(batch)[:, None]
            tail = weights.reshape(len(batch), -1) @ self._tail
            tail = tail.reshape(len(batch), self.size, self.size)
            scattering[place], unknowns = self._direct.core.system(
                batch, tail, self._mixing
            ).solve()
            energy[place] = (np.abs(unknowns) ** 2).sum(axis=1)
            tick(first + len(batch))
        return scattering, energy

    def _dominant_currents(
        self, region: Region, tails: list[Block], tick: Callable[[], None]
    ) -> Reals:
        """The proper orthogonal decomposition of direct solutions, as [unknown, column]."""
        size = self._direct.basis.size
        mixing, scale = np.zeros((size, 0)), np.zeros(size)
        snapshots, indices = [], count()
        for attempt in range(_MAX_ROUNDS if size else 0):
            error = 0.0
            for _, index in zip(range(_SNAPSHOTS_PER_ROUND), indices, strict=False):
                node = index % len(tails)
                point = region.sample(index, self._band.nodes[node])
                system = self._direct.system(point, tails[node])
                s, unknowns = system.solve()
                error = max(error, np.abs(system.projected(mixing).solve()[0] - s).max())
                snapshots.append(unknowns[0])
                if attempt == 0:  # puts volts and amperes on one scale, that of energy
                    scale = np.maximum(scale, np.abs(system.matrix[0].diagonal()) ** 0.5)
                tick()
            currents = np.hstack(snapshots) * scale[:, None]
            currents /= np.linalg.norm(currents, axis=0)
            shapes, strengths, _ = np.linalg.svd(
                np.hstack([currents.real, currents.imag]), full_matrices=False
            )
            mixing = shapes[:, strengths > 2e-3 / 1.5**attempt] / scale[:, None]
            if attempt and error < _PROJECTION_TOLERANCE:
                break
        return mixing

    def _project(self, tail: Block) -> Complexes:
        """T_R on the reduced basis, as [neighbour, i, j]."""
        neighbours = self._direct.tail.neighbours
        columns, rows = np.eye(len(neighbours.x)), np.eye(len(neighbours.y))
        half = [
            self._mixing.T @ tail(columns[i], rows[j]) @ self._mixing
            for i, j in neighbours.occupied[: len(neighbours.occupied) // 2 + 1]
        ]
        return np.array(half + [matrix.T for matrix in half[-2::-1]])


def _frequency_grid(direct: DirectModel, low: float, high: float) -> ChebyshevGrid:
    """Enough nodes to interpolate the tail, given how far away its first singularity is."""
    if low == high:
        return ChebyshevGrid(low, high, 1)
    # A surface-wave pole would reach the window, or a mode of the coax would propagate.
    core = direct.tail.core
    singular = high * (core.start + core.width / 3) / direct.basis.kappa_max
    cutoffs = [m.cutoff for probe in direct.basis.probes for m in probe.coax_modes.values()]
    distance = (2 * min([singular, 2 * high, *cutoffs]) - low - high) / (high - low)
    nodes = math.ceil(-math.log(_INTERPOLATION_TOLERANCE) / math.acosh(distance))
    return ChebyshevGrid(low, high, max(nodes, 2))
