"""Where a pattern's lobes might be, and roughly how high: the starting points of the search."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from apab.array.element import GainPattern
from apab.array.factor import ArrayFactor
from apab.numeric import Reals

# A deep taper's first sidelobes are several times narrower than the rest.
_NEAR_BEAM_WIDTHS = np.linspace(-5, 5, 121)
_MAX_SEEDS_PER_GRID = 512


class Seeds(NamedTuple):
    points: Reals
    """(u, v) as [seed, 2]."""
    estimates: Reals
    """The power expected at the top of each lobe."""


def find_seeds(factor: ArrayFactor, sketch: GainPattern, beam: Reals, floor: float) -> Seeds:
    """Candidates above the power `floor`, highest first, from all of visible space."""
    found = [_grid_maxima(u, v, power, sketch, floor) for u, v, power in factor.survey()]
    u, v = beam[:, None] + factor.lobe_width[:, None] * _NEAR_BEAM_WIDTHS
    u, v = u[abs(u) < 1.05], v[abs(v) < 1.05]
    found.append(_grid_maxima(u, v, factor.power_on_grid(u, v), sketch, floor))
    found.append(_horizon_maxima(factor, sketch, floor))
    points, estimates = (np.concatenate(part) for part in zip(*found, strict=True))
    order = np.argsort(-estimates)
    return Seeds(points[order], estimates[order])


def _grid_maxima(
    u: Reals, v: Reals, factor_power: NDArray[Any], sketch: GainPattern, floor: float
) -> Seeds:
    precision = factor_power.dtype
    column, across = u.astype(precision)[:, None], v.astype(precision)
    # The slight dome gives a top to the level ridges that a line of isotropic elements has.
    dome = (1 - 5e-4 * column**2) - 5e-4 * across**2
    power = (factor_power * sketch(column, across) * dome).ravel()
    # On the flattened grid the neighbours along u and v are whole-array shifts, which are quick.
    row = len(v)
    centre = power[row:-row]
    peaked = (centre > power[: -2 * row]) & (centre >= power[2 * row :]) & (centre > floor)
    peaked &= (centre > power[row - 1 : -row - 1]) & (centre >= power[row + 1 : -row + 1])
    peaked.reshape(-1, row)[:, (0, -1)] = False
    index = np.flatnonzero(peaked) + row

    strides = np.array([row, 1])
    boost, offsets = _fit_lobes(power, index[:, None], strides)
    estimates = power[index] * boost.prod(axis=1)
    points = np.column_stack((u[index // row], v[index % row]))
    points += offsets * (u[1] - u[0], v[1] - v[0])
    visible = np.flatnonzero((points**2).sum(axis=1) < 1)
    highest = visible[np.argsort(-estimates[visible])[:_MAX_SEEDS_PER_GRID]]
    return Seeds(points[highest], estimates[highest])


def _horizon_maxima(factor: ArrayFactor, sketch: GainPattern, floor: float) -> Seeds:
    """Lobes that the horizon cuts off, of which a sliver too thin for any grid may be visible."""
    count = 4 * int(2 * np.pi / factor.lobe_width.min())
    step = 2 * np.pi / count
    phi = step * np.arange(-1, count + 1)
    power = factor.power(np.cos(phi), np.sin(phi))
    power[0], power[-1] = power[-2], power[1]
    index = 1 + np.flatnonzero((power[1:-1] > power[:-2]) & (power[1:-1] >= power[2:]))
    boost, offsets = _fit_lobes(power, index, 1)
    tops = phi[index] + step * offsets
    rim = np.column_stack((np.cos(tops), np.sin(tops)))
    depth = 1 / (abs(rim) / factor.lobe_width).sum(axis=1, keepdims=True)
    # An upper bound: the array factor at the horizon, with the gain from half a lobe inside it.
    estimates = power[index] * boost * sketch(*(rim * (1 - depth / 2)).T)
    above = estimates > floor
    return Seeds((rim * (1 - depth / 1000))[above], estimates[above])


def _fit_lobes(
    power: NDArray[Any], index: NDArray[np.intp], stride: NDArray[np.intp] | int
) -> tuple[Reals, Reals]:
    """How much higher than each sampled maximum its lobe's top is, and how many samples away.

    Fits A cos(ω(x - x₀)) to three amplitudes, which is exact for a sinusoidal lobe.
    """
    height = power[index].astype(float)
    before, after = np.sqrt(power[index - stride] / height), np.sqrt(power[index + stride] / height)
    mean, tilt = (after + before) / 2, (after - before) / 2
    sag = np.maximum(1 - mean, 1e-12)
    return 1 + tilt**2 / (sag * (1 + mean)), tilt / (2 * sag)
