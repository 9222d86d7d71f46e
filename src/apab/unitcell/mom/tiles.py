"""One frequency's whole sky as small tiles of k_t, on each of which the solution is a polynomial.

As in `table`, a resistor stands for the air on the faces of any mode with a pole or a branch point
nearby, and each point puts the air back. A tile has few such modes, so all that is left to solve
is a network of a few ports. Networks are [port, port, point]: the feeds, then for each mode and
each face a pair of polarisations.
"""

from typing import NamedTuple

import numpy as np

from apab.numeric import Complexes, Indices, Reals, blocks
from apab.unitcell.lattice import Modes, ScanPoints
from apab.unitcell.mom.dense import product
from apab.unitcell.mom.quadrature import ChebyshevGrid
from apab.unitcell.mom.reduced import ReducedModel
from apab.unitcell.mom.system import Impedances, port_roots
from apab.unitcell.mom.table import excess_of_air, opened_modes

_ACROSS = 6
"""Tiles along each axis. One that a polynomial does not fit is quartered."""
_MOST_ACROSS = 24
_NODES = 10
_TOLERANCE = 1e-5
"""Of the last coefficients along each axis."""
_BATCH = 2048


class _Tile(NamedTuple):
    grids: tuple[ChebyshevGrid, ChebyshevGrid]
    opened: Reals
    series: Complexes
    """[term, port, port], with the polarisations along y and x."""


class TiledModel:
    """Answers for `model`, whose region must be all round broadside at one frequency.

    Tiles are made when they are first needed, and meet with seams of about the tolerance.
    """

    def __init__(self, model: ReducedModel) -> None:
        self._model, self._basis = model, model.basis
        self._n_feeds = len(self._basis.unloaded_reflection)
        self._tiles: dict[tuple[int, int, int], _Tile | None] = {}

    def scattering(self, points: ScanPoints) -> Complexes:
        n_ports = self._model.core.n_ports
        scattering = np.empty((len(points), n_ports, n_ports), dtype=complex)
        box = self._model.box[1:]
        shares = (np.array([points.kx, points.ky]) - box[:, :1]) / np.diff(box)

        def solve(among: Indices, across: int) -> None:
            column, row = np.clip((shares[:, among] * across).astype(int), 0, across - 1)
            places = column * across + row
            for place in np.flatnonzero(np.bincount(places)).tolist():
                inside = among[places == place]
                if (key := (across, *divmod(place, across))) not in self._tiles:
                    self._tiles[key] = self._fit(*key)
                if tile := self._tiles[key]:
                    for batch in blocks(len(inside), 1, _BATCH):
                        scattering[inside[batch]] = self._solve(tile, points[inside[batch]])
                elif across < _MOST_ACROSS:
                    solve(inside, 2 * across)
                else:
                    scattering[inside] = self._model.scattering(points[inside])

        solve(np.arange(len(points)), _ACROSS)
        return scattering

    def _fit(self, across: int, column: int, row: int) -> _Tile | None:
        box = self._model.box.copy()
        box[1:] = box[1:, :1] + np.diff(box[1:]) * np.add.outer([column, row], [0, 1]) / across
        x, y = (ChebyshevGrid(low, high, _NODES) for low, high in box[1:].tolist())
        nodes = ScanPoints.phased(box[0, 0], x.nodes[:, None], y.nodes)
        opened = opened_modes(self._basis, box)
        modes = Modes.of(nodes, *opened)
        network = _network(self._model.impedances(nodes, opened), self._model.core.feeds)
        network = self._shunted(network, -excess_of_air(modes, nodes), keep=len(network))
        self._turn(network, -modes.alpha)
        samples = network.reshape(*network.shape[:2], _NODES, _NODES).transpose(3, 2, 0, 1)
        series = x.coefficients(y.coefficients(samples).swapaxes(0, 1))
        if max(np.abs(series[-1]).max(), np.abs(series[:, -1]).max()) > _TOLERANCE:
            return None
        return _Tile((x, y), opened, series.reshape(_NODES**2, *series.shape[2:]))

    def _solve(self, tile: _Tile, points: ScanPoints) -> Complexes:
        modes, n_ports = Modes.of(points, *tile.opened), self._model.core.n_ports
        x, y = tile.grids[0].polynomials(points.kx).T, tile.grids[1].polynomials(points.ky).T
        terms = (x[:, None] * y).reshape(_NODES**2, -1)
        network = product(terms.T, tile.series.reshape(len(terms), -1)).T.copy()
        network = network.reshape(*tile.series.shape[1:], -1)
        self._turn(network, modes.alpha)
        network = self._shunted(network, excess_of_air(modes, points), keep=n_ports)

        roots, bare = np.ones((n_ports, len(points)), dtype=complex), -np.ones(n_ports)
        roots[self._n_feeds :] = np.tile(port_roots(points), len(self._basis.stack.faces)).T
        bare[: self._n_feeds] = self._basis.unloaded_reflection
        network *= roots * (2 * roots[:, None])
        return np.asarray(np.moveaxis(network, -1, 0) + np.diag(bare))

    def _turn(self, network: Complexes, angle: Reals) -> None:
        """From the polarisations (y, x) to (TE, TM) at `angle[point, mode]`, in place."""
        angle = angle.T.repeat(len(self._basis.stack.faces), axis=0)[:, None]
        cos, sin = np.cos(angle), np.sin(angle)
        for side in (network, network.swapaxes(0, 1)):
            y, x = side[self._n_feeds :: 2], side[self._n_feeds + 1 :: 2]
            y[:], x[:] = cos * y - sin * x, sin * y + cos * x

    def _shunted(self, network: Complexes, admittance: Complexes, keep: int) -> Complexes:
        """The first `keep` ports, with `admittance[point, mode, pol]` across each face."""
        on_ports = np.tile(admittance, len(self._basis.stack.faces)).reshape(len(admittance), -1).T
        for port, added in reversed(list(enumerate(on_ports, self._n_feeds))):
            rest = slice(max(port, keep))
            current = network[port, rest] * (added / (1 + added * network[port, port]))
            network[rest, rest] -= network[rest, port, None] * current
        return network[:keep, :keep]


def _network(impedances: Impedances, feeds: Complexes) -> Complexes:
    """The voltage on each port for a unit source on each, with the currents solved for."""
    n_points, n_feeds = len(impedances.matrix), feeds.shape[1]
    of_feeds = np.broadcast_to(feeds.T, (n_points, *feeds.T.shape))
    drive, sense = (
        np.hstack([of_feeds, part.swapaxes(2, 3).reshape(n_points, -1, len(feeds))])
        for part in (impedances.drive, impedances.sense)
    )
    network = -sense @ np.linalg.solve(impedances.matrix, drive.mT)
    n_modes, _, n_faces, _ = impedances.faces.shape[1:]
    ports = n_feeds + np.arange(n_modes * n_faces * 2).reshape(n_modes, n_faces, 2).mT
    network[:, ports[..., None], ports[..., None, :]] += impedances.faces
    return np.asarray(np.moveaxis(network, 0, -1))
