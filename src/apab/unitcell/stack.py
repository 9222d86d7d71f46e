"""The spectral Green's function of a dielectric stack, as TM and TE transmission lines.

A Floquet mode of transverse wavenumber k sees, in each segment, a line with γ² = k² − εk₀².
Sources reach the lines through *channels*: sheet currents on chosen interfaces, vertical currents
that are piecewise linear in z ("hats"), and the tangential field in an opening of the ground.
"""

from typing import NamedTuple

import numpy as np

from apab.numeric import Complexes, Reals

TRACE_LOSS = 1e-10
"""A loss tangent added to every medium, which keeps poles and branch points off the real axis."""
_AIR = 1 - 1j * TRACE_LOSS


def air_decay(k: Reals, k0: Reals) -> Complexes:
    """γ in free space: positive for a bound wave, and jk_z for one that radiates."""
    return np.sqrt(k**2 - k0**2 * _AIR)


class Sheet(NamedTuple):
    """The two channels of one horizontal plane."""

    te: int
    tm: int


class _Ends(NamedTuple):
    """The symmetric 2×2 matrices [[same, across], [across, same]] of all the segments."""

    same: Complexes
    across: Complexes

    @classmethod
    def of(cls, even: Complexes, odd: Complexes) -> "_Ends":
        return cls((even + odd) / 2, (even - odd) / 2)

    def joined(self, count: int) -> Complexes:
        """The tridiagonal matrix of the lowest `count` segments, joined end to end."""
        matrix = np.zeros((len(self.same), count + 1, count + 1), dtype=complex)
        lower = np.arange(count)
        matrix[:, lower, lower] = self.same[:, :count]
        matrix[:, lower + 1, lower + 1] += self.same[:, :count]
        matrix[:, lower, lower + 1] = matrix[:, lower + 1, lower] = self.across[:, :count]
        return matrix


class Stack:
    """Segments of dielectric, bottom to top. Node n lies under segment n.

    `sheet_nodes` carry horizontal currents, and the lowest `probe_segments` vertical ones.
    """

    def __init__(
        self,
        thickness: Reals,
        permittivity: Complexes,
        *,
        grounded: bool,
        sheet_nodes: set[int],
        probe_segments: int,
    ) -> None:
        self.thickness = thickness
        self._permittivity = permittivity * _AIR
        self._grounded = grounded
        self._probe_segments = probe_segments
        faces = [len(thickness)] if grounded else [len(thickness), 0]
        self._sheet_nodes = sorted({*sheet_nodes, *faces})

        # Channels, in order: TE sheets, TE aperture, TM sheets, TM aperture, hats.
        per_line = len(self._sheet_nodes) + (probe_segments > 0)
        self.sheets = {node: Sheet(i, per_line + i) for i, node in enumerate(self._sheet_nodes)}
        self.aperture = Sheet(per_line - 1, 2 * per_line - 1)
        self.hats = range(2 * per_line, 2 * per_line + probe_segments + (probe_segments > 0))
        self.n_channels = self.hats.stop
        self.te, self.tm = slice(0, per_line), slice(per_line, self.n_channels)
        self.faces = [self.sheets[node] for node in faces]

    def kernel(self, k: Reals, k0: Reals) -> Complexes:
        """The symmetric reaction between unit sources, as [*k.shape, channel, channel].

        Between sheets it is the voltage per unit shunt current. A hat's source is j times its
        current. The row of an aperture is minus the current that it drives up into the stack.
        """
        shape = k.shape
        k0 = np.broadcast_to(k0, shape).reshape(-1, 1)
        k = k.reshape(-1, 1)
        d, kappa2 = self.thickness, k0**2 * self._permittivity
        x = (k**2 - kappa2) * (d / 2) ** 2
        c, p, q = _coth_expansion(x)
        line = _Ends.of(2 / d * x / c, 2 / d * c)  # γ coth γd and −γ csch γd
        air = air_decay(k, k0)[:, 0]
        jk0 = 1j * k0[:, 0]

        kernel = np.zeros((len(k), self.n_channels, self.n_channels), dtype=complex)
        kernel[:, self.te, self.te] = self._te_line(line, air) * jk0[:, None, None]
        if self.hats:
            # The aperture's source is a voltage, so its entries scale the other way.
            kernel[:, self.aperture.te, self.te] /= jk0[:, None]
            kernel[:, self.te, self.aperture.te] /= jk0[:, None]

        # Integrals of a hat: against the line's own solutions, and twice against the Green's
        # function of a segment with open ends. Neither is singular at k = 0 or at γ = 0.
        y = 1j * k0 * self._permittivity
        even, odd = d / 2 / c / y, d / 2 * p / y
        correction = kappa2 * (d / 2) ** 2
        kernel[:, self.tm, self.tm] = self._tm_line(
            _Ends(line.same / y, line.across / y),
            air / jk0,
            emf=_Ends.of(k * even, k * odd),
            local=_Ends.of(even * (1 - correction * p), odd * (1 - correction * q / p)),
        )
        return kernel.reshape(*shape, self.n_channels, self.n_channels)

    def _diagonal(self, line: _Ends, air: Complexes) -> tuple[Complexes, Complexes]:
        """What each node sees above itself, and in all, with the other nodes held at zero."""
        above = np.column_stack([line.same, air])
        below = np.column_stack([air * (not self._grounded), line.same])
        return above, above + below

    def _te_line(self, line: _Ends, air: Complexes) -> Complexes:
        """Nodal analysis in the voltage E_v, with admittances in units of 1/jk₀."""
        _, diagonal = self._diagonal(line, air)
        first = int(self._grounded)
        sources = np.zeros((len(air), diagonal.shape[1] - first, self.te.stop), dtype=complex)
        for column, node in enumerate(self._sheet_nodes):
            sources[:, node - first, column] = 1
        if self.hats:
            sources[:, 0, -1] = line.across[:, 0]
        reaction = _eliminate(diagonal[:, first:], line.across[:, first:], sources)
        if self.hats:
            reaction[:, -1, -1] -= diagonal[:, 0]
        return reaction

    def _tm_line(self, line: _Ends, air: Complexes, emf: _Ends, local: _Ends) -> Complexes:
        """Mesh analysis in the current H_v just under each node; every source becomes an emf."""
        above, diagonal = self._diagonal(line, air)
        n_nodes, size = diagonal.shape[1], self.tm.stop - self.tm.start
        first_hat = self.hats.start - self.tm.start
        sources = np.zeros((len(air), n_nodes, size), dtype=complex)
        direct = np.zeros((len(air), size, size), dtype=complex)
        for column, node in enumerate(self._sheet_nodes):
            sources[:, node, column] = direct[:, column, column] = above[:, node]
            if node + 1 < n_nodes:
                sources[:, node + 1, column] = line.across[:, node]
            if node < self._probe_segments:
                for hat, overlap in enumerate(emf, start=first_hat + node):
                    direct[:, column, hat] = direct[:, hat, column] = overlap[:, node]
        if self.hats:
            sources[:, 0, first_hat - 1] = 1
            sources[:, : len(self.hats), first_hat:] = emf.joined(self._probe_segments)
            direct[:, first_hat:, first_hat:] = local.joined(self._probe_segments)
        return direct - _eliminate(diagonal, line.across, sources)


def _eliminate(diagonal: Complexes, off_diagonal: Complexes, columns: Complexes) -> Complexes:
    """Cᵀ T⁻¹ C for a batch of symmetric tridiagonal T. Overwrites `columns`."""
    pivots = diagonal.copy()
    for node in range(1, pivots.shape[1]):
        factor = off_diagonal[:, node - 1] / pivots[:, node - 1]
        pivots[:, node] -= factor * off_diagonal[:, node - 1]
        columns[:, node] -= factor[:, None] * columns[:, node - 1]
    return np.asarray((columns * (1 / pivots)[..., None]).mT @ columns)


def _coth_expansion(x: Complexes) -> tuple[Complexes, Complexes, Complexes]:
    """c = √x coth √x, with p and q such that c = 1 + xp and p = 1/3 − xq, free of cancellation."""
    r = 1 / (5 + x / (7 + x / (9 + x / (11 + x / 13))))  # Lambert's continued fraction
    p = 1 / (3 + x * r)
    q = r * p / 3
    large = np.abs(x) > 0.1
    far = x[large]
    root = np.sqrt(far)
    p[large] = (root / np.tanh(root) - 1) / far
    q[large] = (1 / 3 - p[large]) / far
    return 1 + x * p, p, q
