"""The power that a flat array radiates, by Gauss's rule.

The front hemisphere is the square α, β ∈ [-π/2, π/2], with direction cosines sin α along the
array's longer side and cos α sin β across it, and dΩ = cos α dα dβ.
"""

from collections.abc import Iterator
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import roots_legendre

from apab.array.directions import height
from apab.numeric import Complexes, Indices, Reals, blocks

if TYPE_CHECKING:
    from apab.array.radiation.planar import PlanarField

NODES_PER_BATCH = 1 << 22
_WHOLE = np.zeros((1, 2), np.intp)
_gauss = lru_cache(maxsize=64)(roots_legendre)


def integrate_smooth(field: "PlanarField") -> float:
    """The integral of the pattern over the sphere, on one panel."""
    total = 0.0
    for u, v, sides, areas in _smooth_nodes(field):
        amplitudes = field.factor.at(u, v)
        total += sum(np.vdot(field.radiator.intensity(u, v, w, amplitudes), areas) for w in sides)
    return total


def mean_phasors(field: "PlanarField", x: Reals, y: Reals) -> Complexes:
    """The mean of gain × e^{j2π(xu + yv)} over the sphere, for separations within the array."""
    import finufft

    shape = np.broadcast_shapes(x.shape, y.shape)
    kx, ky = (2 * np.pi * np.broadcast_to(each, shape).ravel() for each in (x, y))
    parts = []
    for u, v, sides, areas in _smooth_nodes(field):
        power = (areas * sum(field.radiator.gain(u, v, w) for w in sides)).ravel() + 0j
        parts.append(
            finufft.nufft2d3(u.ravel(), v.ravel(), power, kx, ky, isign=1, eps=1e-10, nthreads=1)
        )
    return np.asarray(np.sum(parts, axis=0).reshape(shape) / (4 * np.pi))


def _smooth_nodes(field: "PlanarField") -> Iterator[tuple[Reals, Reals, tuple[Reals, ...], Reals]]:
    """In lots: u, v, w on each side that radiates, and each node's solid angle."""
    element, extent = field.radiator.element, field.factor.extent
    # Two wavelengths more, for what even the plainest element does near the horizon.
    (along, along_weights), (across, across_weights) = gauss_rules(
        extent + element.size + 2, np.pi / 2
    )
    for rows in blocks(len(along), len(across), NODES_PER_BATCH):
        u, v, jacobian = panel_nodes(_WHOLE, 1, along[rows], across, int(extent.argmax()))
        w, areas = height(u, v), jacobian * np.outer(along_weights[rows], across_weights)
        yield u, v, (w, -w)[: 1 + element.radiates_backwards], areas


def panel_nodes(
    panels: Indices, per_side: int, along: Reals, across: Reals, long_axis: int
) -> tuple[Reals, Reals, Reals]:
    """u, v and cos α as [panel, along, across], at nodes given on [-1, 1]."""
    alpha = np.pi * ((panels[:, 0, None, None] + (along[:, None] + 1) / 2) / per_side - 0.5)
    beta = np.pi * ((panels[:, 1, None, None] + (across + 1) / 2) / per_side - 0.5)
    cosines = np.broadcast_arrays(np.sin(alpha), np.cos(alpha) * np.sin(beta))
    return cosines[long_axis], cosines[1 - long_axis], np.cos(alpha)


def gauss_rules(extent: Reals, half_width: float) -> list[tuple[Reals, Reals]]:
    """Nodes and weights along and across a panel: a little over π for each fringe."""
    lengths = (np.hypot(*extent), extent.min())
    rules = (_gauss(int(1.1 * np.pi * half_width * length) + 10) for length in lengths)
    return [(nodes, weights * half_width) for nodes, weights in rules]
