"""The complex weight of each element: taper, steering, phase quantisation and failures."""

import numpy as np

from apab.array.directions import direction_cosines
from apab.array.taper import taper
from apab.errors import InputError
from apab.numeric import Complexes
from apab.spec.array import ArrayDesign


def excitation(design: ArrayDesign) -> Complexes:
    """Weights [ix, iy] = a e^{-jk(x u₀ + y v₀)}, with phase zero at element 0 and max a = 1."""
    shape = design.model_dump(include={"sidelobe_db", "nbar"}, exclude_none=True)
    amplitudes = np.outer(*(taper(design.taper, n, **shape) for n in (design.nx, design.ny)))

    u, v = direction_cosines(design.steer_theta_deg, design.steer_phi_deg)
    pitch_x, pitch_y = design.pitch_wavelengths
    turns_x = -pitch_x * u * np.arange(design.nx)
    turns_y = -pitch_y * v * np.arange(design.ny)
    if design.phase_bits is None:
        phasors = np.outer(np.exp(2j * np.pi * turns_x), np.exp(2j * np.pi * turns_y))
    else:
        states = 2**design.phase_bits
        # The nudge sends every tie the same way, whatever its rounding error.
        codes = np.floor(np.add.outer(turns_x, turns_y) * states + (0.5 + 1e-7)).astype(int)
        phasors = np.exp(2j * np.pi * np.arange(states) / states)[codes % states]

    weights = np.asarray(amplitudes * phasors, dtype=complex)
    weights.flat[list(design.failed_elements)] = 0
    if not weights.any():
        remedy = "no driven element is left; list fewer."
        raise InputError("failed_elements", design.failed_elements, remedy)
    return weights
