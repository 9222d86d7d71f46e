"""The parts of a budget that a link and a radar share."""

from typing import NamedTuple

import numpy as np

from apab.constants import REFERENCE_TEMP_K, SPEED_OF_LIGHT
from apab.numeric import Reals, decibels
from apab.spec.scenario import STANDARD_AIR, Scenario
from apab.system import gas, rain
from apab.system.beam import Beam
from apab.system.cascade import cascade, noise_temp_k
from apab.system.geometry import Ray
from apab.system.ledger import Ledger
from apab.system.values import Values, once_each, ratio, refuse

CROSS_POLAR = "Cross-polar share"
MEDIUM_TEMP_K = 275.0
"""At which rain and gas radiate, by ITU-R P.618."""
# Two ends so far apart see each other only if one is above most of the air.
_LONGEST_LOW_PATH_M = 500e3


class Absorption(NamedTuple):
    """In decibels. None where it is not modelled."""

    gas: Values | None
    rain: Values | None


class Weather:
    """The gas and steady rain between the two ends of a radar's path or a terrestrial link's."""

    def __init__(self, scenario: Scenario, freq_hz: Values) -> None:
        self._scenario = scenario
        self._gas_db_m = self._rain_db_m = self._thinning = None
        if scenario.has_gas:
            air = {name: scenario.value(name, default) for name, default in STANDARD_AIR.items()}
            self._gas_db_m = once_each(_gas_db_km, freq_hz, *air.values()) / 1e3
            if scenario.air_thins:
                self._thinning = gas.Thinning(freq_hz, air["water_vapour_g_m3"])
        if scenario.rain_rate_mm_h is not None:
            wave = (freq_hz, scenario.rain_rate_mm_h, 0, scenario.value("polarization_tilt_deg"))
            self._rain_db_m = rain.specific_attenuation_db_km(*wave) / 1e3

    def over(self, range_m: Values, passes: int = 1) -> Absorption:
        gas_m = rain_m = range_m
        given = self._scenario.value
        if self._thinning or self._scenario.rain_height_m is not None:
            ray = Ray(range_m, given("antenna_height_m"), given("target_height_m"))
            if self._thinning:
                gas_m = self._thinning.length_m(ray)
            if self._scenario.rain_height_m is not None:
                _, rain_m = ray.below(given("rain_height_m"))
        return Absorption(
            None if self._gas_db_m is None else passes * self._gas_db_m * gas_m,
            None if self._rain_db_m is None else passes * self._rain_db_m * rain_m,
        )


def far_field_distance_m(span_m: Values, freq_hz: Values) -> Values:
    """2D²/λ."""
    return 2 * span_m**2 * freq_hz / SPEED_OF_LIGHT


def least_range_m(span_m: Values, freq_hz: Values) -> Reals:
    # At a quarter of the far-field distance, the gain on axis is up to 1 dB short.
    return np.maximum(far_field_distance_m(span_m, freq_hz) / 4, SPEED_OF_LIGHT / freq_hz)


def check_path(scenario: Scenario, span_m: Values, freq_hz: Values) -> None:
    """Refuse what an array's far-field gain at one frequency, or the weather's models, miss."""
    bandwidth_hz = scenario.value("bandwidth_hz")
    remedy = "exceeds the carrier, freq_hz = {limit:g}; check both units."
    refuse(bandwidth_hz > freq_hz, "bandwidth_hz", bandwidth_hz, remedy, freq_hz)
    if scenario.range_m is not None:
        nearest_m = least_range_m(span_m, freq_hz)
        remedy = (
            "is in the array's near field, where its gain does not apply; "
            "the least range is {limit:.3g} m."
        )
        refuse(scenario.range_m < nearest_m, "range_m", scenario.range_m, remedy, nearest_m)
    if scenario.has_gas:
        remedy = "is past the gas model's 1 THz; set atmosphere: none and atmospheric_loss_db."
        refuse(freq_hz > 1e12, "freq_hz", freq_hz, remedy)
    if scenario.assumes_low_path and scenario.range_m is not None:
        remedy = (
            "leaves the lower air, so its gas depends on the path; give antenna_height_m and "
            "target_height_m, elevation_deg for a satellite link, or atmosphere: none."
        )
        refuse(scenario.range_m > _LONGEST_LOW_PATH_M, "range_m", scenario.range_m, remedy)
    if scenario.rain_rate_mm_h is not None:
        remedy = "is outside the rain model's 1 GHz to 1 THz; remove rain_rate_mm_h."
        refuse((freq_hz < 1e9) | (freq_hz > 1e12), "freq_hz", freq_hz, remedy)


def transmit(
    ledger: Ledger, scenario: Scenario, beam: Beam, cross_polar_db: Values | None = None
) -> None:
    """The lines from one amplifier to the EIRP."""
    each_w = scenario.value("tx_power_w_per_elem")
    ledger.add("Power per element", decibels(each_w), "dBW")
    ledger.add("Number of elements", decibels(beam.n_elements))
    ledger.add("Taper and failed elements", decibels(beam.total_drive / beam.n_elements))
    ledger.subtotal("Transmit power", "dBW")
    ledger.lose("Transmit loss", scenario.value("tx_loss_db"))
    ledger.add("Realised gain", beam.gain_dbi, "dBi")
    ledger.lose(CROSS_POLAR, cross_polar_db)
    eirp_dbw = ledger.subtotal("EIRP", "dBW", "eirp_dbw")
    ledger.note(tx_power_w=each_w * beam.total_drive, eirp_dbm=eirp_dbw + 30)


def absorb(ledger: Ledger, scenario: Scenario, absorption: Absorption) -> None:
    ledger.lose("Gas", absorption.gas)
    ledger.lose("Rain", absorption.rain)
    ledger.lose("Atmospheric loss", scenario.value("atmospheric_loss_db"))
    ledger.note(gas_loss_db=absorption.gas, rain_loss_db=absorption.rain)


def receiver_temp_k(ledger: Ledger, scenario: Scenario) -> Reals:
    if scenario.rx_stages is None:
        return noise_temp_k(scenario.value("noise_figure_db"))
    gain_db, noise_figure_db, iip3_dbm = cascade(scenario.rx_stages)
    iip3_dbm = np.nan if iip3_dbm is None else iip3_dbm
    ledger.note(rx_chain_gain_db=gain_db, noise_figure_db=noise_figure_db, iip3_dbm=iip3_dbm)
    return noise_temp_k(noise_figure_db)


def behind(temp_k: Values, loss_db: Values) -> Reals:
    """The noise of what lies behind gas or rain, with their own. They never make it less."""
    return np.asarray(temp_k + np.maximum(MEDIUM_TEMP_K - temp_k, 0) * (1 - ratio(-loss_db)))


def at_terminals(temp_k: Values, efficiency: Values) -> Values:
    """An antenna that loses part of what it hears puts its own noise in that part's place."""
    return efficiency * temp_k + (1 - efficiency) * REFERENCE_TEMP_K


def account(ledger: Ledger, scenario: Scenario, beam: Beam, duty: Values = 1.0) -> None:
    """DC power, heat and cost."""
    given, count = scenario.value, beam.n_elements
    if scenario.gives("dc_power_w"):
        sent_w = given("tx_power_w_per_elem") * beam.total_drive * duty
        dc_w = sent_w * 100 / given("pa_efficiency_pct", 100)
        dc_w = dc_w + count * given("dc_power_w_per_elem") + given("dc_power_fixed_w")
        radiated_w = sent_w * ratio(-given("tx_loss_db")) * beam.efficiency
        ledger.note(dc_power_w=dc_w, heat_w=dc_w - radiated_w)
    if scenario.gives("cost"):
        each = given("cost_per_elem") + given("cost_per_watt") * given("tx_power_w_per_elem")
        ledger.note(cost=count * each + given("cost_fixed"))


def _gas_db_km(*conditions: Reals) -> Reals:
    dry, wet = gas.specific_attenuation_db_km(*conditions)
    return dry + wet
