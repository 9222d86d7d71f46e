"""Whether an element's pattern has features too sharp for the array's beam."""

import numpy as np

from apab.array.directions import height
from apab.array.pattern import ArrayPattern
from apab.array.radiation.planar import PlanarField
from apab.numeric import decibels, squared_magnitude

_MAIN_LOBE = np.linspace(-2, 2, 121)
_GRAZING_COSINE = np.cos(np.radians(75))


def element_ripple_db(pattern: ArrayPattern) -> float:
    """How much the element's efficiency, gain / cos θ, varies over a flat array's main lobe."""
    field = pattern.integrate().sketch
    if not isinstance(field, PlanarField):
        return 0.0
    u, v = pattern.aims[0, :2, None] + np.outer(field.lobe_widths, _MAIN_LOBE)
    power = squared_magnitude(field.factor.on_grid(u, v)[0])
    cos_theta = height(u[:, None], v)
    within = (power > 0.03 * power.max()) & (cos_theta > _GRAZING_COSINE)
    if not within.any():
        return 0.0
    efficiency = field.radiator.gain(u[:, None], v, cos_theta)[within] / cos_theta[within]
    return float(np.ptp(decibels(np.maximum(efficiency, 1e-4 * efficiency.max()))))
