"""Seeded random designs, each held to the stated accuracy against direct summation."""

import os

import numpy as np
import pytest
from brute_force import BruteForce, cosine_gain, isotropic_gain, unit_vector

from apab.array import ArrayPattern
from apab.spec.array import ArrayDesign

WAVELENGTH_M = 0.03
DESIGNS = int(os.environ.get("APAB_RANDOM_DESIGNS", "24"))


def random_design(seed):
    rng = np.random.default_rng(seed)
    element = str(rng.choice(["cosine", "cosine", "isotropic"]))
    # An isotropic line has a cone for a beam, so its peak is no single point: see test_pattern.
    nx, ny = rng.integers(4 if element == "isotropic" else 1, 13, 2).tolist()
    pitch = rng.uniform(*[(0.1, 0.5), (0.45, 0.65), (0.6, 1.4)][rng.integers(3)], 2)
    taper = str(rng.choice(["uniform", "taylor", "chebyshev", "kaiser", "hamming", "blackman"]))
    failed = rng.choice(nx * ny, nx * ny // 12, replace=False) if rng.random() < 0.2 else []
    return ArrayDesign(
        nx=nx,
        ny=ny,
        freq_hz=299_792_458 / WAVELENGTH_M,
        dx_m=pitch[0] * WAVELENGTH_M,
        dy_m=pitch[1] * WAVELENGTH_M,
        element=element,
        steer_theta_deg=rng.uniform(1, 85),
        steer_phi_deg=rng.uniform(0, 360),
        taper=taper,
        sidelobe_db=rng.uniform(18, 70) if taper in ("taylor", "chebyshev", "kaiser") else None,
        phase_bits=int(rng.integers(2, 7)) if rng.random() < 0.4 else None,
        failed_elements=list(map(int, failed)),
    )


@pytest.mark.parametrize("seed", range(DESIGNS))
def test_figures_match_brute_force(seed):
    design = random_design(seed)
    pattern = ArrayPattern(design)
    gain = isotropic_gain if design.element == "isotropic" else cosine_gain
    exact = BruteForce(pattern.weights, pattern.positions_m / WAVELENGTH_M, gain)
    commanded = unit_vector(*np.radians([design.steer_theta_deg, design.steer_phi_deg]))
    peak = exact.polish(commanded)
    mean = exact.mean_power()

    found = unit_vector(*np.radians(pattern.main_beam.angles_deg))
    assert np.degrees(np.linalg.norm(found - peak)) < 0.01
    assert pattern.directivity_dbi == pytest.approx(
        10 * np.log10(exact.power(peak) / mean), abs=1e-3
    )
    assert pattern.realized_gain_dbi == pytest.approx(
        10 * np.log10(exact.power(commanded) / mean), abs=1e-3
    )
    assert pattern.sidelobe_level_db == pytest.approx(exact.sidelobe_level_db(peak), abs=0.02)
    # A single element's peak is the zenith, which names no plane, and its beam is round.
    across = np.cross([0, 0, 1], peak if peak[2] < 1 - 1e-9 else commanded)
    across /= np.linalg.norm(across)
    widths = [exact.beamwidth_deg(peak, heading) for heading in (np.cross(across, peak), across)]
    assert list(pattern.beamwidths_deg) == pytest.approx(widths, abs=0.01)
