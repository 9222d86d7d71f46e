import csv
import json
import shutil

import h5py
import numpy as np
import pytest
import xarray
from pattern_files import FREQ_HZ, cst_ascii, ffs, gain_table
from samples import ARRAY, CELL, LINK, SWEEP

from apab.constants import SPEED_OF_LIGHT
from apab.errors import InputError
from apab.formats.project_file import Project
from apab.runs.bundle import Run
from apab.tools.dispatcher import Dispatcher

FIGURES = ("directivity_dbi", "realized_gain_dbi", "sidelobe_level_db", "hpbw_scan_plane_deg")
STEERED = {**ARRAY, "steer_theta_deg": 30, "steer_phi_deg": 40}


@pytest.fixture
def exported(call, folder):
    def export(result, name, **options):
        return (
            folder
            / call("io_export", design=result["id"], output_path=name, **options)["output_path"]
        )

    return export


@pytest.fixture
def saved(call, folder):
    def save(result):
        path = call("io_save_hdf5", design=result["id"], output_path="out/a.h5")["output_path"]
        return xarray.load_dataset(folder / path, engine="h5netcdf")

    return save


def assert_same_figures(one, other):
    assert [one[name] for name in FIGURES] == pytest.approx(
        [other[name] for name in FIGURES], abs=1e-4
    )


@pytest.mark.parametrize("name", ["weights.csv", "weights.NPZ"])
@pytest.mark.parametrize(
    "hardware",
    [
        {},
        {"phase_bits": 3, "attenuator_bits": 5},
        {"phase_bits": 4, "steering": "hybrid", "subarray_nx": 2},
    ],
)
def test_weights_survive_a_round_trip(call, exported, name, hardware):
    first = call("pattern_compute", **STEERED, taper="taylor", failed_elements=[5], **hardware)
    assert_same_figures(
        call("pattern_compute", **STEERED, weights=str(exported(first, name))), first
    )


def test_phase_codes_are_integers_that_fall_a_quarter_turn_an_element(call, exported):
    result = call("pattern_compute", nx=8, ny=1, freq_hz=28e9, steer_theta_deg=30, phase_bits=3)
    rows = list(csv.DictReader(exported(result, "w.csv").read_text().splitlines()))
    assert [row["phase_code"] for row in rows] == ["0", "6", "4", "2"] * 2


def test_a_curved_array_survives_as_positions_and_weights(call, exported):
    drive = {"freq_hz": 28e9, "steer_theta_deg": 80, "steer_phi_deg": 10, "polarization": "x"}
    first = call("pattern_compute", nx=6, ny=3, cylinder_radius_m=0.02, **drive)
    table = str(exported(first, "cylinder.csv"))
    again = call("pattern_compute", positions=table, weights=table, **drive)
    assert [again[name] for name in FIGURES] == pytest.approx(
        [first[name] for name in FIGURES], abs=0.01
    )


@pytest.mark.parametrize("element", [{}, {"polarization": "rhcp"}, {"element": "isotropic"}])
def test_an_array_pattern_survives_as_ffd(call, exported, element):
    first = call("pattern_compute", **STEERED | {"nx": 4, "ny": 3}, **element)
    whole = str(exported(first, "array.ffd", step_deg=2))
    again = call("pattern_compute", **STEERED | {"nx": 1, "ny": 1}, element=whole)
    for name in FIGURES[:2]:
        assert again[name] == pytest.approx(first[name], abs=0.005)


@pytest.mark.parametrize(
    ("write", "name"), [(ffs, "a.ffd"), (cst_ascii, "a.ffd"), (ffs, "a.csv"), (gain_table, "a.csv")]
)
def test_an_imported_pattern_survives_in_another_format(call, load, exported, write, name):
    first = load(write())
    again = call("emtool_import_results", path=str(exported(first, name)))
    for field in ("peak_directivity_dbi", "peak_realized_gain_dbi", "peak_phi_deg", "freq_hz"):
        assert again[field] == (first[field] and pytest.approx(first[field]))


def test_a_format_that_cannot_hold_the_result_is_refused(load, exported):
    with pytest.raises(InputError, match="complex fields"):
        exported(load(gain_table()), "a.ffd")
    with pytest.raises(InputError, match=r"end it in \.s1p"):
        exported(load("# RI\n1 0 0\n", "a.s1p"), "a.s2p")
    with pytest.raises(InputError, match="only the right-hand component"):
        exported(load(gain_table(name="dB(GainRHCP)")), "a.csv")
    with pytest.raises(InputError, match="step_deg"):
        exported(load(ffs()), "a.ffd", step_deg=1)


def test_a_link_in_hdf5_has_its_array_figures_and_origin(call, saved, run):
    link = call("system_evaluate", **STEERED, **LINK)
    data = saved(link)
    assert (data.weights.dims, data.positions_m.attrs["units"]) == (("element",), "m")
    assert np.ptp(data.positions_m.sel(xyz="x").values) == pytest.approx(3.5 * 299_792_458 / 28e9)
    assert (data.attrs["id"], data.attrs["tool"]) == (link["id"], "system_evaluate")
    assert (data.attrs["snr_db"], data.attrs["nx"], data.attrs["run_id"]) == (
        link["snr_db"],
        8,
        run.id,
    )
    assert json.loads(data.attrs["result"])["budget"] == link["budget"]


def test_a_cell_in_hdf5_has_the_values_of_its_data_on_named_axes(call, saved, folder):
    cell = call("edgefem_run_unit_cell", **CELL, **SWEEP)
    data = saved(cell)
    assert data.S.dims == ("freq_hz", "scan", "pol", "port_out", "port_in")
    assert (data.freq_hz.attrs["units"], data.Z_active.attrs["units"]) == ("Hz", "ohm")
    assert not [axis for axis in data.dims if "axis" in axis or axis == "row"]
    with h5py.File(folder / cell["data"]) as file:
        assert np.array_equal(data.S.sel(pol="TM"), file["S"][:, :, 1])
    surface = saved(call("edgefem_surface_impedance", design=cell["id"]))
    assert surface.Z_surface_ohm.dims == ("freq_hz", "scan", "pol_out", "pol")


def test_imported_results_in_hdf5(load, saved):
    result = load(ffs())
    peak = {"theta_deg": result["peak_theta_deg"], "phi_deg": result["peak_phi_deg"]}
    data = saved(result).sel(freq_hz=FREQ_HZ, port=0, **peak)
    assert data.gain_dbi == pytest.approx(result["peak_gain_dbi"])
    assert 10 * np.log10((abs(data.E) ** 2).sum()) == pytest.approx(
        result["peak_realized_gain_dbi"]
    )
    data = saved(load("# RI R 75\n2 0 0 3 0 0 0 0 0\n1 1.5 0.3 40 0.2\n", "amplifier.s2p"))
    assert data.S.sel(port_out=1, port_in=0).item() == 3
    assert data.noise_rn_ohm.sel(noise_freq_hz=1e9) == 15


def test_a_result_is_saved_though_its_run_is_gone(call, folder):
    with Run(Project.load(folder), "test") as earlier:
        made = Dispatcher(earlier).call("pattern_compute", ARRAY).json
    shutil.rmtree(folder / "workspace" / "runs" / earlier.id)
    result = call("io_save_hdf5", design=made["id"])
    assert "not its figures" in result["warnings"][0]
    with h5py.File(folder / result["output_path"]) as file:
        assert file["weights"].shape == (64,)


def test_a_beam_table_has_every_beams_codes_and_one_beam_reads_back(call, exported, saved, folder):
    line = {"nx": 4, "ny": 1, "freq_hz": 28e9, "phase_bits": 2}
    sweep = call("pattern_sweep", **line, theta_deg=[0, 30], phi_deg=[0])
    header, *lines = exported(sweep, "beams.csv").read_text().splitlines()
    rows = list(csv.DictReader([header, *lines]))
    assert [row["phase_code"] for row in rows] == list("00000321")
    assert [float(row["steer_theta_deg"]) for row in rows] == [0] * 4 + [30] * 4
    (folder / "beam.csv").write_text("\n".join([header, *lines[4:]]))
    steered = call("pattern_compute", **line, steer_theta_deg=30)
    assert_same_figures(
        call("pattern_compute", **line, steer_theta_deg=30, weights="beam.csv"), steered
    )
    with np.load(exported(sweep, "beams.npz")) as archive:
        assert archive["phase_codes"].tolist() == [[0, 0, 0, 0], [0, 3, 2, 1]]
    data = saved(sweep)
    assert (data.weights.dims, data.directivity_dbi.dims) == (
        ("scan", "element"),
        ("freq_hz", "scan"),
    )


def test_a_links_table_has_each_beam_and_frequency_that_it_was_judged_at(call, exported):
    band = {"freq_start_hz": 24e9, "freq_stop_hz": 32e9, "n_freq": 2, "retune": True}
    hardware = {"taper": "taylor", "phase_bits": 8, "attenuator_bits": 6, "attenuator_step_db": 0.4}
    link = call("system_evaluate", **ARRAY, **LINK, **band, **hardware, theta_deg=[-40, 25])
    table = np.genfromtxt(exported(link, "beams.csv"), delimiter=",", names=True).reshape(6, -1)
    labels = table[["beam", "steer_theta_deg", "steer_freq_hz"]][:, 0].tolist()
    assert labels == [(*beam, hz) for hz in (24e9, 32e9) for beam in enumerate([-40, 25, 0])]
    # Firmware has only the codes: summed as the manual defines them, each beam points as labelled.
    sines = np.linspace(-1, 1, 2001)
    for beam in table:
        weights = np.exp(2j * np.pi * beam["phase_code"] / 2 ** beam["phase_bits"])
        weights *= 10 ** (-beam["attenuator_code"] * beam["attenuator_step_db"] / 20)
        assert weights == pytest.approx(beam["real"] + 1j * beam["imag"])
        k = 2 * np.pi * beam["steer_freq_hz"][0] / SPEED_OF_LIGHT
        peak = sines[abs(np.exp(1j * k * np.outer(sines, beam["x_m"])) @ weights).argmax()]
        assert peak == pytest.approx(np.sin(np.radians(beam["steer_theta_deg"][0])), abs=2e-3)


def test_trials_and_studies_are_tables(call, exported, saved):
    trials = call("pattern_tolerance", **ARRAY, phase_error_deg=5, n_trials=20)
    assert saved(trials).directivity_dbi.sizes == {"row": 20}
    variables = [
        {"name": "freq_hz", "values": [27e9, 28e9]},
        {"name": "taper", "values": ["hann", "uniform"]},
    ]
    study = call(
        "system_trade_study",
        nx=8,
        ny=8,
        **LINK,
        variables=variables,
        objectives=["max eirp_dbw"],
        method="grid",
    )
    data = saved(study)
    assert (set(data.dims), set(data.taper.values)) == ({"row"}, {"hann", "uniform"})
    assert data.eirp_dbw.attrs["units"] == "dBW"
    rows = csv.DictReader(exported(study, "study.csv").read_text().splitlines())
    assert [row["taper"] for row in rows] == list(data.taper.values)
    with np.load(exported(study, "study.npz")) as archive:
        assert archive["taper"].tolist() == list(data.taper.values)
