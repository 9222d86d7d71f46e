"""A unit cell over frequency and scan."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise, product
from typing import TypeVar

import numpy as np

from apab.blas import one_thread
from apab.numeric import Mapper, Progress, Reals, in_turn, no_progress
from apab.spec.cell import Sweep, UnitCell, check_electrical_size
from apab.spec.cell_figures import BlindAngle
from apab.unitcell.blindness import find_blind_angles, searched_angles
from apab.unitcell.lattice import ScanPoints, wavenumber
from apab.unitcell.match import trace_match
from apab.unitcell.model import TOLERANCE, Region
from apab.unitcell.response import CellResponse, nearest_broadside
from apab.unitcell.solvers import converge

_BAND_RATIO = 1.6
"""A wider sweep is cut into bands, each with its own orders and reduced basis."""
_BLIND_CUTS = 24
_BLIND_AZIMUTHS = 24
_POINTS_PER_CUT = 35

_T = TypeVar("_T")


def solve_sweep(
    cell: UnitCell,
    sweep: Sweep,
    progress: Progress = no_progress,
    *,
    tolerance: float = TOLERANCE,
    mapper: Mapper = in_turn,
) -> CellResponse:
    """Solve every frequency and direction of a sweep, and look between them for blind angles.

    The orders rise until S changes by less than `tolerance`. Where even the highest do not get
    there, `convergence_error` says so.
    """
    check_electrical_size(cell, *sweep.band_hz)
    freq_hz, scan_deg = np.array(sweep.frequencies_hz), np.array(sweep.directions_deg)
    theta, phi = np.radians(scan_deg.T)
    reference = nearest_broadside(scan_deg)
    # An array that scans to these angles passes through broadside on its way.
    theta_range = min(0, *sweep.theta_deg), max(0, *sweep.theta_deg)
    cuts = _blind_cuts(sweep) if cell.feeds and len(set(sweep.theta_deg)) > 1 else []
    low, high = np.sin(np.radians(searched_angles(*theta_range)))
    traced = bool(cell.feeds) and len(freq_hz) > 1
    counter = _Counter(progress, total=len(freq_hz) * len(scan_deg))

    def at_reference(freq: Reals) -> ScanPoints:
        return ScanPoints.of(wavenumber(freq), np.sin(theta[reference]), phi[reference])

    solutions, errors, traces = [], [], []
    blind_angles: list[BlindAngle] = []
    with one_thread():
        # The highest band needs the most unknowns, so a cell that is too large fails at once.
        for edges, band in reversed(_bands(freq_hz)):
            if not (traced or len(band)):
                continue
            points = ScanPoints.of(wavenumber(band)[:, None], np.sin(theta), phi)
            count = len(points)
            if traced:
                points = points.followed_by(at_reference(np.linspace(*edges, 5)))
            band_cuts = [cut for cut in cuts if cut[0] in band]
            region = None
            if band_cuts:
                n_later = _POINTS_PER_CUT * len(band_cuts)
                region = replace(Region.around(points), sine=(low, high), n_later=n_later)
            scattering, error, model = converge(
                cell, points, region, tolerance, counter.tick, mapper
            )
            if model and band_cuts:
                blind_angles += find_blind_angles(cell, model.scattering, band_cuts, theta_range)
            if model and traced:
                traces.append(trace_match(model.scattering, at_reference, len(cell.feeds), edges))
            solutions.append(scattering[:count])
            errors.append(error)
            counter.finish(count)

    scattering = np.concatenate(solutions[::-1])
    scattering = scattering.reshape(len(freq_hz), len(scan_deg), *scattering.shape[1:])
    return replace(
        CellResponse.from_scattering(cell, freq_hz, scan_deg, scattering, max(errors)),
        blind_angles=tuple(sorted(blind_angles, key=lambda b: (abs(b.theta_deg), b.freq_hz))),
        blind_search_hz=tuple(sorted({freq for freq, _ in cuts})),
        match_trace=np.concatenate(traces[::-1], axis=1) if traces else None,
    )


def _bands(freq_hz: Reals) -> list[tuple[tuple[float, float], Reals]]:
    """Adjoining bands that span the sweep: the edges of each, and the frequencies in it."""
    count = max(math.ceil(math.log(freq_hz[-1] / freq_hz[0], _BAND_RATIO)), 1)
    edges = np.geomspace(freq_hz[0], freq_hz[-1], count + 1)
    members = np.split(freq_hz, np.searchsorted(freq_hz, edges[1:-1]))
    return list(zip(pairwise(edges.tolist()), members, strict=True))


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

    def __init__(self, progress: Progress, total: int) -> None:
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
        self._progress(self._reported, self._total)
