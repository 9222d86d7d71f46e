"""Cells and short cuts that the unit-cell tests share. Lengths are given in millimetres."""

import numpy as np

from apab.constants import SPEED_OF_LIGHT
from apab.spec.cell import Sweep, UnitCell
from apab.unitcell import solve_sweep

MM = 1e-3


def layer(thickness, eps_r, tan_delta=0.0):
    return {"thickness_m": thickness * MM, "eps_r": eps_r, "tan_delta": tan_delta}


def patch(length, width, x=0.0, y=0.0, on=0):
    sizes = {"length_m": length, "width_m": width, "x_m": x, "y_m": y}
    return {"layer": on} | {name: size * MM for name, size in sizes.items()}


def probe(x, y=0.0, radius=0.1, on=0):
    return {"kind": "probe", "patch": on, "x_m": x * MM, "y_m": y * MM, "radius_m": radius * MM}


def gap(length, on=0):
    return {"kind": "gap", "patch": on, "gap_m": length * MM}


def fed_patch(**changes):
    """A lossless probe-fed patch for 28 GHz."""
    fields = {
        "dx_m": 5.35 * MM,
        "dy_m": 5.35 * MM,
        "layers": [layer(0.508, 2.2)],
        "patches": [patch(3.3, 3.8)],
        "feeds": [probe(0.75)],
    }
    return UnitCell(**fields | changes)


def printed_dipole(**changes):
    """Pozar and Schaubert's half-wave-spaced printed dipole, at 10 GHz."""
    wavelength = SPEED_OF_LIGHT / 10e9 / MM
    fields = {
        "dx_m": wavelength / 2 * MM,
        "dy_m": wavelength / 2 * MM,
        "layers": [layer(0.19 * wavelength, 2.55)],
        "patches": [patch(0.39 * wavelength, 0.01 * wavelength)],
        "feeds": [gap(0.01 * wavelength)],
    }
    return UnitCell(**fields | changes)


def solve(cell, freq_hz, theta_deg=0.0, phi_deg=0.0, **options):
    sweep = Sweep(freq_start_hz=freq_hz, theta_deg=theta_deg, phi_deg=phi_deg)
    return solve_sweep(cell, sweep, **options)


def outgoing_power(response):
    """The power that leaves by every port, for a unit wave into each: [f, scan, pol, j]."""
    return (np.abs(response.S) ** 2 + np.abs(response.S_cross) ** 2).sum(axis=-2)
