"""From a system's fields to its stored id and its figures."""

import math
from collections import deque
from typing import Any, TypeAlias

from apab.array import ArrayPattern
from apab.array.figures import FIGURES
from apab.runs.store import Store
from apab.spec.array import ArrayDesign
from apab.spec.envelope import Envelope
from apab.spec.link import Link
from apab.spec.radar import Radar
from apab.spec.system import SystemDesign
from apab.spec.system_figures import SystemFigures
from apab.system.budget import budget_of, receive_design
from apab.system.points import Point, patterns_at
from apab.system.survey import Pair, Survey
from apab.system.worst import Spread
from apab.tools import pattern_notes
from apab.tools import system_notes as notes
from apab.tools.builtin.pattern import PatternFigures, pattern_figures
from apab.tools.designs import pattern_maker, pattern_of
from apab.tools.tool import Call

_Found: TypeAlias = tuple[Point, dict[str, Any]]
# The plots usually follow a result, and share its search for the weakest point.
_recent: deque[tuple[object, _Found]] = deque(maxlen=2)


def store_system(
    store: Store, array: ArrayDesign, scenario: Link | Radar, envelope: Envelope
) -> str:
    """`array` is a pattern's own design, with its defaults written out."""
    fields = array.stored_fields() | scenario.stored_fields() | envelope.stored_fields()
    return store.put("radar" if isinstance(scenario, Radar) else "link", fields)


def system_result(given: SystemDesign, call: Call) -> dict[str, Any]:
    """The fields of `SystemResult`."""
    scenario, envelope = given.scenario(), Envelope.within(given)
    own = pattern_of(given.array(), call)
    pattern, figures, worst = at_weakest(own, scenario, envelope, call)
    result = pattern_figures(pattern, given) | dict(figures) | worst
    result["warnings"] += [
        *notes.warnings(pattern, scenario, figures),
        *notes.lobe_warnings(pattern, worst.get("worst_case", ())),
    ]
    result["assumptions"] = [
        *pattern_notes.assumptions(own, given),
        *notes.assumptions(scenario),
        *notes.mounting_assumptions(own.design, scenario),
        *notes.polarization_assumptions(pattern, scenario),
        *notes.envelope_assumptions(envelope),
    ]
    if worst:
        result["assumptions"].append(
            "The figures are at weakest_at; worst_case has other extremes."
        )
    return result | {"id": store_system(call.run.store, own.design, scenario, envelope)}


def at_weakest(
    pattern: ArrayPattern, scenario: Link | Radar, envelope: Envelope, call: Call
) -> tuple[ArrayPattern, SystemFigures, dict[str, Any]]:
    """The pattern and budget where the signal is weakest, and the extremes of every figure."""
    # First at the design's own point, which shows most mistakes before the long work.
    figures = budget_of(pattern, scenario)
    if not envelope.varies:
        return pattern, figures, {}
    key = (pattern.design, scenario, envelope)
    found = next((found for earlier, found in tuple(_recent) if earlier == key), None)
    if found is None:
        _recent.append((key, found := _survey(pattern, scenario, envelope, call)))
    point, worst = found
    (pattern,) = patterns_at(pattern, [point], envelope)
    return pattern, budget_of(pattern, scenario), worst


def _survey(
    pattern: ArrayPattern, scenario: Link | Radar, envelope: Envelope, call: Call
) -> _Found:
    pair = Pair(pattern.design, receive_design(pattern.design, scenario))
    # An azimuth has no lowest or highest.
    names = [name for name in FIGURES if name != "peak_phi_deg"]
    names += ["rx_sidelobe_level_db"] * bool(pair.rx)
    wanted = {name: PatternFigures.null_means.get(name, math.nan) for name in names}
    survey = Survey(scenario, envelope, wanted, pattern_maker(pattern.design, call))
    points, cases = survey.of_one(pair, call.progress, call.mapper)
    spread = Spread.of(survey, cases, scenario)
    case = int(spread.weakest)
    return points[case], {"weakest_at": spread.place(case), "worst_case": spread.extremes()}
