"""The verdicts that close a run belong to one design."""

import pytest
from samples import ARRAY, LINK

from apab.formats.project_file import Project
from apab.runs.bundle import Run
from apab.tools.dispatcher import Dispatcher
from apab.tools.verdicts import judge_run

LARGE = ARRAY | {"nx": 32, "ny": 32}


@pytest.fixture
def verdicts(write_project):
    def after(*calls, requirements=()):
        with Run(Project.load(write_project(requirements=list(requirements))), "test") as run:
            return judge_run(run, [Dispatcher(run).call(*call) for call in calls])

    return after


def test_figures_of_different_arrays_are_not_combined(verdicts):
    eirp, sidelobes = verdicts(
        ("system_evaluate", LARGE | LINK),
        ("pattern_compute", ARRAY | {"taper": "chebyshev"}),
        requirements=["eirp_dbw >= 40", "sidelobe_level_db <= -25"],
    )
    assert (eirp.met, sidelobes.met) == (False, True)
    assert "not computed" in eirp.not_evaluated


def test_a_link_still_counts_after_another_look_at_its_array(verdicts):
    (eirp,) = verdicts(
        ("system_evaluate", LARGE | LINK),
        ("pattern_compute", LARGE),
        requirements=["eirp_dbw >= 40"],
    )
    assert eirp.met
    assert eirp.design.startswith("link-")


def test_a_requirement_that_failed_earlier_in_the_chain_is_kept(verdicts):
    (sidelobes,) = verdicts(
        ("pattern_compute", ARRAY | {"requirements": ["sidelobe_level_db <= -25"]}),
        ("system_evaluate", ARRAY | LINK),
    )
    assert not sidelobes.met


def test_a_worst_case_outlasts_a_later_look_at_one_point(verdicts):
    (gain,) = verdicts(
        ("system_evaluate", ARRAY | LINK | {"theta_deg": [0, 60]}),
        ("pattern_compute", ARRAY),
        requirements=["realized_gain_dbi >= 22"],
    )
    assert (gain.met, gain.worst_at.theta_deg) == (False, 60)


TRIALS = {"phase_error_deg": 30, "n_trials": 20}
TAPERED = ARRAY | {"taper": "taylor"}


def test_a_failure_under_errors_outlasts_a_later_sweep_without_them(verdicts):
    sidelobes, beamwidth = verdicts(
        ("pattern_tolerance", TAPERED | TRIALS),
        ("pattern_sweep", TAPERED | {"theta_deg": [0, 10]}),
        requirements=["sidelobe_level_db <= -22", "hpbw_scan_plane_deg <= 30"],
    )
    assert not sidelobes.met
    assert sidelobes.design.startswith("tolerance-")
    assert beamwidth.met


def test_a_figure_that_the_last_result_did_not_look_for_is_judged_where_it_was_found(verdicts):
    (beamwidth,) = verdicts(
        ("pattern_compute", ARRAY),
        ("pattern_tolerance", ARRAY | TRIALS),
        requirements=["hpbw_scan_plane_deg <= 30"],
    )
    assert beamwidth.met


def test_a_sweep_fails_a_limit_at_its_other_extreme_too(verdicts):
    scanned = ARRAY | {"steer_theta_deg": 60}
    (beamwidth,) = verdicts(
        ("pattern_sweep", scanned | {"theta_deg": [0, 60]}),
        ("pattern_compute", scanned),
        requirements=["hpbw_scan_plane_deg >= 15"],
    )
    assert not beamwidth.met


SMALL = ARRAY | {"nx": 4, "ny": 4}
CONE = {"max_scan_deg": 60, "phi_deg": [0], "scan_step_deg": 60}
BAND = {"freq_start_hz": 27e9, "freq_stop_hz": 29e9, "n_freq": 2}


@pytest.mark.parametrize(
    ("tool", "first", "later", "met"),
    [
        ("pattern_sweep", {"theta_deg": [0, 60]}, {"theta_deg": [0, 15], "phi_deg": [90]}, False),
        ("pattern_sweep", CONE, BAND, False),
        ("pattern_sweep", CONE, CONE | {"max_scan_deg": 15}, True),
        ("system_evaluate", LINK | CONE, LINK, False),
        ("system_evaluate", LINK | CONE, LINK | {"steer_theta_deg": 10}, False),
        ("system_evaluate", LINK | CONE, LINK | {"range_m": 7}, True),
    ],
)
def test_a_look_elsewhere_undoes_no_failure_but_a_new_question_does(
    verdicts, tool, first, later, met
):
    # 16 half-wave cells have 4πA/λ² = 17 dBi at broadside, and 3 dB less at 60°.
    asked = {"requirements": "realized_gain_dbi >= 16"}
    (gain,) = verdicts((tool, SMALL | first | asked), (tool, SMALL | later))
    assert gain.met is met


def test_a_failure_over_the_scan_outlasts_a_look_at_a_steered_beam(verdicts):
    (gain,) = verdicts(
        ("pattern_sweep", SMALL | CONE),
        ("pattern_compute", SMALL | {"steer_theta_deg": 10}),
        requirements=["realized_gain_dbi >= 16"],
    )
    assert (gain.met, gain.worst_at.theta_deg) == (False, 60)


@pytest.mark.parametrize(
    ("given", "met"),
    [
        ("realized_gain_dbi >= 0", False),
        ("sidelobe_level_db <= -1", False),
        ("sidelobe_level_db<=-4.0", True),
    ],
)
def test_a_yield_counts_only_against_the_projects_own_limits(verdicts, given, met):
    _, share, *_ = verdicts(
        ("pattern_tolerance", ARRAY | TRIALS | {"requirements": given}),
        requirements=["sidelobe_level_db <= -3", "yield_pct >= 90"],
    )
    assert (share.met, share.not_evaluated is None) == (met, met)


@pytest.mark.parametrize(
    ("limits", "met"),
    [
        (["eirp_dbw >= 0"], False),
        (["eirp_dbw >= 0", "eirp_change_db >= -9"], True),
        (["eirp_dbw <= 90"], True),
    ],
)
def test_a_yield_does_not_vouch_for_a_budget_that_no_trial_was_held_to(verdicts, limits, met):
    on_trials = ["sidelobe_level_db <= -3", *limits[1:]]
    share, *others = verdicts(
        ("system_evaluate", ARRAY | LINK),
        ("pattern_tolerance", ARRAY | TRIALS | {"requirements": on_trials}),
        requirements=["yield_pct >= 90", *limits],
    )
    assert all(verdict.met for verdict in others)
    assert (share.met, "leaves out eirp_dbw >= 0" in str(share.not_evaluated)) == (met, not met)


@pytest.mark.parametrize("sampling", [{"n_trials": 30}, {"seed": 1}, {"percentile": 60}])
def test_other_sampling_replaces_trials_only_where_it_looks(verdicts, sampling):
    def gain(*calls):
        tools = (("pattern_tolerance", ARRAY | TRIALS | each) for each in calls)
        return verdicts(*tools, requirements=["realized_gain_dbi >= 0"])[0].value

    scan = {"theta_deg": [60]}
    assert gain(scan, sampling) == gain(scan)
    assert gain(scan, scan | sampling) == gain(scan | sampling)


def test_fewer_trials_do_not_erase_what_more_have_found(verdicts):
    many, few = (("pattern_tolerance", ARRAY | TRIALS | {"n_trials": n}) for n in (200, 2))
    required = ["sidelobe_level_db <= -3"]
    assert verdicts(many, few, requirements=required) == verdicts(many, requirements=required)


def test_a_yield_at_broadside_does_not_vouch_for_a_scanning_link(verdicts):
    _, share = verdicts(
        ("system_evaluate", ARRAY | LINK | {"theta_deg": [60], "failure_rate": 0.02}),
        ("pattern_tolerance", ARRAY | TRIALS | {"requirements": "realized_gain_dbi >= 0"}),
        requirements=["realized_gain_dbi >= 0", "yield_pct >= 90"],
    )
    assert "without the design's failures and scan" in share.not_evaluated
