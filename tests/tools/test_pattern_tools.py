"""The array tools as a caller meets them: files, ids, verdicts and pictures."""

import csv

import h5py
import numpy as np
import pytest
from samples import ARRAY, LINK

from apab.errors import InputError

FIGURES = ("directivity_dbi", "realized_gain_dbi", "sidelobe_level_db", "hpbw_scan_plane_deg")


def figures(result):
    return pytest.approx([result[name] for name in FIGURES], abs=1e-4)


def write_table(path, **columns):
    rows = [columns, *zip(*columns.values(), strict=True)]
    path.write_text("\n".join(",".join(map(str, row)) for row in rows))
    return path.name


def stored(folder, result):
    with h5py.File(folder / result["data"]) as data:
        return {name: values[()] for name, values in data.items()}


def test_a_design_outlives_the_files_that_it_was_read_from(call, folder):
    grid = call("pattern_compute", **ARRAY, taper="taylor", steer_theta_deg=25, steer_phi_deg=70)
    data = stored(folder, grid)
    x, y, _ = data["positions_m"].T * 1e3
    files = {
        "positions": write_table(folder / "sites.csv", x_mm=x, y_mm=y),
        "weights": write_table(
            folder / "w.csv", real=data["weights"].real, imag=data["weights"].imag
        ),
    }
    listed = call("pattern_compute", freq_hz=28e9, steer_theta_deg=25, steer_phi_deg=70, **files)
    assert figures(grid) == [listed[name] for name in FIGURES]
    unaimed = call("pattern_compute", freq_hz=28e9, **files)
    assert unaimed["sidelobe_level_db"] == pytest.approx(grid["sidelobe_level_db"], abs=1e-4)

    write_table(folder / "sites.csv", x_mm=1.2 * x, y_mm=y)
    assert call("pattern_compute", freq_hz=28e9, **files)["id"] != unaimed["id"]
    for name in files.values():
        (folder / name).unlink()
    link = call("system_evaluate", design=listed["id"], **LINK)
    assert figures(grid) == [link[name] for name in FIGURES]


def test_a_file_of_amplitudes_is_a_taper_and_is_steered(call, folder):
    tapered = call("pattern_compute", **ARRAY, taper="hamming", steer_theta_deg=30)
    name = write_table(folder / "w.csv", amplitude=7 * abs(stored(folder, tapered)["weights"]))
    given = call("pattern_compute", design=tapered["id"], weights=name)
    assert figures(tapered) == [given[name] for name in FIGURES]
    with pytest.raises(InputError, match="holds 64 weights, and the array has 72"):
        call("pattern_compute", design=given["id"], nx=9, weights=name)
    with pytest.raises(InputError, match="weights: the earlier ones belong to another grid"):
        call("pattern_compute", design=given["id"], nx=4, ny=16)


def test_a_file_with_phases_steers_a_design_that_was_not_steered(call, folder):
    blocks = {"subarray_nx": 2, "failed_elements": [3]}
    steered = call("pattern_compute", **ARRAY, **blocks, steer_theta_deg=12)
    weights = stored(folder, steered)["weights"]
    name = write_table(folder / "w.csv", real=weights.real, imag=weights.imag)
    plain = call("pattern_compute", **ARRAY, **blocks)
    given = call("pattern_compute", design=plain["id"], weights=name)
    assert given["directivity_dbi"] == pytest.approx(steered["directivity_dbi"])


def test_weights_that_aim_at_invisible_space_are_pointed_out(call, folder):
    ix, iy = np.divmod(np.arange(64), 8)
    name = write_table(folder / "w.csv", amplitude=(ix + iy) % 2)
    assert "About 4" in " ".join(call("pattern_compute", **ARRAY, weights=name)["warnings"])


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("pattern_synthesize", {"sidelobe_db": 24}),
        ("pattern_synthesize", {"phase_only": True, "sidelobe_db": 15}),
        ("pattern_null_steer", {"null_directions": [[-40, 0]], "phase_bits": 6}),
        ("pattern_multi_beam", {"beam_directions": [[-20, 0], [35, 90]]}),
    ],
)
def test_made_weights_have_an_id_that_every_tool_accepts(call, folder, tool, arguments):
    start = call("pattern_compute", **ARRAY, taper="taylor", sidelobe_db=18, steer_theta_deg=20)
    made = call(tool, design=start["id"], **arguments)
    assert made["id"] != start["id"]
    again = call("pattern_compute", design=made["id"])
    assert stored(folder, again)["weights"] == pytest.approx(stored(folder, made)["weights"])
    for result in (
        call("system_evaluate", design=made["id"], **LINK),
        call("pattern_sweep", design=made["id"], freq_start_hz=28e9, freq_stop_hz=28e9 + 1),
        call("pattern_tolerance", design=made["id"], phase_error_deg=1e-5, n_trials=2),
    ):
        assert result["sidelobe_level_db"] == pytest.approx(made["sidelobe_level_db"], abs=1e-3)
    moved = call("pattern_compute", design=made["id"], steer_theta_deg=5)
    assert moved["peak_theta_deg"] == pytest.approx(5, abs=1)
    assert "were made for" in moved["warnings"][-1]
    assert call("pattern_compute", design=made["id"], taper="uniform")["directivity_dbi"] > 22


def test_an_infeasible_request_says_so(call):
    result = call("pattern_synthesize", **ARRAY, dx_m=0.0095, steer_theta_deg=40, sidelobe_db=20)
    assert not result["feasible"]
    assert result["shortfall_db"] == pytest.approx(20 + result["sidelobe_level_db"])
    assert "infeasible" in result["warnings"][0]


def test_few_bits_get_a_null_that_they_can_reach(call):
    coarse = {"phase_bits": 2, "phase_only": True, "steer_theta_deg": 20}
    result = call("pattern_synthesize", **ARRAY, **coarse, null_directions=[-35, 0])
    assert result["feasible"]
    assert "null_depth_db is 33." in result["assumptions"]
    again = call("pattern_synthesize", design=result["id"], sidelobe_db=12, phase_bits=None)
    assert "not kept" in again["warnings"][-1]


def test_a_sweep_finds_each_worst_case_and_lists_every_beam(call, folder):
    array = ARRAY | {"dx_m": 0.0062, "phase_bits": 4}
    band = {"freq_start_hz": 27e9, "freq_stop_hz": 29e9}
    requirements = ["grating_lobes <= 0", "hpbw_cross_plane_deg >= 12"]
    result = call(
        "pattern_sweep",
        **array,
        **band,
        theta_deg=[0, 50],
        phi_deg=[0, 90],
        requirements=requirements,
    )
    with (folder / result["table"]).open() as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == result["n_points"] == 9
    assert result["realized_gain_dbi"] == pytest.approx(
        min(float(row["realized_gain_dbi"]) for row in rows)
    )

    theta_deg, phi_deg, freq_hz = result["worst_at"]["sidelobe_level_db"]
    steering = {"steer_theta_deg": theta_deg, "steer_phi_deg": phi_deg}
    there = call(
        "pattern_compute", design=result["id"], freq_hz=freq_hz, steer_freq_hz=28e9, **steering
    )
    assert (theta_deg, phi_deg, freq_hz) == (50, 0, 29e9)
    assert there["sidelobe_level_db"] == pytest.approx(result["sidelobe_level_db"])
    assert (
        stored(folder, result)["phase_codes"][1].tolist()
        == stored(folder, there)["phase_codes"].tolist()
    )
    assert [verdict["met"] for verdict in result["requirements"]] == [False, False]
    assert result["requirements"][1]["value"] == pytest.approx(
        min(float(row["hpbw_cross_plane_deg"]) for row in rows)
    )


def test_yield_is_the_share_of_trials_that_meet_every_requirement(call, folder):
    requirements = ["sidelobe_level_db <= -22", "realized_gain_dbi >= 21.5", "yield_pct >= 99"]
    errors = {"phase_error_deg": 10, "amplitude_error_db": 1, "n_trials": 200}
    result = call("pattern_tolerance", **ARRAY, taper="taylor", **errors, requirements=requirements)
    trials = stored(folder, result)
    passed = np.array([trials["sidelobe_level_db"] <= -22, trials["realized_gain_dbi"] >= 21.5])
    assert 0 < result["yield_pct"] == pytest.approx(100 * passed.all(axis=0).mean())
    assert list(result["yields_pct"].values()) == pytest.approx(100 * passed.mean(axis=1))
    assert (trials["sidelobe_level_db"] <= result["sidelobe_level_db"]).sum() == 190
    assert (trials["realized_gain_dbi"] >= result["realized_gain_dbi"]).sum() == 190
    met = [*(passed.mean(axis=1) >= 0.95), result["yield_pct"] >= 99]
    assert [verdict["met"] for verdict in result["requirements"]] == met


def test_a_difference_beam_is_a_design_of_its_own(call):
    beam = call("pattern_monopulse", **ARRAY, steer_theta_deg=15)["difference_y"]
    again = call("pattern_compute", design=beam["id"])
    assert again["peak_realized_gain_dbi"] == pytest.approx(beam["peak_realized_gain_dbi"])
    assert again["null_depth_db"] < -200
    assert call("pattern_monopulse", **ARRAY, subarray_nx=8)["difference_x"] is None


@pytest.mark.parametrize(
    ("tool", "arguments", "message"),
    [
        ("pattern_synthesize", {"taper": "taylor"}, "taper = 'taylor': has no effect"),
        ("pattern_synthesize", {"ripple_db": 2}, "no effect without shape"),
        ("pattern_synthesize", {"shape": [{"theta_deg": [30, 40]}]}, "is outside the shape"),
        ("pattern_null_steer", {"null_directions": [[120, 0]]}, "behind the array"),
        ("pattern_null_steer", {"null_directions": [[1, 2, 3]]}, r"give \[theta, phi\]"),
        ("pattern_multi_beam", {"beam_directions": [9, 0], "steer_theta_deg": 5}, "has no effect"),
        (
            "pattern_null_steer",
            {"null_directions": [40, 0], "steering": "ttd"},
            "no phase shifters",
        ),
        ("pattern_sweep", {}, "max_scan_deg: give it"),
        ("pattern_sweep", {"max_scan_deg": 90}, "steer below 90"),
        ("pattern_tolerance", {}, "above 0"),
        ("pattern_tolerance", {"position_error_m": 0.1}, "a tenth of a wavelength"),
        ("pattern_compute", {"steering": "ttd", "phase_bits": 4}, "phase_bits = 4: has no effect"),
        ("pattern_compute", {"steering": "hybrid"}, "needs subarrays"),
        ("pattern_compute", {"sequential_rotation": True}, "needs rhcp or lhcp"),
    ],
)
def test_input_without_a_meaning_is_refused(call, tool, arguments, message):
    with pytest.raises(InputError, match=message):
        call(tool, **ARRAY, **arguments)


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("pattern_compute", {"cylinder_radius_m": 0.01, "ny": 2}),
        ("pattern_sweep", {"max_scan_deg": 10, "nx": 2, "ny": 2}),
        ("pattern_tolerance", {"failure_rate": 0.1, "n_trials": 20}),
    ],
)
def test_every_view_is_drawn(call, folder, tool, arguments):
    design = call(tool, **ARRAY | arguments)["id"]
    first = call("plot_quicklook", design=design)
    others = [call("plot_quicklook", design=design, view=view) for view in first["views"][1:]]
    pictures = {(folder / result["output_path"]).read_bytes() for result in (first, *others)}
    assert len(pictures) == len(first["views"]) > 1


def test_a_field_of_the_wrong_hand_meets_no_axial_ratio(call):
    feeds = {"feed_amplitudes": [1, 0.9], "feed_phases_deg": [0, -90]}
    for name, met in (("rhcp", True), ("lhcp", False)):
        result = call(
            "pattern_compute",
            **ARRAY,
            **feeds,
            polarization=name,
            requirements="axial_ratio_db <= 3",
        )
        assert result["requirements_met"] is met


def test_a_peak_just_under_the_seam_is_not_at_360_degrees(call):
    assert (
        call("pattern_compute", **ARRAY, steer_theta_deg=30, steer_phi_deg=-0.003)["peak_phi_deg"]
        == 0
    )
