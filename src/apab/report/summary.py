"""The top of the report: the verdicts, and the figures that a reader looks for first."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from apab.plots.labels import minus, name_of
from apab.report.fields import shown
from apab.report.kinds import KINDS
from apab.runs.store import kind_of
from apab.spec.requirement import Requirement, Verdict
from apab.spec.wording import format_value, verdict_row
from apab.tools.dispatcher import Outcome
from apab.tools.result import DesignResult

_SIGNS = {"<=": "≤", ">=": "≥", "==": "="}
_MOST_KEY_FIGURES = 8
_CONDITIONS = {"sweep": ", at worst", "tolerance": ", at the percentile"}


class Judgement(NamedTuple):
    verdict: Verdict
    name: str
    limit: str
    value: str
    margin: str


class KeyFigure(NamedTuple):
    name: str
    value: str
    source: str


def judgement(verdict: Verdict) -> Judgement:
    requirement = Requirement.parse(verdict.requirement)
    sign = _SIGNS.get(requirement.comparison, requirement.comparison)
    limit = minus(f"{sign} {format_value(requirement.field, float(requirement.limit))}")
    value, margin = shown(requirement.field, verdict.value), minus(verdict_row(verdict)[2])
    return Judgement(verdict, name_of(requirement.field), limit, value, margin)


def key_figures(outcomes: Sequence[Outcome]) -> list[KeyFigure]:
    """From the system down to the cell, and then any study's. Each figure is given once."""
    studies_last = sorted(outcomes, key=lambda outcome: "pareto" not in outcome.json)[::-1]
    found: dict[str, KeyFigure] = {}
    for result in (outcome.json for outcome in studies_last):
        kind = kind_of(result["id"])
        condition = ", at its weakest" if "weakest_at" in result else _CONDITIONS.get(kind, "")
        for name in KINDS[kind].key_figures:
            if result.get(name) is not None and not _is_the_far_ends(name, result):
                at_least = "≥ " if name == "match_bandwidth_hz" and result["band_cut_off"] else ""
                value, source = at_least + shown(name, result[name]), KINDS[kind].title + condition
                found.setdefault(name, KeyFigure(name_of(name), value, source))
    return list(found.values())[:_MOST_KEY_FIGURES]


def warnings(outcomes: Iterable[Outcome]) -> dict[str, str]:
    """Each warning once, with the title of the first result that gave it."""
    found: dict[str, str] = {}
    for outcome in outcomes:
        for warning in outcome.json["warnings"]:
            found.setdefault(warning, KINDS[kind_of(outcome.json["id"])].title)
    return found


def assumptions(outcomes: Iterable[Outcome]) -> list[str]:
    """The design's, each once."""
    designs = (each.result for each in outcomes if isinstance(each.result, DesignResult))
    return list(dict.fromkeys(note for result in designs for note in result.assumptions))


def _is_the_far_ends(name: str, result: Mapping[str, Any]) -> bool:
    return name == "g_over_t_db_k" and {"eirp_dbw", "path_loss_db"} <= result.keys()
