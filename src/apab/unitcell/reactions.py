"""The tail's reactions T_R between patches and probes, by product integration.

The stack's kernel is smooth in k, so it is interpolated on panels; the basis functions oscillate,
so they are integrated against those panels once, whatever the frequency. On rectangles the
integral separates into x and y. Between probes it is a Hankel transform.
"""

import math
from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from apab.numeric import Complexes, Reals
from apab.unitcell.patch import AxisBasis, PatchBasis
from apab.unitcell.probe import ProbeBasis
from apab.unitcell.quadrature import Panels, Window, product
from apab.unitcell.tail_grid import TailGrid
from apab.unitcell.transforms import chebyshev_spectra

Block: TypeAlias = Callable[[Complexes | Reals, Complexes | Reals], Complexes]
"""Σ_R w_x(R_x) w_y(R_y) T_R as [test, source], given the weights of the neighbours' offsets."""


def _axis_moments(
    grid: TailGrid,
    panels: Panels,
    offsets: Reals,
    test: AxisBasis,
    source: AxisBasis | tuple[float, float],
) -> tuple[Complexes, Complexes]:
    """(1/π) ∫₀^∞ L(k) test*(k) source(k) e^{−jkR} dk for the charges and for the currents.

    Each is [offset, node, test, source]. Against a kernel that is even in k the real part is the
    whole integral; against an odd one, j times the imaginary part. A source may be a point,
    given as its position and the radius that its kernel spreads it over.
    """
    centre, half_width = source if isinstance(source, tuple) else (source.centre, source.half_width)

    def moments_at(offset: float) -> Complexes:
        distance, size = abs(centre - offset - test.centre), half_width + test.half_width
        cutoff = grid.cutoff(distance - size, panels.edges[-1])

        def products(k: Reals) -> Complexes:
            tests = test.spectra(k)
            if isinstance(source, tuple):
                sources = (np.exp(1j * k * centre)[..., None],) * 2
            else:
                sources = tests if source is test else source.spectra(k)
            scale = (np.exp(-1j * k * offset) * (cutoff(k) if cutoff else 1) / np.pi)[..., None]
            pairs = [
                ((a.conj() * scale)[..., :, None] * b[..., None, :]).reshape(*k.shape, -1)
                for a, b in zip(tests, sources, strict=True)
            ]
            return np.concatenate(pairs, axis=-1)

        return panels.moments(products, distance + size, cutoff.stop if cutoff else math.inf)

    mirrored = len(offsets) // 2 if source is test else 0
    moments = np.array([moments_at(offset) for offset in offsets[mirrored:]])
    n_sources = 1 if isinstance(source, tuple) else source.size
    charges, currents = np.split(moments, [test.size * n_sources], axis=-1)

    def unpacked(flat: Complexes, n_tests: int) -> Complexes:
        solved = flat.reshape(*flat.shape[:2], n_tests, -1)
        # Between a patch and itself, reversing the offset exchanges test and source.
        return np.concatenate([solved[:0:-1].conj().mT, solved]) if mirrored else solved

    return unpacked(charges, test.size), unpacked(currents, test.size - 1)


class PatchPair:
    """Z = ∫ [G_TE B*·B′ + (G_TM − G_TE) (k·B)*(k·B′) / k²] between two patches."""

    def __init__(self, grid: TailGrid, test: PatchBasis, source: PatchBasis) -> None:
        self._grid, self._test, self._source = grid, test, source
        axis, offsets = grid.patch_plane.axis, grid.neighbours
        self._x = [m.real.copy() for m in _axis_moments(grid, axis, offsets.x, test.x, source.x)]
        self._y = [m.real.copy() for m in _axis_moments(grid, axis, offsets.y, test.y, source.y)]

    def at(self, kernel: Complexes) -> Block:
        test, source, plane = self._test, self._source, self._grid.patch_plane
        te, tm = (kernel[:, i, j] for i, j in zip(test.sheet, source.sheet, strict=True))
        potentials = np.column_stack([te, (tm - te) / self._grid.radial.nodes**2])
        vector, scalar = np.moveaxis(plane.sample(potentials), -1, 0).copy()

        def block(wx: Complexes | Reals, wy: Complexes | Reals) -> Complexes:
            cx, sx = (np.tensordot(wx, moments, axes=1) for moments in self._x)
            cy, sy = (np.tensordot(wy, moments, axes=1) for moments in self._y)
            matrix: Complexes = _separable(cx, scalar, cy)[test.divergence][:, source.divergence]
            matrix[: test.n_along_x, : source.n_along_x] += _separable(sx, vector, cy)
            matrix[test.n_along_x :, source.n_along_x :] += _separable(cx, vector, sy)
            return matrix

        return block


def _separable(x: Complexes, kernel: Complexes, y: Complexes) -> Complexes:
    """Σᵢⱼ x[i, p, p′] kernel[i, j] y[j, q, q′] for a symmetric kernel, as [(p, q), (p′, q′)]."""
    total = product(x.reshape(len(x), -1).T, product(y.reshape(len(y), -1).T, kernel).T)
    total = total.reshape(*x.shape[1:], *y.shape[1:]).transpose(0, 2, 1, 3)
    return total.reshape(x.shape[1] * y.shape[1], -1)


class PatchProbe:
    """A probe's field, tested on a patch: E_TM with the patch's charge, E_TE with its current."""

    def __init__(self, grid: TailGrid, patch: PatchBasis, probe: ProbeBasis) -> None:
        self._grid, self._patch, self._probe = grid, patch, probe
        axis, offsets, pin = grid.probe_planes[probe].axis, grid.neighbours, probe.pin
        self._x = _axis_moments(grid, axis, offsets.x, patch.x, (pin.x_m, probe.extent))
        self._y = _axis_moments(grid, axis, offsets.y, patch.y, (pin.y_m, probe.extent))
        self._alpha = np.arctan2(axis.nodes, axis.nodes[:, None])

    def at(self, kernel: Complexes) -> Block:
        grid, patch, probe = self._grid, self._patch, self._probe
        te, tm = (kernel[:, list(patch.sheet)] @ grid.probe_sources[probe]).swapaxes(0, 1)
        (cx, sx), (cy, sy), alpha = self._x, self._y, self._alpha
        shape = (len(cx), len(cy), patch.size, probe.size)
        table = np.zeros(shape, dtype=complex)
        plane, k = grid.probe_planes[probe], grid.radial.nodes[:, None]
        for m, phase in {*zip(probe.orders.tolist(), probe.phases.tolist(), strict=True)}:
            alike = np.flatnonzero((probe.orders == m) & (probe.phases == phase))
            odd_y = phase != 0
            odd_x = (m % 2 == 1) != odd_y
            # The patch's TM amplitude is j cₚ c_q / k, and its TE amplitude ẑ × k̂ · B.
            potential = plane.sample(tm[:, alike] * 1j**m / k)
            potential *= np.cos(m * alpha - phase)[..., None]
            table[..., alike] = _tested(cx, potential, cy, odd_x, odd_y)[:, :, patch.divergence]
            if len(driven := alike[te[:, alike].any(axis=0)]):
                field = plane.sample(te[:, driven] * 1j ** (m + 1))
                field *= -np.sin(m * alpha - phase)[..., None]
                along_x = _tested(sx, field * -np.sin(alpha)[..., None], cy, not odd_x, odd_y)
                along_y = _tested(cx, field * np.cos(alpha)[..., None], sy, odd_x, not odd_y)
                table[..., driven] += np.concatenate([along_x, along_y], axis=2)
        return _tabulated(table)


def _tested(x: Complexes, field: Complexes, y: Complexes, odd_x: bool, odd_y: bool) -> Complexes:
    """`field[i, j, n]`, of the given parities, integrated with moments: [R_x, R_y, (p, q), n]."""
    rows_x, rows_y = (
        np.ascontiguousarray((m.imag if odd else m.real)[..., 0].mT).reshape(-1, m.shape[1])
        for m, odd in ((x, odd_x), (y, odd_y))
    )
    over_x = product(rows_x, field.reshape(len(field), -1))
    total = product(rows_y, over_x.reshape(len(rows_x), len(field), -1))
    total = total.reshape(len(x), x.shape[2], len(y), y.shape[2], -1).swapaxes(1, 2)
    return np.asarray(total.reshape(len(x), len(y), -1, field.shape[2]) * 1j ** (odd_x + odd_y))


class ProbePair:
    """Two probes, or one with itself: ∫ cos(να − φ₀) e^{jk·Δ} dα = 2π jᵛ Jᵥ(kΔ) cos(νψ − φ₀)."""

    def __init__(self, grid: TailGrid, test: ProbeBasis, source: ProbeBasis) -> None:
        self._grid, self._test, self._source = grid, test, source
        x = source.pin.x_m - test.pin.x_m - grid.neighbours.x[:, None]
        y = source.pin.y_m - test.pin.y_m - grid.neighbours.y
        self._bearings = np.arctan2(y, x)
        distances, self._which = np.unique(np.hypot(x, y), return_inverse=True)
        self._moments = np.array([self._hankel_moments(distance) for distance in distances])
        reached = np.flatnonzero(self._moments[distances > 0].any(axis=(0, 2)))
        self._n_near = int(reached.max(initial=0)) + 1

    def _hankel_moments(self, distance: float) -> Complexes:
        """(1/2π) ∫ L(k) jᵛ Jᵥ(kΔ) k dk over the tail, as [node, ν]."""
        grid, test, source = self._grid, self._test, self._source
        if distance == 0:
            # The remainder beyond a smooth cut at K falls as 1/K, so two cuts extrapolate it.
            limit = grid.probe_limits[test]
            cuts = [(2, Window(limit / 2, limit)), (-1, Window(limit / 4, limit / 2))]
        else:
            window = max((grid.probe_windows[p] for p in (test, source)), key=lambda w: w.stop)
            cuts = [(1, grid.cutoff(distance - test.extent - source.extent, window.stop) or window)]

        def integrand(k: Reals) -> Complexes:
            weights = k / (2 * np.pi) * (1 - grid.core(k)) * sum(w * cut(k) for w, cut in cuts)
            highest = test.orders.max() + source.orders.max()
            return np.asarray(chebyshev_spectra(highest, k * distance) * weights[..., None])

        return grid.radial.moments(integrand, distance + test.clearance, cuts[0][1].stop)

    def at(self, kernel: Complexes) -> Block:
        grid, test, source = self._grid, self._test, self._source
        tests = grid.probe_sources[test]
        fields = product(grid.probe_sources[source].mT, kernel).mT
        lines, near = (grid.stack.te, grid.stack.tm), slice(self._n_near)
        te, tm = (product(tests[near, line].mT, fields[near, line]) for line in lines)
        # Further out only the probe's reaction with itself is left, so sum over k at once.
        weighted = tests[near.stop :] * self._moments[0, near.stop :, 0, None, None].real
        far_te, far_tm = (
            product(
                weighted[:, line].reshape(-1, test.size).T,
                fields[near.stop :, line].reshape(-1, source.size),
            )
            for line in lines
        )
        table = np.zeros((*self._bearings.shape, test.size, source.size), dtype=complex)
        # Products of harmonics: cos a cos b on the TM line, and sin a sin b on the TE line.
        for sign in (-1, 1):
            orders = test.orders[:, None] + sign * source.orders
            phases = test.phases[:, None] + sign * source.phases
            reaction = tm - sign * te
            radial = np.empty((len(self._moments), *orders.shape), dtype=complex)
            for order in np.unique(np.abs(orders)):
                alike = np.abs(orders) == order
                radial[:, alike] = self._moments[:, near, order] @ reaction[:, alike]
            radial[0] += (far_tm - sign * far_te) * (orders == 0)
            table += radial[self._which] * np.cos(self._bearings[..., None, None] * orders - phases)
        return _tabulated(table / 2 * 1j ** (source.orders - test.orders[:, None]))


def _tabulated(table: Complexes) -> Block:
    return lambda wx, wy: np.tensordot(np.outer(wx, wy), table, axes=2)
