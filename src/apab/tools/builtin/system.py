"""system_evaluate."""

import math
from typing import TYPE_CHECKING

from pydantic import Field

from apab.errors import MISSING, InputError
from apab.spec.array import ArrayDesign
from apab.spec.figures import BudgetLine
from apab.spec.link import Link
from apab.spec.requirement import Requirement
from apab.tools.builtin.pattern import PatternFigures, pattern_figures
from apab.tools.designs import pattern_of
from apab.tools.tool import Call, FromDesign, WithRequirements, tool

if TYPE_CHECKING:
    from apab.array import ArrayPattern


class SystemArguments(WithRequirements, Link, ArrayDesign, FromDesign):
    pass


class SystemResult(PatternFigures):
    tx_power_w: float = Field(description="Sent to the whole array")
    eirp_dbw: float
    path_loss_db: float
    rx_power_dbw: float
    system_temp_k: float
    snr_db: float
    required_snr_db: float | None
    margin_db: float | None = Field(description="Null without required_snr_db")
    budget: list[BudgetLine]


@tool("Link budget", starts_from=("array", "link"))
def system_evaluate(arguments: SystemArguments, call: Call) -> SystemResult:
    """EIRP, SNR, margin and an itemised budget for a link from the array to a receiver in its
    commanded direction, with a verdict on each requirement. Give the array as design=ID from
    pattern_compute, or by its fields.
    """
    from apab.system import link_budget

    link = Link.within(arguments)
    check_margin_is_known(link, arguments.requirements)
    pattern = pattern_of(arguments, call)
    budget = link_budget(pattern, link)
    figures = pattern_figures(pattern, arguments)
    figures["warnings"] += _warnings(pattern, link)
    figures["assumptions"] += _assumptions(pattern, link)
    return SystemResult(
        id=call.run.store.put("link", pattern.design.stored_fields() | link.stored_fields()),
        tx_power_w=budget.tx_power_w,
        eirp_dbw=budget.eirp_dbw,
        path_loss_db=budget.path_loss_db,
        rx_power_dbw=budget.rx_power_dbw,
        system_temp_k=budget.system_temp_k,
        snr_db=budget.snr_db,
        required_snr_db=link.required_snr_db,
        margin_db=budget.margin_db,
        budget=list(budget.lines),
        **figures,
    )


def check_margin_is_known(link: Link, requirements: tuple[str, ...]) -> None:
    fields = {Requirement.parse(text).field for text in requirements}
    if "margin_db" in fields and link.required_snr_db is None:
        raise InputError("required_snr_db", MISSING, "is needed to judge margin_db; add it.")


def _warnings(pattern: "ArrayPattern", link: Link) -> list[str]:
    from apab.system.link import far_field_distance_m

    design, warnings = pattern.design, []
    if link.range_m < (far_field_m := far_field_distance_m(design)):
        warnings.append(
            f"The receiver is inside the far-field distance of {far_field_m:.3g} m, "
            "so the gain may be overstated by up to 1 dB."
        )
    # Phase steering is right at one frequency; a band edge sees this many turns across the array.
    turns = (
        link.bandwidth_hz
        / (2 * design.freq_hz)
        * math.hypot(*pattern.factor.extent * pattern.commanded)
    )
    if turns > 0.25:
        warnings.append(
            "The beam squints by more than a quarter of its width at the band's edges; "
            "this budget holds at the carrier only."
        )
    return warnings


def _assumptions(pattern: "ArrayPattern", link: Link) -> list[str]:
    zero = [name for name, value in link if name.endswith(("loss_db", "figure_db")) and not value]
    notes = [f"Taken as 0 dB: {', '.join(zero)}."] if zero else []
    if link.antenna_temp_k == Link.model_fields["antenna_temp_k"].default:
        notes.append(f"antenna_temp_k is {link.antenna_temp_k:g} K.")
    state = pattern.element_state
    if state and state.cross_polar_loss_db > link.polarization_loss_db + 0.01:
        notes.append(
            "The receiver matches the array's polarisation at this scan. For one polarised along "
            f"{state.co_polar_axis}, set polarization_loss_db to {state.cross_polar_loss_db:.2f}."
        )
    return notes
