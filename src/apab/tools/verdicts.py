"""The verdicts that close a run."""

from collections.abc import Iterable, Sequence

from apab.runs.bundle import Run
from apab.runs.store import Store, kind_of
from apab.spec.requirement import Requirement, Verdict
from apab.spec.scan import ScanVolume
from apab.tools.builtin.pattern_tolerance import ToleranceResult
from apab.tools.dispatcher import Outcome
from apab.tools.lineage import last_antenna, last_design
from apab.tools.result import DesignResult, judge

_GAINS = {"eirp_change_db", "realized_gain_dbi"}
_FALL_WITH_GAIN = {
    *("eirp_dbw", "eirp_dbm", "receive_gain_dbi", "g_over_t_db_k", "clear_sky_g_over_t_db_k"),
    *("co_polar_gain_dbi", "peak_realized_gain_dbi"),
    *("rx_power_dbw", "cn0_db_hz", "snr_db", "ebn0_db", "sinr_db"),
    *("margin_db", "clear_sky_margin_db", "rain_margin_db"),
    *("pd", "detection_range_m", "clutter_free_range_m"),
}
"""Figures that random errors lower, and that no trial has."""


def judge_run(run: Run, outcomes: Sequence[Outcome]) -> list[Verdict]:
    """The last design against the project's requirements, and any that its calls were given."""
    results = [outcome.result for outcome in outcomes if isinstance(outcome.result, DesignResult)]
    design, required = last_design(results, run.store), run.project.config.requirements
    asked = [
        verdict.requirement
        for result in last_antenna(results, run.store)
        for verdict in result.requirements
    ]
    verdicts = [judge(text, design) for text in dict.fromkeys([*required, *asked])]
    return [_unless_partial(verdict, required, design, run.store) for verdict in verdicts]


def limits_on_trials(texts: Iterable[str]) -> list[Requirement]:
    """Yield is the share of trials that meet these."""
    figures = {*ToleranceResult.figure_names()} - {"yield_pct", "n_trials"}
    return [limit for limit in map(Requirement.parse, texts) if limit.field in figures]


def _unless_partial(
    verdict: Verdict, required: Sequence[str], design: Sequence[DesignResult], store: Store
) -> Verdict:
    """A yield against laxer limits than the project's does not show that its own is met."""
    requirement = Requirement.parse(verdict.requirement)
    if not (requirement.field == "yield_pct" and verdict.met and requirement.text in required):
        return verdict
    trials = [each for each in design if isinstance(each, ToleranceResult)]
    counted = [Requirement.parse(text) for each in trials for text in each.yields_pct]
    left_out = [
        limit.text
        for limit in limits_on_trials(required)
        if not any(each.implies(limit) for each in counted)
    ]
    if left_out:
        return requirement.unanswered(f"yield_pct was found without {'; '.join(left_out)}.")
    if untried := sorted(_conditions(design, store) - _conditions(trials, store)):
        return requirement.unanswered(
            f"yield_pct was found without the design's {' and '.join(untried)}; "
            "give pattern_tolerance the id that has them."
        )
    on_budget = _floors(map(Requirement.parse, required), _FALL_WITH_GAIN)
    if on_budget and not _floors(counted, _GAINS):
        return requirement.unanswered(
            f"yield_pct leaves out {'; '.join(on_budget)}, which no trial has. Also require the "
            "gain that they need, as in eirp_change_db >= -0.5 or on realized_gain_dbi."
        )
    return verdict


def _conditions(results: Iterable[DesignResult], store: Store) -> set[str]:
    """What any of them was judged over. A cell's sweep is no condition of the array."""
    stored = [store.get("design", each.id) for each in results if kind_of(each.id) != "cell"]
    volumes = list(map(ScanVolume.restore, stored))
    held = {
        "scan": any(volume.has_scan for volume in volumes),
        "band": any(volume.has_band for volume in volumes),
        "failures": any(fields.get("failure_rate") for fields in stored),
    }
    return {name for name, holds in held.items() if holds}


def _floors(limits: Iterable[Requirement], figures: set[str]) -> list[str]:
    return [each.text for each in limits if each.field in figures and each.comparison[0] == ">"]
