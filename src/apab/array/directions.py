"""Conversion between angles and direction cosines."""

import math


def direction_cosines(theta_deg: float, phi_deg: float) -> tuple[float, float]:
    sine, phi = math.sin(math.radians(theta_deg)), math.radians(phi_deg)
    return sine * math.cos(phi), sine * math.sin(phi)


def angles_deg(u: float, v: float) -> tuple[float, float]:
    """θ in [0, 90] and φ in [0, 360) of a direction in front of the array; φ is 0 at broadside."""
    sine = min(math.hypot(u, v), 1.0)
    if sine < 1e-5:
        return 0.0, 0.0
    # Rounded first, so that a beam a rounding error below the seam reads 0 rather than 360.
    return math.degrees(math.asin(sine)), round(math.degrees(math.atan2(v, u)), 4) % 360
