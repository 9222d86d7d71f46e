"""A whole system in one flat set of fields: its array, its link or radar, and its envelope."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal

from apab.errors import MISSING, InputError
from apab.spec.array import ArrayDesign
from apab.spec.base import Choice
from apab.spec.effects import given
from apab.spec.envelope import Envelope
from apab.spec.link import (
    AXIAL_RATIOS,
    RECEIVER_NOISE,
    Link,
    array_receives,
    flat_scan_deg,
    is_terminal,
)
from apab.spec.radar import Radar

_MOUNTING = {"elevation_deg", "array_on_satellite"}
_ANY_TERMINAL = {"tx_power_w_per_elem": 1}
"""With an elevation, the least that makes a `Link`."""


class ScenarioFields(Radar, Link):
    """The fields of both, as a tool takes them. `scenario_type` says which are meant."""

    scenario_type: Choice[Literal["comms", "radar"]] = "comms"

    def scenario(self) -> Link | Radar:
        names = self.model_fields_set & ScenarioFields.model_fields.keys()
        return parse_scenario({name: getattr(self, name) for name in sorted(names)})

    def check(self) -> None:
        self.scenario()

    @classmethod
    def inherit(cls, earlier: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
        fields = super().inherit(earlier, changes)
        kind = kind_of_scenario(fields)
        dropped = ScenarioFields.model_fields.keys() - kind.model_fields.keys()
        if kind is not kind_of_scenario(earlier):
            # A radar's threshold and its round-trip losses are not a link's.
            dropped |= {"required_snr_db", *(name for name in earlier if "_loss_" in name)}
        kept = {k: v for k, v in fields.items() if k in changes or k not in dropped}
        kept = kind.effects.prune(kept, changes)
        if _receives(earlier) != _receives(kept):
            return _with_ends_traded(kept, earlier, changes)
        return kept


def _receives(fields: Mapping[str, Any]) -> bool:
    return kind_of_scenario(fields) is Radar or array_receives(fields)


def _with_ends_traded(
    fields: Mapping[str, Any], earlier: Mapping[str, Any], changes: Mapping[str, Any]
) -> dict[str, Any]:
    """Some fields are named for an end's part in the link, so would pass to the other end."""
    kind = kind_of_scenario(fields)
    had_noise = given(*RECEIVER_NOISE, "rx_g_over_t_db_k").holds(earlier)
    needs_noise = kind is Radar or Link.figures["system_temp_k"].holds(fields)
    if had_noise and needs_noise and changes.keys().isdisjoint(("noise_figure_db", "rx_stages")):
        remedy = "the design's noise is of the end that no longer receives; give the new one's."
        raise InputError("noise_figure_db", MISSING, remedy)
    kept = {k: v for k, v in fields.items() if k not in (*RECEIVER_NOISE, *AXIAL_RATIOS)}
    swapped = zip(AXIAL_RATIOS, reversed(AXIAL_RATIOS), strict=True)
    kept |= {new: earlier[old] for new, old in swapped if old in earlier and kind is Link}
    return kept | {**changes}


class SystemSection(Envelope, ScenarioFields):
    """All but the array, as in a project file."""


class SystemDesign(SystemSection, ArrayDesign):
    def array(self) -> ArrayDesign:
        names = self.model_fields_set & ArrayDesign.model_fields.keys()
        return parse_array({name: getattr(self, name) for name in names}, self.scenario())

    @classmethod
    def inherit(cls, earlier: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
        """A beam that nobody steered is steered anew when the satellite or the mounting changes."""
        fields = super().inherit(earlier, changes)
        theta_deg = earlier.get("steer_theta_deg")
        if theta_deg is None or "steer_theta_deg" in changes or not changes.keys() & _MOUNTING:
            return fields
        if steers_itself(earlier):
            fields.pop("steer_theta_deg", None)
        elif is_terminal(fields) and not is_terminal(earlier):
            terminal = Link.parse({"elevation_deg": fields["elevation_deg"], **_ANY_TERMINAL})
            if not terminal.lies_flat(theta_deg):
                remedy = (
                    f"the design's {theta_deg:g} was not chosen for this elevation; give it again "
                    "for a tilted panel, or 90 less elevation_deg for a flat one."
                )
                raise InputError("steer_theta_deg", MISSING, remedy)
        return fields

    @classmethod
    def pruned(cls, fields: Mapping[str, Any], chosen: Iterable[str]) -> dict[str, Any]:
        """`fields`, less those that the `chosen` among them leave with no effect."""
        return super().inherit(fields, {name: fields[name] for name in chosen})


def parse_array(fields: Mapping[str, Any], scenario: Link | Radar) -> ArrayDesign:
    """A terminal on the ground lies flat and steers to its satellite, unless its scan is given."""
    if is_terminal(vars(scenario)):
        fields = {"steer_theta_deg": flat_scan_deg(scenario.value("elevation_deg")), **fields}
    return ArrayDesign.parse(fields)


def steers_itself(stored: Mapping[str, Any]) -> bool:
    """Whether a design's θ is what it would be if it were left out."""
    if is_terminal(stored):
        return bool(stored["steer_theta_deg"] == flat_scan_deg(stored["elevation_deg"]))
    return bool(stored["steer_theta_deg"] == 90 * ("cylinder_radius_m" in stored))


def check_figures(designs: Sequence[Mapping[str, Any]], names: Iterable[str]) -> None:
    """Refuse to judge a figure of the budget that none of these designs has."""
    for name in names:
        if name not in Link.figures and name not in Radar.figures:
            continue
        if (needs := kind_of_scenario(designs[0]).figures.get(name)) is None:
            kind = "radar" if name in Radar.figures else "comms"
            raise InputError(name, MISSING, f"is a figure only of scenario_type: {kind}.")
        if not any(map(needs.holds, designs)):
            first, _, rest = needs.wording.partition(" or ")
            remedy = f"is needed to judge {name}; add it{', or ' + rest if rest else ''}."
            raise InputError(first, MISSING, remedy)


def parse_scenario(fields: Mapping[str, Any]) -> Link | Radar:
    kind = kind_of_scenario(fields)
    own = kind.model_fields
    if fields.keys() <= own.keys():
        return kind.parse(fields)
    for name, value in fields.items():
        if name not in own and value is not None:
            other = "comms" if kind is Radar else "radar"
            remedy = f"has an effect only with scenario_type: {other}; set that, or remove it."
            raise InputError(name, value, remedy)
    return kind.parse({name: value for name, value in fields.items() if name in own})


def restore_scenario(stored: Mapping[str, Any]) -> Link | Radar:
    return kind_of_scenario(stored).restore(stored)


def kind_of_scenario(fields: Mapping[str, Any]) -> type[Link] | type[Radar]:
    return Radar if str(fields.get("scenario_type")).strip().lower() == "radar" else Link
