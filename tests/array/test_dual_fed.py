"""An imported element with two feeds, against crossed dipoles in closed form."""

import csv

import numpy as np
import pytest
from pattern_files import FREQ_HZ, WAVELENGTH_M, db, dipole, direction, ffd, ffe, ffs, gain_table
from samples import LINK

from apab.errors import InputError
from apab.formats.touchstone import encode_touchstone
from apab.network import Network

THETA, PHI = np.arange(0, 181, 7.5), np.arange(0, 361, 10.0)
BEAM = np.array(41.0), np.array(28.0)
GRID = {"nx": 4, "ny": 2, "freq_hz": FREQ_HZ, "steer_theta_deg": 41, "steer_phi_deg": 28}
ALONE = GRID | {"nx": 1, "ny": 1}
TRACKING = {"polarization": "rhcp", "polarization_tracking": True}
CROSSED = np.eye(3)[:2]
# Neither square to each other nor equally efficient, and one is behind a longer line.
SKEWED = np.array([[0.9, 0.1, 0], [0.2j, 0.6j, 0.1j]])


def of_moment(moment):
    """|E|² is the realised gain, and |moment|² the efficiency."""
    return lambda t, p: np.linalg.norm(moment) * dipole(t, p, moment)


def files_of(moments, **options):
    return [ffd(of_moment(moment), THETA, PHI, radiated_w=1, **options) for moment in moments]


@pytest.fixture
def ports(folder):
    """The fields of an array that name these files as its element's two feeds."""

    def saved(contents, **options):
        for number, content in enumerate(contents, 1):
            (folder / f"port_{number}.txt").write_text(content)
        path = "port_*.txt" if contents[1:] else "port_1.txt"
        return {"element": path, "element_options": {"dual_fed": True, **options}}

    return saved


@pytest.mark.parametrize(
    "drive",
    [
        {"polarization": "y"},
        {"polarization": "lhcp"},
        TRACKING,
        {"feed_amplitudes": [1, 0.7], "feed_phases_deg": [0, -70]},
        {"polarization": "rhcp", "feed_amplitudes": [1, 0.6], "sequential_rotation": True},
        TRACKING | {"sequential_rotation": True},
        TRACKING | {"cylinder_radius_m": WAVELENGTH_M, "active_angle_deg": 60},
    ],
)
def test_files_of_crossed_dipoles_give_the_ideal_ones_figures(call, ports, drive):
    ideal = call("pattern_compute", **GRID | drive, element="short_dipole")
    imported = call("pattern_compute", **GRID | drive, **ports(files_of(CROSSED)))
    for figure in ("directivity_dbi", "realized_gain_dbi", "co_polar_gain_dbi"):
        assert imported[figure] == pytest.approx(ideal[figure], abs=0.003)
    if (ideal.get("axial_ratio_db") or 100) < 30:
        assert imported["axial_ratio_db"] == pytest.approx(ideal["axial_ratio_db"], abs=0.003)


@pytest.mark.filterwarnings("error")
def test_a_large_rotated_array_is_summed_as_a_flat_one(call, ports):
    """Element by element, this takes minutes."""
    array = GRID | TRACKING | {"nx": 40, "ny": 40, "sequential_rotation": True}
    ideal = call("pattern_compute", **array, element="short_dipole")
    imported = call("pattern_compute", **array, **ports(files_of(CROSSED)))
    for figure in ("directivity_dbi", "sidelobe_level_db"):
        assert imported[figure] == pytest.approx(ideal[figure], abs=0.003)


@pytest.mark.parametrize("embedded", [False, True])
@pytest.mark.parametrize("phase_deg", [90, -90])
def test_the_gain_is_that_of_the_two_moments_summed(call, ports, embedded, phase_deg):
    drive = {"feed_amplitudes": [0.6, 0.8], "feed_phases_deg": [0, phase_deg]}
    result = call("pattern_compute", **ALONE, **drive, **ports(files_of(SKEWED), embedded=embedded))
    moment = np.array([0.6, 0.8j * np.sign(phase_deg)]) @ SKEWED
    gain = np.sum(abs(of_moment(moment)(*BEAM)) ** 2)
    assert result["realized_gain_dbi"] == pytest.approx(db(gain), abs=0.002)


def test_a_network_takes_the_place_of_the_mismatch_of_the_feed_in_use(call, folder, ports):
    own = np.array([[0.1, 0.2], [0.2, 0.7]]) + 0j
    network = Network(np.array([FREQ_HZ]), np.kron(np.eye(8), own)[None], np.full((1, 16), 50 + 0j))
    (folder / "array.s16p").write_bytes(encode_touchstone(network))
    array = GRID | ports(files_of(SKEWED)) | {"feed_amplitudes": [1, 0]}
    coupled = call("pattern_compute", **array, coupling="array.s16p")
    alone = call("pattern_compute", **array)
    assert coupled["realized_gain_dbi"] == pytest.approx(alone["realized_gain_dbi"], abs=1e-3)


@pytest.mark.parametrize("turned", [False, True])
@pytest.mark.parametrize("imported", [False, True])
def test_an_exported_table_makes_each_beam_right_handed(call, folder, ports, imported, turned):
    moments = SKEWED if imported else CROSSED
    element = ports(files_of(moments), embedded=True) if imported else {"element": "short_dipole"}
    array = {"nx": 2, "ny": 2, "freq_hz": FREQ_HZ, "sequential_rotation": turned}
    swept = call("pattern_sweep", **array, **element, **TRACKING, theta_deg=[20, 55], phi_deg=[28])
    path = folder / call("io_export", design=swept["id"], output_path="beams.csv")["output_path"]
    rows = list(csv.DictReader(path.read_text().splitlines()))
    table = {name: np.array([float(row[name]) for row in rows]) for name in rows[0]}
    theta, phi = table["steer_theta_deg"], table["steer_phi_deg"]
    places = np.c_[table["x_m"], table["y_m"], table["z_m"]] / WAVELENGTH_M
    waves = (table["real"] + 1j * table["imag"]) * np.exp(
        2j * np.pi * np.vecdot(direction(theta, phi), places)
    )
    fields = sum(
        (waves * table[f"feed{n}_amplitude"] * 1j ** (table[f"feed{n}_phase_deg"] / 90))[:, None]
        * of_moment(moment)(theta, phi - table.get("rotation_deg", 0))
        for n, moment in enumerate(moments)
    )
    for beam in fields.reshape(2, 4, 2):
        # Every element is right-handed, and in step with the first.
        along = beam[0, 0] / abs(beam[0, 0]) * np.array([1, -1j]) / 2**0.5
        assert beam / np.linalg.norm(beam, axis=1)[:, None] == pytest.approx(
            np.tile(along, (4, 1)), abs=1e-3
        )
    (folder / "beam.csv").write_text("\n".join(path.read_text().splitlines()[:5]))
    assert call("pattern_compute", nx=2, ny=2, freq_hz=FREQ_HZ, weights="beam.csv")["id"]


@pytest.mark.parametrize(("write", "efficiency"), [(ffs, 0.6), (ffe, 0.75)])
def test_other_programs_files_serve_in_a_budget(call, ports, write, efficiency):
    files = [write(of_moment(moment), THETA, PHI) for moment in CROSSED]
    # Feko puts a model's requests in one file.
    files = files if write is ffs else [files[0] + files[1].replace("Sphere", "Second")]
    ideal = call("system_evaluate", **GRID, **LINK, **TRACKING, element="short_dipole")
    imported = call("system_evaluate", **GRID, **LINK, **TRACKING, **ports(files))
    assert imported["eirp_dbw"] == pytest.approx(ideal["eirp_dbw"] + db(efficiency), abs=0.003)


def test_fields_of_no_known_gain_keep_their_ratio_between_frequencies(call, ports):
    # Too strong to be for 1 W, so they give no gain.
    files = files_of(CROSSED * [[10], [5]], freqs=(0.9 * FREQ_HZ, 1.1 * FREQ_HZ))
    at_zenith = {"nx": 1, "ny": 1, "freq_hz": FREQ_HZ, "feed_phases_deg": [0, -90]}
    result = call("pattern_compute", **at_zenith, **ports(files))
    assert result["axial_ratio_db"] == pytest.approx(db(4), abs=0.002)


def test_feeds_with_different_origins_bring_a_warning(call, ports):
    def shifted(t, p):
        return dipole(t, p, CROSSED[1]) * np.exp(1j * np.pi * direction(t, p)[..., :1])

    result = call("pattern_compute", **GRID, **ports([ffd(dipole), ffd(shifted)]))
    assert any("0.5 wavelengths apart" in warning for warning in result["warnings"])


@pytest.mark.parametrize(
    ("contents", "options", "message"),
    [
        ([ffd(dipole), ffd()], {"dual_fed": False}, "give dual_fed instead"),
        ([ffd(dipole), ffd()], {"phase_reference": "element"}, "only one element"),
        ([ffd()], {}, "needs two patterns.*there are 1"),
        ([ffd()] * 3, {}, "needs two patterns.*there are 3"),
        ([ffd(), ffd(radiated_w=0.3)], {}, "nearly the same field"),
        ([gain_table()] * 2, {}, "has no phase"),
    ],
)
def test_what_is_not_two_feeds_is_refused(call, ports, contents, options, message):
    with pytest.raises(InputError, match=message):
        call("pattern_compute", **GRID, **ports(contents, **options))
