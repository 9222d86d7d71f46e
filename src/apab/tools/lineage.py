"""Which of a run's results describe one and the same design."""

from collections.abc import Callable, Mapping, Sequence
from itertools import combinations
from typing import Any

from apab.runs.store import Store, kind_of
from apab.spec.array import ArrayDesign
from apab.spec.cell import UnitCell
from apab.spec.scan import ScanVolume
from apab.spec.system import restore_scenario
from apab.spec.tolerance import Tolerances
from apab.tools.designs import element_cell
from apab.tools.result import DesignResult

_STEERING = {"steer_theta_deg", "steer_phi_deg"}
_SAMPLING = {"n_trials", "seed", "percentile"}
_BAND = ("freq_start_hz", "freq_stop_hz", "retune")


def last_antenna(results: Sequence[DesignResult], store: Store) -> list[DesignResult]:
    """The last result and the earlier ones of its cell and its array, in their order.

    A link's EIRP must not be judged together with the sidelobes of some other array.
    """
    return _agreeing(results, store, lambda kind, fields: _antenna(kind, fields, store))


def last_design(results: Sequence[DesignResult], store: Store) -> list[DesignResult]:
    """Of the last antenna's results, those that no later one replaces.

    A new budget, cone or band replaces the old one, but a look in other directions only adds to it.
    """
    standing = _agreeing(last_antenna(results, store), store, _conditions)
    latest = list({(type(result), result.id): result for result in standing}.values())
    trials = {r.id: store.get("design", r.id) for r in latest if kind_of(r.id) == "tolerance"}
    pairs = combinations(trials, 2)
    replaced = {old for old, new in pairs if _resamples(trials[old], trials[new])}
    return [result for result in latest if result.id not in replaced]


def _resamples(old: Mapping[str, Any], new: Mapping[str, Any]) -> bool:
    """Whether later trials are of the same thing, and at least as many."""
    alike = all(old.get(name) == new.get(name) for name in {*old, *new} - _SAMPLING)
    return alike and new["n_trials"] >= old["n_trials"]


def _agreeing(
    results: Sequence[DesignResult],
    store: Store,
    aspects_of: Callable[[str, Mapping[str, Any]], dict[str, object]],
) -> list[DesignResult]:
    """Those that differ from no later one in an aspect that both have."""
    kept: list[DesignResult] = []
    known: dict[str, object] = {}
    for result in reversed(results):
        fields = store.get("design", result.id)
        aspects = aspects_of(kind_of(result.id), fields)
        # A result with directions of its own holds wherever a later one steers the array.
        if "steering" in known and "steering" in aspects and ScanVolume.restore(fields).sets_theta:
            del aspects["steering"]
        if all(known.get(name, value) == value for name, value in aspects.items()):
            known |= aspects
            kept.append(result)
    return kept[::-1]


def _antenna(kind: str, fields: Mapping[str, Any], store: Store) -> dict[str, object]:
    if kind == "cell":
        return {"cell": UnitCell.restore(fields)}
    array = ArrayDesign.restore(fields)
    aspects: dict[str, object] = {
        "array": array.model_dump(exclude=_STEERING),
        "steering": array.model_dump(include=_STEERING),
    }
    return aspects | ({"cell": cell} if (cell := element_cell(array, store)) else {})


def _conditions(kind: str, fields: Mapping[str, Any]) -> dict[str, object]:
    # A cell's bandwidth and scan volume are cut off by its sweep, so only its last sweep counts.
    if kind == "cell":
        return {"cell": fields}
    aspects: dict[str, object] = {}
    if kind == "tolerance":
        aspects["errors"] = Tolerances.restore(fields).model_dump(exclude=_SAMPLING)
    elif kind in ("link", "radar"):
        kind, aspects["scenario"] = "budget", restore_scenario(fields)
    given = {
        "band": fields.get("freq_start_hz") and [fields.get(name) or None for name in _BAND],
        "cone": fields.get("max_scan_deg"),
        "failures": fields.get("failure_rate"),
    }
    return aspects | {f"{kind} {name}": value for name, value in given.items() if value}
