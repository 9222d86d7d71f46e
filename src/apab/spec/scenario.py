"""What a link and a radar have in common: the path, the receiver, power and cost."""

from collections.abc import Iterator
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from apab.errors import MISSING, InputError, Problem
from apab.spec.base import Choice, Quantity, Several, Spec
from apab.spec.effects import Condition, Effects, Fields, given

STANDARD_AIR = {"dry_pressure_hpa": 1013.25, "air_temp_k": 288.15, "water_vapour_g_m3": 7.5}
_HIGH_M = 2000.0
"""An end that is higher than this may well be above the rain."""


def between(low: float, high: float, hint: str = "") -> AfterValidator:
    """Bounds that stay out of the tool's schema, which has no room for so many."""

    def check(value: float) -> float:
        if not low <= value <= high:
            raise ValueError(f"must be {low:g} to {high:g}{hint}.")
        return value

    return AfterValidator(check)


Loss = Annotated[Quantity, between(0, 500, " dB; give a loss as a positive number")]
Level = Annotated[Quantity, between(-100, 200)]
Amount = Annotated[Quantity, between(0, 1e15)]
Distance = Annotated[Quantity, between(1e-6, 1e14)]


class Stage(Spec):
    gain_db: Annotated[Quantity, between(-100, 100)]
    noise_figure_db: Loss | None = Field(None, description="Omit if passive")
    iip3_dbm: Level | None = None

    @property
    def noise_db(self) -> float:
        """A passive stage at 290 K is as noisy as it is lossy."""
        return -self.gain_db if self.noise_figure_db is None else self.noise_figure_db

    @model_validator(mode="after")
    def _check_noise(self) -> Self:
        if self.gain_db > 0 and self.noise_figure_db is None:
            raise InputError("noise_figure_db", MISSING, "is required for a stage with gain.")
        return self


MODELS_GAS = Condition(
    lambda fields: str(fields.get("atmosphere") or "").strip().lower() != "none",
    "atmosphere: standard",
)
_ABOUT_THE_AIR = given("elevation_deg", "target_height_m", "dry_pressure_hpa", "air_temp_k")
TRANSMITS = given("tx_power_w_per_elem")
DRAWS_POWER = given("pa_efficiency_pct", "dc_power_w_per_elem", "dc_power_fixed_w")
RAINS_BETWEEN_HEIGHTS = Condition(
    lambda fields: (
        fields.get("rain_rate_mm_h") is not None
        and fields.get("target_height_m") is not None
        and fields.get("availability_pct") is None
    ),
    "steady rain_rate_mm_h and both ends' heights",
)
RAIN_HEIGHTS = "ITU-R P.839: about 3000 m at mid-latitudes, 5000 m in the tropics"
COMMON_NEEDS = {
    **dict.fromkeys(STANDARD_AIR, MODELS_GAS),
    **dict.fromkeys(("pa_efficiency_pct", "cost_per_watt"), TRANSMITS),
    "target_height_m": given("antenna_height_m"),
}
COMMON_RIVALS = (("rx_stages", "noise_figure_db"),)
ALWAYS = Condition(lambda fields: True, "")
COMMON_FIGURES = {
    **dict.fromkeys(("tx_power_w", "eirp_dbw", "eirp_dbm"), TRANSMITS),
    **dict.fromkeys(("noise_figure_db", "rx_chain_gain_db", "iip3_dbm"), given("rx_stages")),
    **dict.fromkeys(("dc_power_w", "heat_w"), DRAWS_POWER),
    "gas_loss_db": MODELS_GAS,
    "rain_loss_db": given("rain_rate_mm_h"),
    "cost": given("cost_per_elem", "cost_per_watt", "cost_fixed"),
}


class Scenario(Spec):
    """The far end, or the target, lies in the array's commanded direction."""

    scenario_type: Choice[Literal["comms", "radar"]] = "comms"
    range_m: Distance | None = Field(
        None, description="Omit for EIRP, G/T or detection range alone"
    )
    bandwidth_hz: Annotated[Quantity, between(1e-3, 3e12)] | None = None
    tx_power_w_per_elem: Annotated[Quantity, between(1e-15, 1e7)] | None = Field(
        None, description='Peak, of the most driven element (or "10 dBm")'
    )
    noise_figure_db: Loss | None = None
    rx_stages: Several[Stage] | None = Field(None, min_length=1, max_length=100)
    antenna_temp_k: Annotated[Quantity, between(1e-3, 1e9)] | None = Field(
        None, description="Without rain. Default 290, or the sky's"
    )
    required_snr_db: Level | None = Field(None, description="A link needs it for margin_db")
    tx_loss_db: Loss | None = None
    atmospheric_loss_db: Loss | None = Field(None, description="Besides modelled gas and rain")
    polarization_loss_db: Loss | None = None
    pointing_loss_db: Loss | None = None
    implementation_loss_db: Loss | None = None

    atmosphere: Choice[Literal["standard", "none"]] | None = Field(None, description="Gas loss")
    dry_pressure_hpa: Annotated[Quantity, between(1, 1200)] | None = None
    air_temp_k: Annotated[Quantity, between(180, 340, " K")] | None = None
    water_vapour_g_m3: Annotated[Quantity, between(0, 35)] | None = None
    rain_rate_mm_h: Annotated[Quantity, between(0, 500)] | None = Field(
        None, description="Steady; with availability_pct, the 0.01 % rate"
    )
    rain_height_m: Annotated[Quantity, between(100, 1e4, " m")] | None = None
    polarization_tilt_deg: Annotated[Quantity, between(0, 90)] | None = Field(
        None, description="0 horizontal, 45 circular, 90 vertical"
    )
    antenna_height_m: Annotated[Quantity, between(0, 1e5)] | None = None
    target_height_m: Annotated[Quantity, between(0, 4e7)] | None = None

    pa_efficiency_pct: Annotated[Quantity, between(1, 100, " per cent")] | None = None
    dc_power_w_per_elem: Amount | None = None
    dc_power_fixed_w: Amount | None = None
    cost_per_elem: Amount | None = None
    cost_per_watt: Amount | None = None
    cost_fixed: Amount | None = None

    effects: ClassVar[Effects]
    figures: ClassVar[dict[str, Condition]]
    """What each figure of the budget needs."""

    @property
    def has_gas(self) -> bool:
        return MODELS_GAS.holds(self.__dict__)

    @property
    def assumes_low_path(self) -> bool:
        """Whether gas is that of sea-level air all along, for want of any word on the path."""
        return self.has_gas and not _ABOUT_THE_AIR.holds(self.__dict__)

    @property
    def air_thins(self) -> bool:
        """Whether the ends' heights set the air. A pressure or temperature is the whole path's."""
        stated = given("dry_pressure_hpa", "air_temp_k").holds(self.__dict__)
        return self.target_height_m is not None and not stated

    def value(self, name: str, default: object = 0.0) -> Any:
        """A number that may have been left out."""
        value = getattr(self, name)
        return default if value is None else value

    def gives(self, figure: str) -> bool:
        return figure in self.figures and self.figures[figure].holds(self.__dict__)

    @classmethod
    def required(cls, fields: Fields) -> Iterator[tuple[str, str]]:
        """The fields that these make necessary, each with its purpose."""
        if TRANSMITS.holds(fields) and DRAWS_POWER.holds(fields):
            yield "pa_efficiency_pct", "for the DC power of an array that transmits"

    @model_validator(mode="after")
    def _check(self) -> Self:
        self.check()
        return self

    def check(self) -> None:
        """Refuse fields that do not fit together, naming all that are missing at once."""
        missing = [
            Problem(name, MISSING, f"is required {purpose}; add it.")
            for name, purpose in self.required(vars(self))
            if getattr(self, name) is None
        ]
        if missing:
            raise InputError.of(missing)
        self.effects.check(self.__dict__)
        high = self.target_height_m is not None and (
            max(self.target_height_m, self.value("antenna_height_m")) > _HIGH_M
        )
        if high and self.rain_height_m is None and RAINS_BETWEEN_HEIGHTS.holds(vars(self)):
            remedy = f"is required, as the path may rise above the rain ({RAIN_HEIGHTS}); add it."
            raise InputError("rain_height_m", MISSING, remedy)
