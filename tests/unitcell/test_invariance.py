"""Two descriptions of one array give one answer, and that answer obeys the laws of networks."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from unitcell.cells import (
    MM,
    fed_patch,
    gap,
    layer,
    outgoing_power,
    patch,
    printed_dipole,
    probe,
    solve,
)

from apab.constants import SPEED_OF_LIGHT
from apab.spec.cell import UnitCell
from apab.unitcell import TOLERANCE
from apab.unitcell.lattice import ScanPoints, wavenumber
from apab.unitcell.solvers import converge

few = settings(derandomize=True, deadline=None, max_examples=4)


def skewed_patch(scale=1.0, x=0.0, y=0.0):
    return UnitCell(
        dx_m=5.3 * scale * MM,
        dy_m=4.9 * scale * MM,
        layers=[layer(0.5 * scale, 2.2), layer(0.2 * scale, 3.5)],
        patches=[patch(3.1 * scale, 3.6 * scale, x, y)],
        feeds=[probe(0.8 * scale + x, 0.5 * scale + y, 0.1 * scale)],
    )


@few
@given(st.floats(0.3, 30))
def test_scaling_with_the_wavelength(scale):
    original, scaled = (solve(skewed_patch(s), 28e9 / s, 35, 20) for s in (1, scale))
    assert np.abs(scaled.S - original.S).max() < 1e-5


@few
@given(st.floats(-1, 1), st.floats(-0.6, 0.6))
def test_moving_the_metal_only_moves_the_phase_centre(x, y):
    original = solve(skewed_patch(), 28e9, 35, 20).S[0, 0]
    moved = solve(skewed_patch(x=x, y=y), 28e9, 35, 20).S[0, 0]
    kt = 2 * np.pi * 28e9 / SPEED_OF_LIGHT * np.sin(np.radians(35))
    advance = np.exp(1j * kt * MM * (x * np.cos(np.radians(20)) + y * np.sin(np.radians(20))))
    assert np.abs(moved - original * [[1, 1 / advance], [advance, 1]]).max() < 1e-5


@pytest.mark.parametrize(
    ("feed", "turned_feed", "width"),
    [(probe(0.8, 0.5), probe(-0.5, 0.8), 3.6), (gap(0.2), gap(0.2), 0.3)],
)
def test_a_quarter_turn(feed, turned_feed, width):
    cell = fed_patch(dy_m=4.9 * MM, patches=[patch(3.1, width)], feeds=[feed])
    turned = fed_patch(dx_m=4.9 * MM, patches=[patch(width, 3.1)], feeds=[turned_feed])
    assert np.abs(solve(turned, 28e9, 35, 110).S - solve(cell, 28e9, 35, 20).S).max() < 1e-5


def test_splitting_a_layer_and_adding_air():
    split = fed_patch(
        layers=[layer(0.2, 2.2), layer(0.308, 2.2), layer(7, 1)], patches=[patch(3.3, 3.8, on=1)]
    )
    whole, parts = (solve(c, 28e9, 40, 30).Gamma_active.item() for c in (fed_patch(), split))
    assert parts == pytest.approx(whole, abs=1e-3)


@pytest.mark.parametrize(("lattice", "shift"), [("rectangular", 0.0), ("triangular", 4.0)])
def test_two_rows_as_one_supercell(lattice, shift):
    common = {"dx_m": 8 * MM, "layers": [layer(0.508, 2.2)]}
    single = UnitCell(
        **common, dy_m=4.6 * MM, lattice=lattice, patches=[patch(3.3, 3.8)], feeds=[probe(0.8, 0.3)]
    )
    centres = np.array([[-2, -2.3], [shift - 2, 2.3]])
    double = UnitCell(
        **common,
        dy_m=9.2 * MM,
        patches=[patch(3.3, 3.8, x, y) for x, y in centres],
        feeds=[probe(x + 0.8, y + 0.3, on=i) for i, (x, y) in enumerate(centres)],
    )
    kt = 2 * np.pi * 28e9 / SPEED_OF_LIGHT * 0.5 * np.array([0.5, 0.75**0.5])
    drive = np.exp(-1j * centres * MM @ kt)
    active = solve(double, 28e9, 30, 60).S[0, 0, 0, :2, :2] @ drive / drive
    assert active == pytest.approx([solve(single, 28e9, 30, 60).Gamma_active.item()] * 2, abs=2e-4)


@pytest.mark.parametrize("theta", [30, 55])
def test_three_skewed_rows_as_one_supercell(theta):
    common = {"dx_m": 6 * MM, "layers": [layer(1.2, 2.2)]}
    single = UnitCell(
        **common,
        dy_m=3 * MM,
        lattice="skewed",
        skew_m=2 * MM,
        patches=[patch(1.5, 2.6)],
        feeds=[probe(0.1, 0.6)],
    )
    centres = np.array([[-2, -3], [0, 0], [2, 3]])
    triple = UnitCell(
        **common,
        dy_m=9 * MM,
        patches=[patch(1.5, 2.6, x, y) for x, y in centres],
        feeds=[probe(x + 0.1, y + 0.6, on=i) for i, (x, y) in enumerate(centres)],
    )
    kt = 2 * np.pi * 33e9 / SPEED_OF_LIGHT * np.sin(np.radians(theta)) * np.array([0.8, 0.6])
    drive, phi = np.exp(-1j * centres * MM @ kt), np.degrees(np.arctan2(0.6, 0.8))
    active = solve(triple, 33e9, theta, phi).S[0, 0, 0, :3, :3] @ drive / drive
    expected = solve(single, 33e9, theta, phi).Gamma_active.item()
    assert active == pytest.approx([expected] * 3, abs=2e-4)


def test_the_ground_plane_acts_as_an_image():
    # Two strips driven in antiphase leave no tangential field on the plane between them.
    grounded = printed_dipole()
    slab, strip = grounded.layers[0], grounded.patches[0]
    mirrored = printed_dipole(
        ground_plane=False,
        layers=[layer(1, 1), slab, slab],
        patches=[strip, strip.model_copy(update={"layer": 2})],
        feeds=[grounded.feeds[0], grounded.feeds[0].model_copy(update={"patch": 1})],
    )
    pair = solve(mirrored, 10e9, 30, 40)
    odd = pair.S[0, 0, 0, 1, 1] - pair.S[0, 0, 0, 1, 0]
    assert odd == pytest.approx(solve(grounded, 10e9, 30, 40).Gamma_active.item(), abs=1e-3)
    assert outgoing_power(pair) == pytest.approx(1, abs=1e-6)


@few
@given(st.floats(22e9, 28e9), st.floats(1, 70), st.floats(-180, 180))
def test_dual_fed_stacked_patch_is_lossless_and_reciprocal(freq_hz, theta, phi):
    cell = fed_patch(
        layers=[layer(0.4, 2.2), layer(0.5, 1.1)],
        patches=[patch(3.3, 3.4), patch(3.6, 3.2, 0.2, -0.1, on=1)],
        feeds=[probe(0.9), probe(0.1, -0.8)],
    )
    # So few points are each solved in full, with no use of reciprocity.
    points = ScanPoints.of(
        wavenumber(freq_hz), np.sin(np.radians([theta, -theta])), np.radians(phi)
    )
    forward, backward = converge(cell, points, None, TOLERANCE, lambda _: None).scattering
    assert (np.abs(forward) ** 2).sum(axis=0) == pytest.approx(1, abs=1e-6)
    assert np.abs(forward - backward.T).max() < 1e-6


def test_a_probe_may_pass_beside_a_lower_patch():
    cell = fed_patch(
        layers=[layer(0.3, 2.2), layer(0.3, 2.2)],
        patches=[patch(3.3, 3.8, on=1), patch(1.5, 3, x=-1)],
    )
    assert outgoing_power(solve(cell, 28e9, 20, 45)) == pytest.approx(1, abs=1e-6)


def test_the_reference_impedance_does_not_change_the_antenna():
    usual, other = (solve(fed_patch(z0_ohm=z0), 28e9, 30) for z0 in (50, 75))
    z = usual.Z_active.item()
    assert other.Z_active.item() == pytest.approx(z, rel=1e-6)
    assert other.Gamma_active.item() == pytest.approx((z - 75) / (z + 75), abs=1e-6)
