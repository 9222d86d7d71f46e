"""Several beams from one set of weights."""

import numpy as np

from apab.array.directions import unit_vectors
from apab.array.pattern import ArrayPattern
from apab.array.radiation.phasors import phasors
from apab.errors import InputError
from apab.spec.synthesis import Beams


def superpose(pattern: ArrayPattern, beams: Beams) -> ArrayPattern:
    """The sum of the pattern's weights steered each way, in phase at the array's centre.

    The first beam becomes the commanded one.
    """
    pattern.channels.require_phase_shifters()
    directions = unit_vectors(*np.array(beams.beam_directions).T)
    places = pattern.layout.centred_m / pattern.design.wavelength_m
    levels_db = beams.beam_levels_db or np.zeros(len(directions))
    weights = np.zeros(pattern.n_elements, dtype=complex)
    patterns: list[ArrayPattern] = []
    for index, (theta_deg, phi_deg) in enumerate(beams.beam_directions):
        try:
            patterns.append(pattern.steered(theta_deg, phi_deg))
        except InputError as error:
            remedy = error.problems[0].remedy
            raise InputError(f"beam_directions[{index}]", [theta_deg, phi_deg], remedy) from None
        beam = patterns[-1].ideal_weights
        phase = np.angle(beam @ phasors(places @ directions[index], single=True))
        weights += beam * np.exp(-1j * phase) * 10 ** (levels_db[index] / 20)
    if abs(weights).max() < 1e-9:
        raise InputError("beam_directions", beams.beam_directions, "cancel; move one of them.")
    return patterns[0].reweighted(weights, beams=directions)
