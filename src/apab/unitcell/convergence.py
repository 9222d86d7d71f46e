"""Raises every order of the basis until the scattering matrix stops changing."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from apab.errors import MISSING, InputError
from apab.numeric import Complexes, Reals
from apab.spec.cell import UnitCell
from apab.unitcell.basis import Basis
from apab.unitcell.lattice import ScanPoints
from apab.unitcell.model import DirectModel, ReducedModel, Region
from apab.unitcell.orders import REFINEMENT

TOLERANCE = 0.005
"""The estimated error in any entry of S that counts as converged."""
MAX_UNKNOWNS = 2400
_MAX_PROBE_UNKNOWNS = 200
_FEW_POINTS = 4


class Solution(NamedTuple):
    scattering: Complexes
    """S[point, i, j], with the ports of `System`."""
    error: float
    """The error in S at the most sensitive points, estimated from a neighbouring level."""
    model: ReducedModel | None
    """Solves further points of the region, if one was asked for."""


def converge(
    cell: UnitCell,
    points: ScanPoints,
    region: Region | None,
    tolerance: float,
    tick: Callable[[int], None],
) -> Solution:
    """Solve at the first level that agrees with a neighbour, or at the finest that fits.

    `tick` is called often, with the number of points solved so far.
    """
    if region is None and len(points) > _FEW_POINTS:
        region = Region.around(points)
    k0_max = float(points.k0.max())
    bases = (Basis(cell, k0_max, level) for level in range(len(REFINEMENT)))
    coarsest, basis = next(bases), next(bases)
    if basis.size > MAX_UNKNOWNS:
        remedy = (
            f"these need {basis.size:,} unknowns at the highest frequency, and the limit is "
            f"{MAX_UNKNOWNS:,}; use fewer patches or feeds, or smaller ones."
        )
        raise InputError("patches", MISSING, remedy)

    below, current = DirectModel(coarsest), DirectModel(basis)
    while True:
        tick(0)
        model, checked = None, np.arange(len(points))
        if region is None:
            scattering = current.scattering(points)
        else:
            model = ReducedModel(current, region, lambda: tick(0))
            scattering, signs = model.solve(points, tick)
            checked = _suspects(signs)

        error = _difference(below, points[checked], scattering[checked])
        finer = next(bases, None) if error > tolerance else None
        if finer is None or not _affordable(finer):
            return Solution(scattering, error, model)
        above = DirectModel(finer)
        if model:
            # The fault may lie with the level below, and a few points cost less than a sweep.
            # Errors roughly halve with each level, so twice the next step covers the rest.
            error = 2 * _difference(above, points[checked], scattering[checked])
            if error <= tolerance:
                return Solution(scattering, error, model)
        below, current = current, above


def _suspects(signs: Reals) -> NDArray[np.intp]:
    """For each sign of error, the point that shows it most among those not yet chosen."""
    chosen: list[int] = []
    for ranking in np.argsort(-signs, axis=0)[: signs.shape[1]].T.tolist():
        chosen += [point for point in ranking if point not in chosen][:1]
    return np.array(chosen)


def _difference(model: DirectModel, points: ScanPoints, scattering: Complexes) -> float:
    return float(np.abs(model.scattering(points) - scattering).max())


def _affordable(basis: Basis) -> bool:
    probe_sizes = (probe.size for probe in basis.probes)
    return basis.size <= MAX_UNKNOWNS and max(probe_sizes, default=0) <= _MAX_PROBE_UNKNOWNS
