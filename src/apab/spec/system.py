"""A whole system in one flat set of fields: its array, its link or radar, and its envelope."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal

from apab.errors import MISSING, InputError
from apab.spec.array import ArrayDesign
from apab.spec.base import Choice
from apab.spec.effects import given
from apab.spec.envelope import Envelope
from apab.spec.link import HAS_FAR_END, RECEIVER_NOISE, Link
from apab.spec.radar import Radar

_FAR_RECEIVER = ("rx_gain_dbi", "rx_g_over_t_db_k")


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
        elif (
            kind is Link and not HAS_FAR_END.holds(earlier) and given(*_FAR_RECEIVER).holds(changes)
        ):
            # The array's own noise is not that of the far end to which it now transmits.
            dropped |= {*RECEIVER_NOISE}
        kept = {k: v for k, v in fields.items() if k in changes or k not in dropped}
        return kind.effects.prune(kept, changes)


class SystemSection(Envelope, ScenarioFields):
    """All but the array, as in a project file."""


class SystemDesign(SystemSection, ArrayDesign):
    def array(self) -> ArrayDesign:
        names = self.model_fields_set & ArrayDesign.model_fields.keys()
        return parse_array({name: getattr(self, name) for name in names}, self.scenario(), self)

    @classmethod
    def inherit(cls, earlier: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
        """A beam that was at rest, or that followed the satellite, follows a new elevation."""
        fields = super().inherit(earlier, changes)
        if changes.get("elevation_deg") is not None and "steer_theta_deg" not in changes:
            if "elevation_deg" in earlier:
                unchosen_deg = 90 - earlier["elevation_deg"]
            else:
                unchosen_deg = 90 * ("cylinder_radius_m" in earlier)
            if earlier.get("steer_theta_deg") == unchosen_deg:
                del fields["steer_theta_deg"]
        return fields


def parse_array(
    fields: Mapping[str, Any], scenario: Link | Radar, envelope: Envelope
) -> ArrayDesign:
    """A terminal on the ground lies flat and steers to its satellite, unless its scan is given."""
    on_ground = isinstance(scenario, Link) and not scenario.array_on_satellite
    elevation_deg = scenario.value("elevation_deg", None) if on_ground else None
    if elevation_deg is not None and not envelope.sets_theta:
        fields = {"steer_theta_deg": 90 - elevation_deg, **fields}
    return ArrayDesign.parse(fields)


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
