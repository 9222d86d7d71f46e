"""Half-power beamwidths along great circles through the peak."""

from collections.abc import Callable

import numpy as np

from apab.numeric import Reals

_GROWTH = 0.12
_MAX_STEP_RAD = np.radians(2)
_STEPS_PER_BATCH = 20
_SUBDIVISIONS = np.linspace(0, 1, 9)


def beam_axes(theta_deg: float, phi_deg: float) -> tuple[Reals, Reals, Reals]:
    """The unit vectors r̂ (the beam), θ̂ (along its scan plane) and φ̂ (across it)."""
    theta, phi = np.radians(theta_deg), np.radians(phi_deg)
    outward = np.array([np.cos(phi), np.sin(phi), 0])
    up = np.array([0, 0, 1])
    return (
        np.sin(theta) * outward + np.cos(theta) * up,
        np.cos(theta) * outward - np.sin(theta) * up,
        np.array([-np.sin(phi), np.cos(phi), 0]),
    )


def great_circle(start: Reals, heading: Reals, angle_rad: Reals) -> Reals:
    """Unit vectors [..., 3] at `angle_rad` from `start` towards the perpendicular `heading`."""
    return np.cos(angle_rad)[..., None] * start + np.sin(angle_rad)[..., None] * heading


def half_power_widths_deg(
    relative_power: Callable[[Reals], Reals], theta_deg: float, phi_deg: float, lobe_width: float
) -> tuple[float | None, float | None]:
    """Widths in the scan plane and across it; None where the pattern never falls to half.

    `relative_power` takes unit vectors [..., 3], and is 1 at the peak (`theta_deg`, `phi_deg`).
    """
    peak, along, across = beam_axes(theta_deg, phi_deg)
    headings = np.array([along, -along, across, -across])[:, None]

    def excess(sides: Reals, angle: Reals) -> Reals:
        return relative_power(great_circle(peak, sides, angle)) - 0.5

    inside, outside = np.zeros(4), np.full(4, np.nan)
    angle = 0.15 * lobe_width
    # Walk outwards in growing steps, since a fan beam may be thousands of lobe widths wide.
    while (open_sides := np.flatnonzero(np.isnan(outside))).size and angle < 2 * np.pi:
        growing = angle * (1 + _GROWTH) ** np.arange(_STEPS_PER_BATCH) * _GROWTH
        steps = np.minimum(growing, _MAX_STEP_RAD)
        angles = np.concatenate(([inside[open_sides[0]]], angle + steps.cumsum()))
        below = excess(headings[open_sides], angles[1:]) < 0
        found, first = below.any(axis=1), below.argmax(axis=1)
        inside[open_sides] = np.where(found, angles[first], angles[-1])
        outside[open_sides[found]] = angles[first[found] + 1]
        angle = angles[-1]

    edges = np.full(4, np.nan)
    closed = np.flatnonzero(~np.isnan(outside))
    if closed.size:
        low, high, side = inside[closed], outside[closed], np.arange(len(closed))
        for _ in range(2):
            angles = low[:, None] + (high - low)[:, None] * _SUBDIVISIONS
            level = excess(headings[closed], angles)
            first = (level[:, 1:] < 0).argmax(axis=1)
            low, high = angles[side, first], angles[side, first + 1]
        above, under = level[side, first], level[side, first + 1]
        edges[closed] = low + (high - low) * above / (above - under)
    scan, cross = np.degrees(edges.reshape(2, 2).sum(axis=1)).tolist()
    return (None if np.isnan(scan) else scan, None if np.isnan(cross) else cross)
