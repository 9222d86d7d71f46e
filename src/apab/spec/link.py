"""A link between the array and a distant antenna."""

import math
from collections.abc import Iterator
from typing import Annotated, ClassVar

from pydantic import BeforeValidator, Field

from apab.errors import MISSING, InputError
from apab.spec.base import Quantity
from apab.spec.effects import Condition, Effects, Fields, both, either, given
from apab.spec.scenario import (
    COMMON_FIGURES,
    COMMON_NEEDS,
    COMMON_RIVALS,
    MODELS_GAS,
    RAIN_HEIGHTS,
    RAINS_BETWEEN_HEIGHTS,
    STANDARD_AIR,
    TRANSMITS,
    Distance,
    Level,
    Scenario,
    between,
)

_AxialRatio = Annotated[Quantity, between(0, 100)]


def is_terminal(fields: Fields) -> bool:
    """Whether the array is the ground's end of a satellite link."""
    return fields.get("elevation_deg") is not None and not fields.get("array_on_satellite")


def flat_scan_deg(elevation_deg: float) -> float:
    """From the zenith. Rounded, to be the very number that a user would type."""
    return round(90 - elevation_deg, 9)


def _check_single(value: object) -> object:
    if isinstance(value, list | tuple):
        raise ValueError("give one; for a table, make it a variable of system_trade_study.")
    return value


def _has_far_end(fields: Fields) -> bool:
    """Otherwise only the array's own EIRP and G/T are asked for."""
    slant, noise = _SLANT.holds(fields), _RECEIVER_NOISE.holds(fields)
    hears_sky = slant and noise and fields.get("antenna_temp_k") is None
    return (
        _ABOUT_THE_FAR_END.holds(fields)
        or (_WEATHER.holds(fields) and not slant)
        or (fields.get("atmospheric_loss_db") is not None and not hears_sky)
        or not (noise or TRANSMITS.holds(fields))
    )


def _why_a_whole_link(fields: Fields) -> str:
    names = (*_FAR_END, *_PATH, "atmospheric_loss_db")
    cause = next((name for name in names if fields.get(name) is not None), None)
    return f"as {cause} makes this a whole link" if cause else "or only EIRP or G/T is wanted"


def array_receives(fields: Fields) -> bool:
    if _has_far_end(fields):
        return fields.get("tx_eirp_dbw") is not None
    return _RECEIVER_NOISE.holds(fields)


def _receiver_sees_sky(fields: Fields) -> bool:
    on_satellite = fields.get("array_on_satellite") is True
    return _SLANT.holds(fields) and array_receives(fields) != on_satellite


RECEIVER_NOISE = ("noise_figure_db", "rx_stages", "antenna_temp_k", "ground_noise_k")
AXIAL_RATIOS = ("tx_axial_ratio_db", "rx_axial_ratio_db")
_POLARIZATIONS = (*AXIAL_RATIOS, "polarization_skew_deg")
_FAR_END = (
    *("range_m", "orbit_altitude_m", "target_height_m", "array_on_satellite"),
    *("rx_gain_dbi", "rx_g_over_t_db_k", "tx_eirp_dbw", *_POLARIZATIONS),
    *("required_snr_db", "required_ebn0_db", "bit_rate_bps", "pointing_error_deg"),
    *("polarization_loss_db", "pointing_loss_db", "implementation_loss_db"),
)
_PATH = ("atmosphere", "rain_rate_mm_h", "availability_pct", *STANDARD_AIR)
_ABOUT_THE_FAR_END, _WEATHER = given(*_FAR_END), given(*_PATH)
HAS_FAR_END = Condition(_has_far_end, "range_m")
_RECEIVER_NOISE = given(*RECEIVER_NOISE)
_HAS_RECEIVER = either(Condition(array_receives, "noise_figure_db"), HAS_FAR_END)
_SLANT, _RAIN = given("elevation_deg"), given("rain_rate_mm_h")
_THRESHOLD = given("required_snr_db", "required_ebn0_db")
_GAINS = given("rx_gain_dbi", "tx_eirp_dbw")
_HAS_TEMPERATURE = either(given("rx_gain_dbi"), Condition(array_receives, "tx_eirp_dbw"))
_ELLIPSES = given(*_POLARIZATIONS)
_SKY = Condition(_receiver_sees_sky, "elevation_deg, and a receiver on the ground")
_NOISE = given("rx_stages", "antenna_temp_k", "rx_g_over_t_db_k")
_RECEIVER = ("rx_gain_dbi", *RECEIVER_NOISE)
_TRANSMITTER = ("tx_power_w_per_elem", "rx_gain_dbi", "rx_g_over_t_db_k")


class Link(Scenario):
    """The array transmits, unless `tx_eirp_dbw` gives it a far end to receive.

    With no far end, its power gives its EIRP and its noise gives its G/T.
    """

    rx_gain_dbi: Annotated[Quantity, between(-100, 120)] | None = Field(
        None, description="Link: the far end's; or one of the next two"
    )
    rx_g_over_t_db_k: Level | None = None
    tx_eirp_dbw: Level | None = Field(None, description="The far end's, if the array receives")
    bit_rate_bps: Annotated[Quantity, between(1e-3, 1e15)] | None = None
    required_ebn0_db: Level | None = None
    pointing_error_deg: Annotated[Quantity, between(0, 45)] | None = None
    tx_axial_ratio_db: _AxialRatio | None = None
    rx_axial_ratio_db: _AxialRatio | None = None
    polarization_skew_deg: Annotated[Quantity, between(0, 90)] | None = None

    elevation_deg: Annotated[Quantity, between(1, 90), BeforeValidator(_check_single)] | None = (
        Field(None, description="Makes it a satellite link")
    )
    orbit_altitude_m: Annotated[Distance, between(2e4, 1e14)] | None = None
    array_on_satellite: bool | None = None
    ground_noise_k: Annotated[Quantity, between(0, 1e4)] | None = None
    availability_pct: Annotated[Quantity, between(95, 99.999, " per cent")] | None = None
    latitude_deg: Annotated[Quantity, between(-90, 90)] | None = None

    effects = Effects(
        needs={
            **COMMON_NEEDS,
            **dict.fromkeys(("orbit_altitude_m", "array_on_satellite"), _SLANT),
            **dict.fromkeys(("availability_pct", "polarization_tilt_deg"), _RAIN),
            "rain_height_m": either(both(_SLANT, _RAIN), RAINS_BETWEEN_HEIGHTS)._replace(
                wording="rain_rate_mm_h, and elevation_deg or both ends' heights"
            ),
            "latitude_deg": both(_SLANT, given("availability_pct")),
            "antenna_height_m": given("target_height_m", "elevation_deg"),
            "ground_noise_k": _SKY,
            "tx_loss_db": TRANSMITS,
            "required_ebn0_db": given("bit_rate_bps"),
        },
        rivals=(
            *COMMON_RIVALS,
            ("orbit_altitude_m", "range_m"),
            ("required_ebn0_db", "required_snr_db"),
            ("antenna_temp_k", "ground_noise_k"),
            *(("tx_eirp_dbw", name) for name in _TRANSMITTER),
            *(("rx_g_over_t_db_k", name) for name in _RECEIVER),
            *(("elevation_deg", n) for n in ("dry_pressure_hpa", "air_temp_k", "target_height_m")),
        ),
    )
    figures: ClassVar = {
        **COMMON_FIGURES,
        **dict.fromkeys(("path_loss_db", "cn0_db_hz", "snr_db"), HAS_FAR_END),
        **dict.fromkeys(("required_snr_db", "margin_db"), _THRESHOLD),
        **dict.fromkeys(("clear_sky_margin_db", "rain_margin_db"), both(_RAIN, _THRESHOLD)),
        "gas_loss_db": both(MODELS_GAS, either(_SLANT, HAS_FAR_END)),
        "rx_power_dbw": _GAINS,
        "system_temp_k": _HAS_TEMPERATURE,
        "antenna_temp_k": both(_SKY, _HAS_TEMPERATURE),
        "g_over_t_db_k": _HAS_RECEIVER,
        "clear_sky_g_over_t_db_k": both(_RAIN, _HAS_RECEIVER),
        "range_m": given("orbit_altitude_m"),
        "ebn0_db": given("bit_rate_bps"),
    }

    @property
    def has_far_end(self) -> bool:
        return _has_far_end(self.__dict__)

    @property
    def has_gas(self) -> bool:
        return self.gives("gas_loss_db")

    def lies_flat(self, steer_theta_deg: float) -> bool:
        """Whether the array is on the ground and faces the zenith, given its scan."""
        if not is_terminal(self.__dict__):
            return False
        return math.isclose(abs(steer_theta_deg), flat_scan_deg(self.value("elevation_deg")))

    @property
    def transmits(self) -> bool:
        return TRANSMITS.holds(self.__dict__)

    @property
    def receiver_sees_sky(self) -> bool:
        return _receiver_sees_sky(self.__dict__)

    @property
    def has_mismatch(self) -> bool:
        """Whether the two ends' polarisations are described."""
        return _ELLIPSES.holds(self.__dict__)

    @property
    def axial_ratio_fields(self) -> tuple[str, ...]:
        """The array's, and the far end's."""
        return AXIAL_RATIOS[:: 1 if self.transmits else -1]

    @classmethod
    def required(cls, fields: Fields) -> Iterator[tuple[str, str]]:
        if _has_far_end(fields):
            yield "bandwidth_hz", "for the noise"
            if fields.get("range_m") is None and fields.get("orbit_altitude_m") is None:
                yield "range_m", f"unless orbit_altitude_m gives it, {_why_a_whole_link(fields)}"
            if fields.get("tx_eirp_dbw") is None:
                yield "tx_power_w_per_elem", "to transmit, or tx_eirp_dbw to receive"
                if fields.get("rx_g_over_t_db_k") is None:
                    yield "rx_gain_dbi", "for the far end, unless rx_g_over_t_db_k is given"
        yield from super().required(fields)
        if _SKY.holds(fields) and not _NOISE.holds(fields):
            yield "noise_figure_db", "under a cold sky, where it decides G/T, or else rx_stages"
        statistics = fields.get("availability_pct") is not None
        if statistics:
            rates = "ITU-R P.837: about 30 in Europe, 100 in the tropics"
            yield "rain_rate_mm_h", f"for availability_pct, as the 0.01 % rate ({rates})"
        if _SLANT.holds(fields) and (statistics or _RAIN.holds(fields)):
            yield "rain_height_m", f"for rain on a satellite link ({RAIN_HEIGHTS})"
            if statistics:
                yield "latitude_deg", "for the rain statistics of a satellite link"

    def check(self) -> None:
        if self.scenario_type != "comms":
            raise InputError("scenario_type", self.scenario_type, "is described by Radar.")
        super().check()
        if self.rain_rate_mm_h is not None:
            self._check_rain()
        if self.elevation_deg is not None and self.value("antenna_height_m") > 2e4:
            remedy = "is the ground station's on a satellite link, and at most 20 km."
            raise InputError("antenna_height_m", self.antenna_height_m, remedy)

    def _check_rain(self) -> None:
        if self.elevation_deg is None and self.value("availability_pct", 99) < 99:
            remedy = "must be at least 99 on a terrestrial path, where ITU-R P.530 applies."
            raise InputError("availability_pct", self.availability_pct, remedy)
        if self.receiver_sees_sky and self.rx_g_over_t_db_k is not None:
            remedy = "is needed in place of rx_g_over_t_db_k, which rain lowers by adding noise."
            raise InputError("rx_gain_dbi", MISSING, remedy)
