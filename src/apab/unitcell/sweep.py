"""A unit cell over frequency and scan."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from typing import TypeVar

import numpy as np

from apab.blas import one_thread
from apab.numeric import Progress, Reals
from apab.spec.cell import Sweep, UnitCell, check_electrical_size
from apab.spec.cell_figures import BlindAngle
from apab.unitcell.blindness import find_blind_angles, searched_angles
from apab.unitcell.convergence import TOLERANCE, converge
from apab.unitcell.lattice import ScanPoints, wavenumber
from apab.unitcell.model import Region
from apab.unitcell.response import CellResponse

_BAND_RATIO = 1.6
"""A wider sweep is cut into bands, each with its own orders and reduced basis."""
_BLIND_CUTS = 24
_BLIND_AZIMUTHS = 24

_T = TypeVar("_T")


def solve_sweep(
    cell: UnitCell, sweep: Sweep, progress: Progress | None = None, *, tolerance: float = TOLERANCE
) -> CellResponse:
    """Solve every frequency and direction of a sweep, and look between them for blind angles.

    The orders rise until S changes by less than `tolerance`. Where even the highest do not get
    there, `convergence_error` says so.
    """
    check_electrical_size(cell, *sweep.band_hz)
    freq_hz, scan_deg = np.array(sweep.frequencies_hz), np.array(sweep.directions_deg)
    theta, phi = np.radians(scan_deg.T)
    theta_range = min(sweep.theta_deg), max(sweep.theta_deg)
    cuts = _blind_cuts(sweep) if cell.feeds and theta_range[0] < theta_range[1] else []
    counter = _Counter(progress, total=len(freq_hz) * len(scan_deg))

    solutions, errors = [], []
    blind_angles: list[BlindAngle] = []
    with one_thread():
        # The highest band needs the most unknowns, so a cell that is too large fails at once.
        for band in reversed(_bands(freq_hz)):
            k0 = np.array([wavenumber(freq) for freq in band])
            points = ScanPoints.of(k0[:, None], np.sin(theta), phi)
            band_cuts = [cut for cut in cuts if cut[0] in band]
            low, high = np.sin(np.radians(searched_angles(*theta_range)))
            region = replace(Region.around(points), sine=(low, high)) if band_cuts else None
            scattering, error, model = converge(cell, points, region, tolerance, counter.tick)
            if model and band_cuts:
                blind_angles += find_blind_angles(cell, model.scattering, band_cuts, theta_range)
            solutions.append(scattering.reshape(len(band), len(scan_deg), *scattering.shape[1:]))
            errors.append(error)
            counter.finish(len(points))

    scattering = np.concatenate(solutions[::-1])
    return replace(
        CellResponse.from_scattering(cell, freq_hz, scan_deg, scattering, max(errors)),
        blind_angles=tuple(sorted(blind_angles, key=lambda b: (abs(b.theta_deg), b.freq_hz))),
        blind_search_hz=tuple(sorted({freq for freq, _ in cuts})),
    )


def _bands(freq_hz: Reals) -> list[Reals]:
    count = math.ceil(math.log(freq_hz[-1] / freq_hz[0], _BAND_RATIO))
    edges = np.geomspace(freq_hz[0], freq_hz[-1], count + 1)[1:-1]
    return [band for band in np.split(freq_hz, np.searchsorted(freq_hz, edges)) if len(band)]


def _blind_cuts(sweep: Sweep) -> list[tuple[float, float]]:
    """The (frequency, azimuth) cuts to search. They include the sweep's ends and middle."""
    azimuths = _spread(sorted(set(sweep.phi_deg)), _BLIND_AZIMUTHS)
    odd_count = max(_BLIND_CUTS // len(azimuths) - 1, 2) | 1
    return list(product(_spread(sweep.frequencies_hz, odd_count), azimuths))


def _spread(values: Sequence[_T], count: int) -> list[_T]:
    """At most `count` of the values, evenly chosen from the first to the last."""
    chosen = {(len(values) - 1) * step // (count - 1) for step in range(count)}
    return [values[index] for index in sorted(chosen)]


class _Counter:
    """Progress that never runs backwards, though a band may be solved again at higher orders."""

    def __init__(self, progress: Progress | None, total: int) -> None:
        self._progress, self._total = progress, total
        self._finished = self._reported = 0

    def tick(self, solved_in_band: int) -> None:
        # The last step is held back until the checks are done too.
        self._report(min(self._finished + solved_in_band, self._total - 1))

    def finish(self, points_in_band: int) -> None:
        self._finished += points_in_band
        self._report(self._finished)

    def _report(self, done: int) -> None:
        self._reported = max(self._reported, done)
        if self._progress:
            self._progress(self._reported, self._total)
