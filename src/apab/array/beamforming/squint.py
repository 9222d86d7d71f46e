"""Where to look for a pattern's beams, once steering and squint have moved them."""

import numpy as np

from apab.array.directions import in_front, normalised, tangents
from apab.array.geometry.layout import Layout
from apab.array.radiation.field import phase_spread
from apab.numeric import Reals


def resteered(directions: Reals, made_for: Reals, commanded: Reals) -> Reals:
    """A phase ramp slides a flat array's whole pattern in (u, v). What leaves sight is dropped."""
    points = directions[:, :2] + (commanded - made_for)[:2]
    return in_front(points[np.hypot(*points.T) <= 1 + 1e-9])


def squinted(
    directions: Reals, ratio: float, held: Reals | None, layout: Layout, amplitudes: Reals
) -> Reals:
    """With phases set for `ratio` times the frequency. Delays may keep one direction `held`."""
    lag = (ratio - 1) * (directions if held is None else directions - held)
    if layout.planar:
        return in_front((directions + lag)[:, :2] * (1 - 1e-6))
    # The step across the beam that best undoes the phase error over the aperture.
    across = tangents(directions)
    pull = across @ phase_spread(layout.centred_m, amplitudes)
    steps = np.linalg.pinv(pull @ across.swapaxes(1, 2), rcond=1e-9) @ pull @ lag[..., None]
    return normalised(directions + (steps * across).sum(axis=1))
