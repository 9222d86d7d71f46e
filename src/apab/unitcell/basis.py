"""The unknowns of a cell, with orders chosen from its geometry and a level of refinement."""

import math
from collections.abc import Iterable, Iterator
from itertools import accumulate, pairwise

import numpy as np

from apab.constants import FREE_SPACE_IMPEDANCE
from apab.numeric import Complexes, Reals
from apab.spec.cell import Patch, Pin, UnitCell, pin_clearance
from apab.unitcell.lattice import Lattice
from apab.unitcell.patch import AxisBasis, Bump, PatchBasis
from apab.unitcell.probe import ProbeBasis, ProbeOrders
from apab.unitcell.stack import Stack

REFINEMENT = (1.0, 1.5, 2.2, 3.2, 4.5)
"""How much finer than the coarsest each level is. Every order rises from one level to the next."""


def consecutive(sizes: Iterable[int]) -> list[slice]:
    """Where blocks of these sizes lie when they are laid end to end."""
    return [slice(*ends) for ends in pairwise(accumulate(sizes, initial=0))]


class Basis:
    """Patch currents, then probe currents and apertures, for wavenumbers up to `k0_max`.

    Impedances here and in all that is built on it are in units of free space's.
    """

    def __init__(self, cell: UnitCell, k0_max: float, level: int) -> None:
        self.lattice = Lattice.of(cell)
        self._cell, self._level, self._refinement = cell, level, REFINEMENT[level]
        self._k0_max, self._pins = k0_max, cell.pins
        self._heights = list(accumulate(layer.thickness_m for layer in cell.layers))
        self._permittivity = np.array([a.eps_r * (1 - 1j * a.tan_delta) for a in cell.layers])
        self._kappas = k0_max * np.sqrt(np.abs(self._permittivity))
        self.kappa_max = float(self._kappas.max())

        probe_layers = max(
            (cell.patches[p.patch].layer + 1 for p in self._pins.values()), default=0
        )
        segments = [self._segments(i, probe_layers) for i in range(len(cell.layers))]
        counts = [len(thickness) for thickness in segments]
        tops = list(accumulate(counts))
        self.stack = Stack(
            np.concatenate(segments),
            np.repeat(self._permittivity, counts),
            grounded=cell.ground_plane,
            sheet_nodes={tops[patch.layer] for patch in cell.patches},
            probe_segments=sum(counts[:probe_layers]),
            with_bands=level > 0 and self._has_stout_probe(probe_layers),
        )
        sheets = [self.stack.sheets[tops[patch.layer]] for patch in cell.patches]
        self.patches = [
            PatchBasis(self._axis(index, 0), self._axis(index, 1), sheet)
            for index, sheet in enumerate(sheets)
        ]
        self.probes = [
            ProbeBasis(
                pin, self._probe_orders(pin), self._clearance(pin), self.stack, sheets[pin.patch]
            )
            for pin in self._pins.values()
        ]
        sizes = [patch.size for patch in self.patches] + [probe.size for probe in self.probes]
        self.slices, self.size = consecutive(sizes), sum(sizes)
        self.feeds, self.unloaded_reflection = self._feed_ports()

    @property
    def span(self) -> tuple[float, float]:
        """The size of the box round all the metal and apertures."""
        boxes = [(p.x_m, p.y_m, p.length_m / 2, p.width_m / 2) for p in self._cell.patches]
        boxes += [(p.x_m, p.y_m, p.coax_radius_m, p.coax_radius_m) for p in self._pins.values()]
        centres, halves = np.hsplit(np.array(boxes or [(0.0,) * 4]), 2)
        x, y = (centres + halves).max(axis=0) - (centres - halves).min(axis=0)
        return x, y

    @property
    def asymptotic_k(self) -> float:
        """The wavenumber beyond which the patches' reactions fall off as a simple power."""
        details = [min(self._details(patch)) for patch in self._cell.patches]
        axes = [axis for patch in self.patches for axis in (patch.x, patch.y)]
        return max([*(40 / d for d in details), *(a.asymptotic_k for a in axes)], default=0.0)

    def terminations(self, k0: float) -> Complexes:
        """What the feeds' loads and the coax's evanescent modes add to the matrix."""
        loads = ((self.feeds * self.unloaded_reflection) @ self.feeds.T).astype(complex)
        for probe, place in zip(self.probes, self.slices[len(self.patches) :], strict=True):
            for index, mode in probe.coax_modes.items():
                loads[place.start + index, place.start + index] -= mode.admittance(k0)
        return loads

    def _feed_ports(self) -> tuple[Reals, Reals]:
        """Each feed's coupling p, [unknown, feed], and Γ₀, such that S = Γ₀ − 2pᵀZ⁻¹p.

        With every unknown at zero a gap is an open circuit, and a coax is a short circuit.
        """
        root_z0 = math.sqrt(self._cell.z0_ohm / FREE_SPACE_IMPEDANCE)
        couplings = np.zeros((self.size, len(self._cell.feeds)))
        probe_places = iter(self.slices[len(self.patches) :])
        for index, feed in enumerate(self._cell.feeds):
            if feed.gap_m is None:
                couplings[next(probe_places).start, index] = -1 / root_z0
            else:
                current = self.patches[feed.patch].gap_current(feed.gap_m)
                couplings[self.slices[feed.patch], index] = root_z0 * current
        return couplings, np.array([1.0 if f.kind == "gap" else -1.0 for f in self._cell.feeds])

    def _has_stout_probe(self, probe_layers: int) -> bool:
        """Whether current round a pin matters. It goes as (κa)² and the horizontal field."""
        if not probe_layers:
            return False
        kappa = self._kappas[:probe_layers].max()
        radius = max(pin.radius_m for pin in self._pins.values())
        return bool(kappa * radius * min(kappa * self._heights[probe_layers - 1], 1) > 0.17)

    def _segments(self, index: int, probe_layers: int) -> Reals:
        """The thicknesses into which one layer is cut."""
        thickness, kappa = self._cell.layers[index].thickness_m, self._kappas[index]
        if index >= probe_layers:
            count = math.ceil(kappa * thickness / 2)  # a half-wave segment would resonate
            return np.full(count, thickness / count)
        # A probe's charge changes on the scale of the coax at its foot, of its own radius at
        # its head, and of the wavelength in between.
        foot = min(min(p.radius_m, p.coax_radius_m - p.radius_m) for p in self._pins.values()) / 3
        head = 2 * min(pin.radius_m for pin in self._pins.values())
        z = self._heights[index] - thickness * (1 + np.cos(np.linspace(0, np.pi, 200))) / 2
        to_head = self._heights[probe_layers - 1] - z
        measure = 0.6 * np.log(z + foot) - 0.3 * np.log(to_head + head) + 1.5 * kappa * z
        count = math.ceil(self._refinement * (measure[-1] - measure[0]))
        nodes: Reals = np.interp(np.linspace(measure[0], measure[-1], count + 1), measure, z)
        return np.diff(nodes)

    def _details(self, patch: Patch) -> Iterator[float]:
        """The distances over which the field at a patch's edges changes."""
        cell = self._cell
        yield min(patch.length_m, patch.width_m) / 2
        yield from (layer.thickness_m for layer in cell.layers[patch.layer : patch.layer + 2])
        for other in cell.patches:
            rise = abs(self._heights[other.layer] - self._heights[patch.layer])
            for copy in cell.images(other) + ([] if other is patch else [other]):
                yield math.hypot(max(patch.gap_to(copy), 0), rise)

    def _axis(self, index: int, axis: int) -> AxisBasis:
        patch = self._cell.patches[index]
        centre, half = (patch.x_m, patch.y_m)[axis], (patch.length_m, patch.width_m)[axis] / 2
        # Chebyshev polynomials resolve w/P² at an edge, and w/P in the middle.
        edge_order = min(2 + 0.8 * math.sqrt(half / min(self._details(patch))), 9)
        wave_order = 0.8 * half * self._kappas[patch.layer : patch.layer + 2].max()
        # A step of two adds a function of each parity, so that it shows in any mode.
        step = max(2 * self._level, round((self._refinement - 1) * edge_order))
        order = round(edge_order + wave_order) + step
        widest = min(5 * half / order, half)

        bumps = []
        for pin in self._pins.values():
            if pin.patch == index:
                orders, position = self._probe_orders(pin), (pin.x_m, pin.y_m)[axis]
                radius = orders.discs[0]
                bumps.append(Bump(position, radius, range(2 + (self._level > 0))))
                while (radius := 2 * radius) < widest:
                    room = half - radius
                    nearest = min(max(position, centre - room), centre + room)
                    bumps.append(Bump(nearest, radius, range(1 + (self._level > 0))))
        for feed in self._cell.feeds:
            if feed.patch == index and feed.gap_m and axis == (patch.width_m > patch.length_m):
                finest = feed.gap_m * 0.8 / self._refinement
                count = math.ceil(math.log(widest / finest) * (1 + self._refinement / 2))
                radii = np.geomspace(finest, widest, max(count, 3))
                bumps += [Bump(centre, radius, range(1, 2)) for radius in radii]
        return AxisBasis(centre, half, order, bumps)

    def _probe_orders(self, pin: Pin) -> ProbeOrders:
        to_edge = self._edge_distance(pin)
        smallest = min(2 * pin.radius_m, 0.7 * to_edge)
        n_discs = 1 + math.ceil(math.log(to_edge / smallest) * (0.6 + 0.4 * self._refinement))
        fat = pin.radius_m * max(1 / to_edge, self.kappa_max) > 0.25
        return ProbeOrders(
            harmonics=2 if self._level > (0 if fat else 2) else 1,
            discs=tuple(np.geomspace(to_edge, smallest, n_discs)),
            symmetric_modes=round(2.4 * self._refinement),
            harmonic_modes=1 + self._level,
        )

    def _clearance(self, pin: Pin) -> float:
        """The least distance from a pin or its aperture to a patch's edge or another aperture."""
        cell = self._cell
        top = self._heights[cell.patches[pin.patch].layer]
        distances = [pin_clearance(cell, pin, p, same=p is pin) for p in self._pins.values()]
        for patch in cell.patches:
            to_edge, z = abs(patch.distance_outside(pin.x_m, pin.y_m)), self._heights[patch.layer]
            distances.append(math.hypot(max(to_edge - pin.radius_m, 0), max(z - top, 0)))
            distances.append(math.hypot(max(to_edge - pin.coax_radius_m, 0), z))
        # Cost goes as (size / clearance)². Past a bound that rises with the level, the finest part
        # of the coupling is left to the convergence check.
        size = max(self._edge_distance(pin), pin.coax_radius_m)
        return max(min(distances), size / (10 * math.sqrt(self._refinement)))

    def _edge_distance(self, pin: Pin) -> float:
        return -self._cell.patches[pin.patch].distance_outside(pin.x_m, pin.y_m)
