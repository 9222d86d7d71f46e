"""Galerkin's equations at a batch of scan points, and the scattering matrix that solves them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from apab.numeric import Complexes, Reals
from apab.unitcell.basis import Basis
from apab.unitcell.lattice import Modes, ScanPoints
from apab.unitcell.patch import PatchSpectrum
from apab.unitcell.probe import ProbeSpectrum
from apab.unitcell.quadrature import Window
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
        matrix = mixing.T @ self.matrix @ mixing
        return System(matrix, mixing.T @ self.drive, self.sense @ mixing, self.bare)


class _Group(NamedTuple):
    """Some unknowns, and their sources [point, mode, channel, unknown] on some channels."""

    unknowns: slice
    channels: list[int] | slice
    sources: Complexes


class Core:
    """The modes inside the window, Z = (1/A) Σ W(k) sources* · kernel · sources, and the ports."""

    def __init__(self, basis: Basis, window: Window) -> None:
        self._basis, self._window = basis, window
        self._spectra: list[PatchSpectrum | ProbeSpectrum] = [
            *(PatchSpectrum(patch, window.stop) for patch in basis.patches),
            *(ProbeSpectrum(probe, window.stop) for probe in basis.probes),
        ]
        self.n_ports = basis.feeds.shape[1] + 2 * len(basis.stack.faces)
        self.n_modes = len(basis.lattice.reciprocal(window.stop)[0])

    def system(self, points: ScanPoints, tail: Complexes, mixing: Reals | None = None) -> System:
        """The whole system, built in place on `tail[point, i, j]`, on any reduced basis."""
        basis, area = self._basis, self._basis.lattice.area
        modes = basis.lattice.modes(points, self._window.stop)
        kernel = basis.stack.kernel(modes.k, points.k0[:, None])
        weighted = kernel * (self._window(modes.k) / area)[..., None, None]
        groups = self._groups(modes, mixing)
        n_points, size = tail.shape[:2]
        for source in groups:
            for test in groups:
                fields = weighted[:, :, test.channels][..., source.channels] @ source.sources
                shape = (n_points, np.prod(fields.shape[1:3]), -1)
                tests = test.sources.reshape(shape).conj().mT
                tail[:, test.unknowns, source.unknowns] += tests @ fields.reshape(shape)

        # A plane wave enters as a Norton source on a face of the stack.
        ports = [channel for face in basis.stack.faces for channel in face]
        te_admittance = air_decay(modes.k[:, 0], points.k0) / (1j * points.k0)
        admittances = np.column_stack([te_admittance, 1 / te_admittance] * len(basis.stack.faces))
        # Past broadside the mode's own axes turn round, and the ports' do not.
        roots = np.sqrt(admittances) * np.where(points.sine < 0, -1, 1)[:, None]
        to_ports = kernel[:, 0, ports] * roots[..., None]

        feeds = basis.feeds if mixing is None else mixing.T @ basis.feeds
        n_feeds, n_ports = feeds.shape[1], self.n_ports
        sense = np.empty((n_points, n_ports, size), dtype=complex)
        drive = np.empty((n_points, size, n_ports), dtype=complex)
        sense[:, :n_feeds], drive[..., :n_feeds] = feeds.T, feeds
        for group in groups:
            coupling, specular = to_ports[..., group.channels] / area**0.5, group.sources[:, 0]
            sense[:, n_feeds:, group.unknowns] = coupling @ specular
            drive[:, group.unknowns, n_feeds:] = (coupling @ specular.conj()).mT
        bare = np.zeros((n_points, n_ports, n_ports), dtype=complex)
        bare[:, :n_feeds, :n_feeds] = np.diag(basis.unloaded_reflection)
        bare[:, n_feeds:, n_feeds:] = 2 * to_ports[..., ports] * roots[:, None] - np.eye(len(ports))
        return System(tail, drive, sense, bare)

    def _groups(self, modes: Modes, mixing: Reals | None) -> list[_Group]:
        parts = list(zip(self._basis.slices, self._spectra, strict=True))
        if mixing is None or not parts:
            return [
                _Group(place, part.channels, part.sources(modes, None)) for place, part in parts
            ]
        shape = (*modes.k.shape, self._basis.stack.n_channels, mixing.shape[1])
        sources = np.zeros(shape, dtype=complex)
        for place, part in parts:
            sources[:, :, part.channels] += part.sources(modes, mixing[place])
        return [_Group(slice(None), slice(None), sources)]
