"""The top of the report: the verdicts, and the figures that a reader looks for first."""

from collections.abc import Iterable
from typing import NamedTuple

from apab.plots.labels import minus, name_of
from apab.report.fields import shown
from apab.report.kinds import KINDS
from apab.runs.store import kind_of
from apab.spec.requirement import Requirement, Verdict
from apab.spec.wording import verdict_row
from apab.tools.dispatcher import Outcome

_SIGNS = {"<=": "≤", ">=": "≥", "==": "="}
_MOST_KEY_FIGURES = 8
_CONDITIONS = {"sweep": "worst over the sweep", "tolerance": "with random errors"}


class Judgement(NamedTuple):
    verdict: Verdict
    name: str
    limit: str
    value: str
    margin: str


class KeyFigure(NamedTuple):
    name: str
    value: str
    condition: str


def judgement(verdict: Verdict) -> Judgement:
    requirement = Requirement.parse(verdict.requirement)
    sign = _SIGNS.get(requirement.comparison, requirement.comparison)
    limit = f"{sign} {shown(requirement.field, float(requirement.limit))}"
    _, value, margin, _ = map(minus, verdict_row(verdict))
    return Judgement(verdict, name_of(requirement.field), limit, value, margin)


def key_figures(outcomes: Iterable[Outcome]) -> list[KeyFigure]:
    """From the system down to the cell. Of two results with a figure, the later kind's is taken."""
    found: dict[str, KeyFigure] = {}
    for outcome in reversed(list(outcomes)):
        result, kind = outcome.json, kind_of(outcome.json["id"])
        condition = "at the weakest point" if "weakest_at" in result else _CONDITIONS.get(kind, "")
        for name in KINDS[kind].key_figures if kind not in ("network", "pattern") else ():
            # In a link from the array, G/T is the far end's.
            is_own = name != "g_over_t_db_k" or not {"eirp_dbw", "path_loss_db"} <= result.keys()
            if is_own and result.get(name) is not None:
                at_least = "≥ " * (name == "match_bandwidth_hz" and bool(result["band_cut_off"]))
                value = at_least + shown(name, result[name])
                found.setdefault(name, KeyFigure(name_of(name), value, condition))
    return list(found.values())[:_MOST_KEY_FIGURES]


def notes(outcomes: Iterable[Outcome], kind: str) -> list[str]:
    """Every warning, or every assumption, once."""
    return list(dict.fromkeys(note for outcome in outcomes for note in outcome.json[kind]))
