"""Where a flat array's lobes might be, and roughly how high: the starting points of the search."""

from collections.abc import Callable

import numpy as np

from apab.array.directions import cosines, height, in_front
from apab.array.elements.element import Radiator
from apab.array.radiation.array_factor import ArrayFactor, Strip
from apab.array.radiation.field import Candidates
from apab.array.radiation.sampled_maxima import NEAR_BEAM_WIDTHS, dome, fit_lobes, grid_maxima
from apab.numeric import Complexes, Indices, Reals, squared_magnitude

_MAX_CANDIDATES_PER_GRID = 512
# In from the horizon, in lobe widths.
_DEPTHS = np.geomspace(1e-3, 0.25, 12)
_FEW_SLIVERS = 40


def planar_candidates(
    factor: ArrayFactor, radiator: Radiator, widths: Reals, beams: Reals, floor: Reals
) -> Candidates:
    """`widths` are those of a lobe in u and v."""
    found, step = [], np.inf
    for strip in factor.survey(radiator.element.size):
        found.append(_strip_maxima(strip, radiator, floor))
        step = max((axis[1] - axis[0]) / width for axis, width in zip(strip, widths, strict=False))
    # A small array's survey is as fine already.
    for beam in beams if step > NEAR_BEAM_WIDTHS[1] - NEAR_BEAM_WIDTHS[0] else ():
        u, v = beam[:2, None] + widths[:, None] * NEAR_BEAM_WIDTHS
        u, v = u[abs(u) < 1.05], v[abs(v) < 1.05]
        found.append(_strip_maxima((u, v, factor.on_grid(u, v)), radiator, floor))
    found.append(horizon_maxima(factor.at, radiator, widths, floor))
    return Candidates.joined(found)


def _strip_maxima(strip: Strip, radiator: Radiator, floor: Reals) -> Candidates:
    u, v, amplitudes = strip
    # Two samples past the horizon, where the strip is widest, are enough.
    reach = np.sqrt(max(1 - abs(u).min() ** 2, 0)) + 2.5 * (v[1] - v[0])
    seen = slice(*np.searchsorted(v, (-reach, reach)))
    if len(v[seen]) > 2:
        v, amplitudes = v[seen], amplitudes[..., seen]
    precision = amplitudes.real.dtype
    column, across = u.astype(precision)[:, None], v.astype(precision)
    power = radiator.intensity(column, across, height(column, across), amplitudes)
    power *= dome(column, across)
    places, estimates, trials = grid_maxima(power[..., None], floor)
    points = (u[0], v[0]) + places * (u[1] - u[0], v[1] - v[0])
    visible = np.flatnonzero((points**2).sum(axis=1) < 1)
    highest = visible[np.argsort(-estimates[visible])[:_MAX_CANDIDATES_PER_GRID]]
    return Candidates(in_front(points[highest]), estimates[highest], trials[highest])


def horizon_maxima(
    factor_at: Callable[[Reals, Reals, Indices], Complexes],
    radiator: Radiator,
    widths: Reals,
    floor: Reals,
) -> Candidates:
    """Lobes that the horizon cuts off, of which a sliver too thin for any grid may be visible."""
    count = 4 * int(2 * np.pi / widths.min())
    step = 2 * np.pi / count
    phi = step * np.arange(-1, count + 1)
    u, v = np.cos(phi)[None], np.sin(phi)[None]
    amplitudes = factor_at(u, v, np.arange(len(floor)))
    if radiator.element.reaches_horizon:
        power = radiator.intensity(u, v, np.zeros(u.shape), amplitudes)
    else:
        power = squared_magnitude(amplitudes).sum(axis=0)
    power[:, 0], power[:, -1] = power[:, -2], power[:, 1]
    trials, index = np.nonzero((power[:, 1:-1] > power[:, :-2]) & (power[:, 1:-1] >= power[:, 2:]))
    index += 1
    boost, offsets = fit_lobes(power.ravel(), trials * len(phi) + index, 1)
    tops = phi[index] + step * offsets
    rim = np.column_stack((np.cos(tops), np.sin(tops)))
    depth = 1 / (abs(rim) / widths).sum(axis=1, keepdims=True)
    # An upper bound: the array factor at the horizon, with the gain from half a lobe inside it.
    u, v, w = in_front(rim * (1 - depth / 2)).T
    estimates = radiator.intensity(u, v, w, amplitudes[:, trials, index])
    if radiator.element.reaches_horizon:
        estimates = np.maximum(estimates, power[trials, index])
    paths = in_front(rim[:, None] * (1 - depth * _DEPTHS)[..., None])
    starts = paths[:, 0]
    if 0 < len(index) <= _FEW_SLIVERS:
        # A climb only doubles its distance from the horizon at each step, so give it a start.
        u, v, w = cosines(paths)
        rising = np.diff(radiator.intensity(u, v, w, factor_at(u, v, trials))) > 0
        starts = paths[np.arange(len(index)), rising.cumprod(axis=1).sum(axis=1)]
    candidates = Candidates(starts, estimates * boost, trials)
    return candidates.where(candidates.estimates > floor[trials])
