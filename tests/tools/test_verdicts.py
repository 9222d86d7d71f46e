"""The verdicts that close a run belong to one design."""

import pytest
from samples import ARRAY, LINK

from apab.formats.project_file import Project
from apab.pipeline import judge_run
from apab.runs.bundle import Run
from apab.tools.dispatcher import Dispatcher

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
