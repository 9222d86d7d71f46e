"""Galerkin's equations at a batch of scan points, and the scattering matrix that solves them."""

from dataclasses import dataclass

import numpy as np

from apab.numeric import Complexes, Reals
from apab.unitcell.basis import Basis, consecutive
from apab.unitcell.lattice import ScanPoints
from apab.unitcell.patch import PatchSpectrum
from apab.unitcell.probe import ProbeSpectrum
from apab.unitcell.quadrature import Window, product
from apab.unitcell.stack import air_decay


@dataclass(frozen=True)
class System:
    """S = bare − 2 · sense · matrix⁻¹ · drive, with points on the first axis of each.

    The ports are the feeds, then TE and TM above the stack, then TE and TM below it.
    """

    matrix: Complexes
    drive: Complexes
    sense: Complexes
    bare: Complexes

    def solve(self) -> tuple[Complexes, Complexes]:
        """S[point, i, j], and the unknowns [point, unknown, port]."""
        unknowns = np.asarray(np.linalg.solve(self.matrix, self.drive), dtype=complex)
        return self.bare - 2 * self.sense @ unknowns, unknowns

    def projected(self, mixing: Reals) -> "System":
        """The same equations among the combinations `mixing[unknown, column]` alone."""
        matrix = congruent(self.matrix, mixing)
        return System(matrix, mixing.T @ self.drive, self.sense @ mixing, self.bare)


class Core:
    """The modes inside the window, Z = (1/A) Σ W(k) sources* · kernel · sources, and the ports.

    Given `mixings`, one [unknown, column] for each patch and probe, the unknowns are its columns.
    """

    def __init__(self, basis: Basis, window: Window, mixings: list[Reals] | None = None) -> None:
        self._basis, self._window = basis, window
        each = iter(mixings or ())
        self._parts: list[PatchSpectrum | ProbeSpectrum] = [
            *(PatchSpectrum(patch, window.stop, next(each, None)) for patch in basis.patches),
            *(ProbeSpectrum(probe, window.stop, next(each, None)) for probe in basis.probes),
        ]
        self._places = consecutive(part.size for part in self._parts)
        self._feeds = basis.feeds if mixings is None else block_diagonal(mixings).T @ basis.feeds
        self.n_ports = basis.feeds.shape[1] + 2 * len(basis.stack.faces)
        self.n_modes = len(basis.lattice.reciprocal(window.stop)[0])

    def system(self, points: ScanPoints, tail: Complexes) -> System:
        """The whole system, built in place on `tail[point, i, j]`."""
        basis, area = self._basis, self._basis.lattice.area
        modes = basis.lattice.modes(points, self._window.stop)
        kernel = basis.stack.kernel(modes.k, points.k0[:, None])

        # A plane wave enters as a Norton source on a face of the stack.
        ports = [channel for face in basis.stack.faces for channel in face]
        te_admittance = air_decay(modes.k[:, 0], points.k0) / (1j * points.k0)
        admittances = np.column_stack([te_admittance, 1 / te_admittance] * len(basis.stack.faces))
        # Past broadside the mode's own axes turn round, and the ports' do not.
        roots = np.sqrt(admittances) * np.where(points.sine < 0, -1, 1)[:, None]
        to_ports = kernel[:, 0, ports] * roots[..., None]

        n_points, (size, n_feeds), n_ports = len(points), self._feeds.shape, self.n_ports
        bare = np.zeros((n_points, n_ports, n_ports), dtype=complex)
        bare[:, :n_feeds, :n_feeds] = np.diag(basis.unloaded_reflection)
        bare[:, n_feeds:, n_feeds:] = 2 * to_ports[..., ports] * roots[:, None] - np.eye(len(ports))
        sense = np.empty((n_points, n_ports, size), dtype=complex)
        drive = np.empty((n_points, size, n_ports), dtype=complex)
        sense[:, :n_feeds], drive[..., :n_feeds] = self._feeds.T, self._feeds

        kernel *= (self._window(modes.k) / area)[..., None, None]
        sources = [part.sources(modes) for part in self._parts]
        tests = [source.conj().reshape(n_points, -1, source.shape[-1]).mT for source in sources]
        for part, columns, source in zip(self._parts, self._places, sources, strict=True):
            for other, rows, test in zip(self._parts, self._places, tests, strict=True):
                fields = np.ascontiguousarray(kernel[..., other.channels, part.channels]) @ source
                tail[:, rows, columns] += test @ fields.reshape(n_points, -1, part.size)
            coupling, specular = to_ports[..., part.channels] / area**0.5, source[:, 0]
            sense[:, n_feeds:, columns] = coupling @ specular
            drive[:, columns, n_feeds:] = (coupling @ specular.conj()).mT
        return System(tail, drive, sense, bare)


def congruent(matrix: Complexes, mixing: Reals) -> Complexes:
    """mixingᵀ · matrix · mixing, with the larger product in real arithmetic."""
    return product(mixing.T, matrix) @ mixing


def block_diagonal(blocks: list[Reals]) -> Reals:
    rows, columns = (consecutive(block.shape[axis] for block in blocks) for axis in (0, 1))
    matrix = np.zeros((rows[-1].stop, columns[-1].stop) if blocks else (0, 0))
    for block, *place in zip(blocks, rows, columns, strict=True):
        matrix[tuple(place)] = block
    return matrix
