"""Hill climbing on a power pattern, for many starting directions at once."""

import numpy as np

from apab.array.element import Element
from apab.array.factor import ArrayFactor
from apab.numeric import Reals

# In lobe widths: short enough that a step does not cross a null into the next lobe.
_MAX_STEP = 0.2
_MAX_ITERATIONS = 300
_FLAT = 1e-9
_TINY = 1e-300

_STENCIL = np.array([(0, 0), (1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, -1)], dtype=float)
_FIRST_DIFFERENCES = np.array([[0, 1, -1, 0, 0, 0, 0], [0, 0, 0, 1, -1, 0, 0]]).T / 2
_MIXED = [1, -0.5, -0.5, -0.5, -0.5, 0.5, 0.5]
_SECOND_DIFFERENCES = np.array([[-2, 1, 1, 0, 0, 0, 0], _MIXED, _MIXED, [-2, 0, 0, 1, 1, 0, 0]]).T


def climb(
    factor: ArrayFactor, element: Element, starts: Reals, tolerance: float
) -> tuple[Reals, Reals]:
    """The local maximum of gain × |AF|² in visible space that is reached from each start.

    Newton's method on the pattern's logarithm, within a trust region, until a step would gain
    less than `tolerance`. Takes (u, v) as [start, 2]; returns the peaks' (u, v) and power.
    """
    scale = factor.lobe_width
    peaks = _into_visible_space(starts)
    level, gradient, hessian = _log_pattern(factor, element, peaks)
    reach = np.full(len(peaks), _MAX_STEP)
    for _ in range(_MAX_ITERATIONS):
        slope, curvature = gradient * scale, hessian * np.outer(scale, scale)
        if element.isotropic:
            _hold_to_horizon(peaks, scale, slope, curvature)
        step, promise = _newton_step(slope, curvature, reach)
        moving = np.flatnonzero(promise > tolerance)
        if not moving.size:
            break
        trial = _into_visible_space(peaks[moving] + step[moving] * scale)
        new_level, new_gradient, new_hessian = _log_pattern(factor, element, trial)
        better = new_level > level[moving]
        taken = np.hypot(step[moving, 0], step[moving, 1])
        reach[moving] = np.where(better, np.minimum(2 * reach[moving], _MAX_STEP), taken / 4)
        moved = moving[better]
        peaks[moved], level[moved] = trial[better], new_level[better]
        gradient[moved], hessian[moved] = new_gradient[better], new_hessian[better]
    return peaks, np.exp(level)


def _into_visible_space(points: Reals) -> Reals:
    return points / np.maximum(np.hypot(points[:, :1], points[:, 1:]), 1)


def _log_pattern(
    factor: ArrayFactor, element: Element, points: Reals
) -> tuple[Reals, Reals, Reals]:
    """ln(gain |AF|²) at each point, with its gradient [point, 2] and Hessian [point, 2, 2]."""
    derivatives = factor.derivatives(points[:, 0], points[:, 1])
    field = derivatives[:, 0, 0] + 1e-60
    first = derivatives[:, (1, 0), (0, 1)] / field[:, None]
    second = derivatives[:, ((2, 1), (1, 0)), ((0, 1), (1, 2))] / field[:, None, None]
    level = 2 * np.log(abs(field))
    gradient = 2 * first.real
    hessian = 2 * (second - first[:, :, None] * first[:, None, :]).real
    if not element.isotropic:
        # Differences of the element's gain, on a stencil that stays clear of the horizon.
        spacing = np.clip((1 - np.hypot(points[:, :1], points[:, 1:])) / 100, 1e-12, 1e-4)
        stencil = points[:, None] + spacing[:, None] * _STENCIL
        log_gain = np.log(element.gain(stencil[..., 0], stencil[..., 1]) + _TINY)
        change = log_gain - log_gain[:, :1]
        level += log_gain[:, 0]
        gradient += change @ _FIRST_DIFFERENCES / spacing
        hessian += (change @ _SECOND_DIFFERENCES / spacing**2).reshape(-1, 2, 2)
    return level, gradient, hessian


def _hold_to_horizon(points: Reals, scale: Reals, slope: Reals, curvature: Reals) -> None:
    """Where the pattern still rises at the horizon, leave only its variation along the horizon."""
    outward = (slope / scale * points).sum(axis=1)
    held = np.flatnonzero((np.hypot(*points.T) > 1 - 1e-12) & (outward > 0))
    normal = points[held] * scale
    normal /= np.linalg.norm(normal, axis=1, keepdims=True)
    radial = normal[:, :, None] * normal[:, None, :]
    tangential = np.eye(2) - radial
    lagrangian = curvature[held] - outward[held, None, None] * np.diag(scale**2)
    slope[held] = np.einsum("kij,kj->ki", tangential, slope[held])
    curvature[held] = tangential @ lagrangian @ tangential - radial


def _newton_step(slope: Reals, curvature: Reals, reach: Reals) -> tuple[Reals, Reals]:
    """An uphill step of at most `reach` along each principal axis, and the rise it promises."""
    principal, axes = np.linalg.eigh(curvature)
    rise = np.einsum("kij,ki->kj", axes, slope)
    # Where the pattern curves upwards, go the whole way: that also leaves a saddle point.
    length = np.where(principal > 1e3 * _FLAT, np.inf, abs(rise) / np.maximum(-principal, _FLAT))
    step = np.copysign(np.minimum(length, reach[:, None]), rise)
    promise = (step * (rise + principal * step / 2)).sum(axis=1)
    return np.einsum("kij,kj->ki", axes, step), promise
