"""The wavenumbers at which the tail samples the stack's kernel, and how far out it goes."""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from apab.numeric import Complexes
from apab.unitcell.basis import Basis
from apab.unitcell.lattice import Neighbours
from apab.unitcell.probe import ProbeBasis
from apab.unitcell.quadrature import Panels, Window


class Plane(NamedTuple):
    """The quadrant k_x, k_y > 0, with the same panels along each axis."""

    axis: Panels
    from_radial: sparse.csr_array

    def sample(self, radial: Complexes) -> Complexes:
        """Functions [radial node, column], windowed, as [k_x node, k_y node, column]."""
        values = self.from_radial @ np.ascontiguousarray(radial).view(float)
        return np.asarray(values).view(complex).reshape(*(len(self.axis.nodes),) * 2, -1)


class TailGrid:
    """`radial` nodes in |k|, and the planes (k_x, k_y) onto which they are interpolated."""

    def __init__(self, basis: Basis, core: Window, neighbours: Neighbours) -> None:
        self.stack, self.core, self.neighbours = basis.stack, core, neighbours
        # A probe couples to anything but itself only up to this window.
        self.probe_windows = {
            probe: Window.confining(probe.clearance, max(core.stop, 12 / probe.disc_radius))
            for probe in basis.probes
        }
        self.probe_limits = {
            probe: max(probe.asymptotic_k, 2 * window.stop)
            for probe, window in self.probe_windows.items()
        }
        edges = self._edges(0, max(basis.asymptotic_k / 4, 4 * core.stop), [])
        self._patch_edges = [*edges, 2 * edges[-1], 4 * edges[-1]]
        stop = max([math.sqrt(2) * self._patch_edges[-1], *self.probe_limits.values()])
        self.radial = Panels(self._edges(core.start, stop, basis.probes))
        self.probe_planes = {
            probe: self._plane(Panels(self._edges(0, window.stop, [probe])), window)
            for probe, window in self.probe_windows.items()
        }
        self.probe_sources = {
            probe: np.tensordot(probe.radial_terms(self.radial.nodes), probe.placement, axes=1)
            for probe in basis.probes
        }

    @cached_property
    def patch_plane(self) -> Plane:
        axis = Panels(self._patch_edges)
        plane = self._plane(axis, None)
        # What lies beyond the last edge K falls as (a + b log K)/K. Weighting the last two
        # octaves by 0 and 4 extrapolates both terms away.
        shell = np.maximum.outer(axis.nodes, axis.nodes).reshape(-1, 1)
        weights = np.select([shell > axis.edges[-2], shell > axis.edges[-3]], [4.0, 0.0], 1.0)
        return Plane(axis, sparse.csr_array(plane.from_radial.multiply(weights)))

    def cutoff(self, gap: float, limit: float) -> Window | None:
        """A window below `limit`, if any, beyond which currents `gap` apart do not couple."""
        if gap <= 0:
            return None
        window = Window.confining(gap, self.core.stop)
        return window if window.stop < limit else None

    def _edges(self, start: float, stop: float, probes: list[ProbeBasis]) -> list[float]:
        """Panels that resolve the core's window, the kernel's decay and the probes' ripples."""
        edges = [start]
        while (k := edges[-1]) < stop:
            widths = [self.core.width / 3 if k < 0.99 * self.core.stop else k - self.core.stop / 2]
            for probe in probes:
                if k < self.probe_windows[probe].stop:
                    widths.append(5 / probe.extent)
                elif k < self.probe_limits[probe]:
                    widths.append(5 / probe.pin.coax_radius_m)
            edges.append(k + min(widths))
        return edges

    def _plane(self, axis: Panels, window: Window | None) -> Plane:
        k = np.hypot.outer(axis.nodes, axis.nodes).ravel()
        weights = (1 - self.core(k)) * (window(k) if window else 1)
        return Plane(axis, self.radial.interpolation(k, weights))
