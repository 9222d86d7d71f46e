"""A monostatic pulse radar, which transmits and receives on the array."""

import math
from collections.abc import Iterator
from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field

from apab.errors import InputError
from apab.spec.base import Choice, Count, Quantity
from apab.spec.effects import Effects, Fields, among, both, either, given
from apab.spec.scenario import (
    ALWAYS,
    COMMON_FIGURES,
    COMMON_NEEDS,
    COMMON_RIVALS,
    DRAWS_POWER,
    RAINS_BETWEEN_HEIGHTS,
    Level,
    Loss,
    Scenario,
    between,
)

DEFAULT_PD = 0.9
Terrain = Literal["flatland", "farmland", "wooded_hills", "mountains"]
LAND_GAMMA_DB = {"flatland": -20, "farmland": -15, "wooded_hills": -10, "mountains": -5}

_SURFACE, _SEA = among("clutter_type", "sea", "land"), among("clutter_type", "sea")
_RAIN = given("rain_rate_mm_h")
_CLUTTER = either(_SURFACE._replace(wording="clutter_type"), _RAIN)
_AT_A_RANGE = given("range_m")


class Radar(Scenario):
    """The array's face is upright, with x horizontal. Losses are for the round trip.

    With no `range_m`, the budget is for the detection range.
    """

    scenario_type: Choice[Literal["comms", "radar"]] = "radar"
    target_rcs_dbsm: Level | None = Field(None, description="Radar: required")
    pulse_width_s: Annotated[Quantity, between(1e-12, 100)] | None = None
    prf_hz: Annotated[Quantity, between(1e-3, 1e9)] | None = None
    n_pulses: Annotated[Count, between(1, 100_000)] = 1
    integration: Choice[Literal["noncoherent", "coherent"]] = "noncoherent"
    swerling: Annotated[Count, between(0, 4)] = 1
    pfa: Annotated[Quantity, between(1e-15, 0.1)] = 1e-6
    pd_required: Annotated[Quantity, between(0.01, 0.999999)] | None = Field(
        None, description=f"Default {DEFAULT_PD}"
    )
    cfar_cells: Annotated[Count, between(4, 4096)] | None = None
    rx_taper: Choice[str] | None = Field(None, description="Default: as taper")
    rx_sidelobe_db: Quantity | None = None

    clutter_type: Choice[Literal["none", "sea", "land"]] | None = None
    sea_state: Annotated[Quantity, between(0, 6)] | None = None
    terrain: Choice[Terrain] | None = None
    clutter_rejection_db: Loss | None = None
    rain_rejection_db: Loss | None = None
    search_az_deg: Annotated[Quantity, between(0.01, 179)] | None = Field(
        None, description="Full width"
    )
    search_el_deg: Annotated[Quantity, between(0.01, 179)] | None = None

    effects = Effects(
        needs={
            **COMMON_NEEDS,
            "antenna_height_m": given("target_height_m"),
            "sea_state": _SEA,
            "terrain": among("clutter_type", "land"),
            "clutter_rejection_db": _SURFACE,
            "rain_rejection_db": _RAIN,
            "rain_height_m": RAINS_BETWEEN_HEIGHTS,
            "polarization_tilt_deg": either(_RAIN, _SEA),
            "rx_sidelobe_db": among("rx_taper", "taylor", "chebyshev", "kaiser"),
            "search_az_deg": given("search_el_deg"),
            "search_el_deg": given("search_az_deg"),
        },
        rivals=(*COMMON_RIVALS, ("required_snr_db", "pd_required")),
    )
    figures: ClassVar = {
        **COMMON_FIGURES,
        **dict.fromkeys(("path_loss_db", "rx_power_dbw", "snr_db", "margin_db", "pd"), _AT_A_RANGE),
        **{
            name: both(COMMON_FIGURES[name], _AT_A_RANGE)
            for name in ("gas_loss_db", "rain_loss_db")
        },
        "sinr_db": both(_CLUTTER, _AT_A_RANGE),
        **dict.fromkeys(("system_temp_k", "g_over_t_db_k", "receive_gain_dbi"), ALWAYS),
        **dict.fromkeys(("required_snr_db", "detection_range_m", "range_resolution_m"), ALWAYS),
        **dict.fromkeys(("duty_cycle", "average_power_w", "unambiguous_range_m"), given("prf_hz")),
        **dict.fromkeys(("detected_from_m", "clutter_free_range_m"), _CLUTTER),
        **dict.fromkeys(("n_beams", "frame_time_s"), given("search_az_deg")),
        "rx_sidelobe_level_db": given("rx_taper"),
        "cfar_loss_db": given("cfar_cells"),
        "horizon_m": given("target_height_m"),
    }

    @property
    def pulse_s(self) -> Any:
        return self.value("pulse_width_s", 1 / self.value("bandwidth_hz"))

    @property
    def has_surface_clutter(self) -> bool:
        return _SURFACE.holds(self.__dict__)

    @property
    def has_clutter(self) -> bool:
        return _CLUTTER.holds(self.__dict__)

    @classmethod
    def required(cls, fields: Fields) -> Iterator[tuple[str, str]]:
        yield from super().required(fields)
        for name in ("bandwidth_hz", "tx_power_w_per_elem", "target_rcs_dbsm"):
            yield name, "for a radar"
        if _SEA.holds(fields):
            yield "sea_state", "for sea clutter, from 0 to 6"
            yield "polarization_tilt_deg", "for sea clutter: 0 horizontal, or 90 vertical"
        elif _SURFACE.holds(fields):
            yield "terrain", f"for land clutter: {', '.join(LAND_GAMMA_DB)}"
        if _SURFACE.holds(fields):
            for name in ("antenna_height_m", "target_height_m"):
                yield name, "for sea or land clutter"
        if fields.get("search_az_deg") is not None or DRAWS_POWER.holds(fields):
            yield "prf_hz", "for a radar's frame time and DC power"

    def check(self) -> None:
        if self.scenario_type != "radar":
            raise InputError("scenario_type", self.scenario_type, "is described by Link.")
        super().check()
        if self.has_surface_clutter:
            self._check_surface()
        if self.value("pd_required", DEFAULT_PD) < 2 * self.pfa:
            raise InputError("pd_required", self.pd_required, "must be at least twice pfa.")
        if self.integration == "coherent" and self.swerling in (2, 4) and self.n_pulses > 1:
            remedy = "changes from pulse to pulse, so cannot add coherently; use noncoherent."
            raise InputError("swerling", self.swerling, remedy)
        if self.cfar_cells and self.required_snr_db is not None:
            remedy = "already includes any CFAR loss; give pd_required, or remove cfar_cells."
            raise InputError("required_snr_db", self.required_snr_db, remedy)
        if self.cfar_cells and self.cfar_cells < (least := math.log10(self.pfa) / -2):
            remedy = f"would cost over 7 dB a pulse at this pfa; use {math.ceil(least)} or more."
            raise InputError("cfar_cells", self.cfar_cells, remedy)
        self._check_pulse()

    def _check_surface(self) -> None:
        if not self.antenna_height_m:
            raise InputError("antenna_height_m", 0, "must be above the surface to see clutter.")
        if self.clutter_type == "sea" and self.polarization_tilt_deg not in (0, 90):
            remedy = "the sea clutter model is for 0 (horizontal) or 90 (vertical)."
            raise InputError("polarization_tilt_deg", self.polarization_tilt_deg, remedy)

    def _check_pulse(self) -> None:
        width_s = self.pulse_s
        if width_s * self.value("bandwidth_hz") < 0.99:
            remedy = f"a pulse of {width_s:g} s has a bandwidth of at least {1 / width_s:g} Hz."
            raise InputError("bandwidth_hz", self.bandwidth_hz, remedy)
        if width_s * self.value("prf_hz") >= 1:
            remedy = f"pulses of {width_s:g} s leave no time to receive; lower one of the two."
            raise InputError("prf_hz", self.prf_hz, remedy)
