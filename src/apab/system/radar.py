"""The radar equation: SNR = P τ G_t G_r λ² σ / ((4π)³ R⁴ k T), less each named loss."""

import numpy as np

from apab.constants import BOLTZMANN, REFERENCE_TEMP_K, SPEED_OF_LIGHT
from apab.numeric import Flags, Reals, blocks, decibels
from apab.spec.radar import DEFAULT_PD, Radar
from apab.system import chain, detection
from apab.system.beam import Beam
from apab.system.clutter import clutter_rcs_m2
from apab.system.geometry import free_space_loss_db, horizon_m
from apab.system.ledger import Ledger
from apab.system.values import Values, boundary, ratio, refuse

# Clutter may hide a near target and not a far one, so its ranges are searched in steps.
_RANGE_STEPS = 96
# Up to about this many ranges cost little more than one.
_RANGES_AT_ONCE = 512


def radar_ledger(radar: Radar, tx: Beam, rx: Beam) -> Ledger:
    """Any number in `radar`, `tx` or `rx` may be an array."""
    chain.check_path(radar, tx.span_m, tx.freq_hz)
    if radar.range_m is not None and radar.target_height_m is not None:
        rise_m = abs(radar.target_height_m - radar.value("antenna_height_m"))
        remedy = "is less than the difference in height, {limit:g} m."
        refuse(radar.range_m < rise_m, "range_m", radar.range_m, remedy, rise_m)
    if radar.clutter_type == "sea":
        remedy = "is outside the sea clutter model's 0.5 to 35 GHz."
        refuse((tx.freq_hz < 0.5e9) | (tx.freq_hz > 35e9), "freq_hz", tx.freq_hz, remedy)
    equation = RadarEquation(radar, tx, rx)
    reach = equation.reach()
    farthest_m = np.maximum(reach["detection_range_m"], equation.least_range_m)
    ledger = equation.at(radar.value("range_m", farthest_m))
    figures = ledger.figures
    if radar.range_m is None:
        # At the detection range they would only repeat the threshold.
        ledger.figures = {name: value for name, value in figures.items() if radar.gives(name)}
    else:
        ledger.note(pd=equation.pd(figures.get("sinr_db", figures["snr_db"])))
    ledger.note(
        **reach,
        horizon_m=equation.horizon_m,
        range_resolution_m=SPEED_OF_LIGHT / (2 * radar.value("bandwidth_hz")),
        receive_gain_dbi=rx.gain_dbi,
    )
    duty = radar.pulse_s * radar.value("prf_hz")
    if radar.prf_hz is not None:
        ledger.note(
            duty_cycle=duty,
            average_power_w=figures["tx_power_w"] * duty,
            unambiguous_range_m=SPEED_OF_LIGHT / (2 * radar.prf_hz),
        )
    if radar.search_az_deg is not None:
        beams = _beams_to_search(radar, tx, rx)
        ledger.note(n_beams=beams, frame_time_s=beams * radar.n_pulses / radar.value("prf_hz"))
    chain.account(ledger, radar, tx, duty)
    return ledger


class RadarEquation:
    """One radar and its target, at any range."""

    def __init__(self, radar: Radar, tx: Beam, rx: Beam) -> None:
        self._radar, self._tx, self._rx = radar, tx, rx
        self._weather = chain.Weather(radar, tx.freq_hz)
        rise_m = abs(radar.value("target_height_m") - radar.value("antenna_height_m"))
        self.least_range_m = np.maximum(chain.least_range_m(tx.span_m, tx.freq_hz), rise_m)
        self.horizon_m = None
        if radar.target_height_m is not None:
            heights = (radar.value("antenna_height_m"), radar.target_height_m)
            self.horizon_m = horizon_m(heights[0]) + horizon_m(heights[1])

        # Coherent integration makes one pulse of many.
        coherent = radar.integration == "coherent"
        self._coherent_db = decibels(radar.n_pulses if coherent else 1)
        self._detector = (radar.pfa, 1 if coherent else radar.n_pulses, radar.swerling)
        pd, cells = radar.value("pd_required", DEFAULT_PD), radar.value("cfar_cells")
        fixed_db = detection.required_snr_db(pd, *self._detector)
        self._threshold_db = radar.value("required_snr_db", fixed_db - self._coherent_db)
        self._cfar_db = None
        if radar.cfar_cells is not None:
            self._cfar_db = detection.required_snr_db(pd, *self._detector, cells) - fixed_db
        if radar.has_clutter:
            single_db = detection.required_snr_db(pd, radar.pfa, 1, radar.swerling)
            self._integration_gain = ratio(single_db - fixed_db + self._coherent_db)

    def at(self, range_m: Values) -> Ledger:
        radar, tx, rx = self._radar, self._tx, self._rx
        path_loss_db = free_space_loss_db(range_m, tx.freq_hz)
        absorption = self._weather.over(range_m, passes=2)
        ledger = Ledger()
        chain.transmit(ledger, radar, tx)
        ledger.lose("Free-space loss, both ways", 2 * path_loss_db)
        ledger.add("Target cross-section", radar.value("target_rcs_dbsm"), "dBsm")
        ledger.add("4π / λ²", decibels(4 * np.pi * (tx.freq_hz / SPEED_OF_LIGHT) ** 2), "dB(1/m²)")
        chain.absorb(ledger, radar, absorption)
        ledger.lose("Polarisation loss", radar.value("polarization_loss_db"))
        ledger.lose("Pointing loss", radar.value("pointing_loss_db"))
        if self.horizon_m is not None and np.any(hidden := range_m > self.horizon_m):
            ledger.lose("Horizon", np.where(hidden, np.inf, 0))
        ledger.add("Receive gain", rx.gain_dbi, "dBi")
        ledger.subtotal("Received power", "dBW", "rx_power_dbw")

        rain_db = 0.0 if absorption.rain is None else absorption.rain / 2
        heard_k = chain.behind(radar.value("antenna_temp_k", REFERENCE_TEMP_K), rain_db)
        temp_k = chain.at_terminals(heard_k, rx.efficiency) + chain.receiver_temp_k(ledger, radar)
        ledger.add("1 / noise density (kT)", -decibels(BOLTZMANN * temp_k), "dB(Hz/W)")
        ledger.add("1 / bandwidth", -decibels(radar.value("bandwidth_hz")), "dB(1/Hz)")
        ledger.add("Pulse compression", decibels(radar.pulse_s * radar.value("bandwidth_hz")))
        # The start of a near target's echo returns while the pulse is still being sent.
        if np.any((heard := 2 * range_m / (SPEED_OF_LIGHT * radar.pulse_s)) < 1):
            ledger.add("Eclipsing", decibels(np.minimum(heard, 1)))
        ledger.lose("Implementation loss", radar.value("implementation_loss_db"))
        snr_db = ledger.subtotal("SNR per pulse", "dB", "snr_db")
        if radar.has_clutter:
            ledger.lose("Clutter", self._clutter_loss_db(range_m, snr_db))
            ledger.subtotal("SINR per pulse", "dB", "sinr_db")
        ledger.lose("Required SNR", self._threshold_db)
        ledger.lose("CFAR loss", self._cfar_db)
        ledger.subtotal("Margin", "dB", "margin_db")
        ledger.note(
            path_loss_db=path_loss_db,
            system_temp_k=temp_k,
            g_over_t_db_k=rx.gain_dbi - decibels(temp_k),
            required_snr_db=self._threshold_db + (0 if self._cfar_db is None else self._cfar_db),
            cfar_loss_db=self._cfar_db,
        )
        return ledger

    def pd(self, snr_db: Values) -> Reals:
        """Zero where there is no echo, though noise alone crosses the threshold now and then."""
        cells = self._radar.value("cfar_cells")
        chance = detection.detection_probability(snr_db + self._coherent_db, *self._detector, cells)
        return np.where(np.isfinite(snr_db), chance, 0.0)

    def reach(self) -> dict[str, Reals]:
        """The farthest stretch of range in which the margin holds, or zeros if there is none."""
        shape = np.shape(self.at(self.least_range_m).figures["margin_db"])
        start = np.broadcast_to(np.log(self.least_range_m), shape)

        def holds(log_range: Reals, figure: str = "margin_db") -> Flags:
            figures = self.at(np.exp(log_range)).figures
            needed = 0 if figure == "margin_db" else figures["required_snr_db"]
            return np.asarray(figures[figure] >= needed)

        bits = int(np.clip(np.log2(_RANGES_AT_ONCE / start.size), 1, 7))
        end = boundary(lambda log_range: holds(log_range, "snr_db"), start, np.log(1e14), bits)
        in_noise_m = np.where(end > start, np.exp(end), 0)
        if not self._radar.has_clutter:
            return {"detection_range_m": in_noise_m}
        step = (end - start) / _RANGE_STEPS
        steps = np.arange(_RANGE_STEPS + 1).reshape(-1, *[1] * start.ndim)
        lots = blocks(len(steps), start.size, _RANGES_AT_ONCE)
        held = np.concatenate([holds(start + steps[lot] * step) for lot in lots])
        last = np.where(held, steps, -1).max(axis=0)
        first = np.where(~held & (steps < last), steps + 1, 0).max(axis=0)
        nearest, farthest = (
            boundary(
                holds, start + step * index, start + step * np.clip(beyond, 0, _RANGE_STEPS), bits
            )
            for index, beyond in ((first, first - 1), (last, last + 1))
        )
        return {
            "detection_range_m": np.where(last < 0, 0, np.exp(farthest)),
            "detected_from_m": np.where(first, np.exp(nearest), 0),
            "clutter_free_range_m": in_noise_m,
        }

    def _clutter_loss_db(self, range_m: Values, snr_db: Values) -> Reals:
        """Clutter is the same from pulse to pulse, so integration gains nothing against it."""
        radar = self._radar
        clutter_m2 = clutter_rcs_m2(radar, self._tx, self._rx, range_m)
        # It fills the beam and the range cell, so it escapes the target's own losses.
        escaped_db = radar.value("pointing_loss_db") + radar.value("implementation_loss_db")
        to_noise = clutter_m2 * ratio(snr_db + escaped_db - radar.value("target_rcs_dbsm"))
        return decibels(1 + to_noise * self._integration_gain)


def _beams_to_search(radar: Radar, tx: Beam, rx: Beam) -> Reals:
    """Rows of beams, a half-power width apart in sine space, over a sector about broadside."""
    azimuth, elevation = (np.radians(radar.value(f"search_{a}_deg")) for a in ("az", "el"))
    height = 2 * np.sin(elevation / 2)
    mean_width = np.sin(azimuth / 2) * (elevation + np.sin(elevation)) / height
    columns = np.ceil(mean_width / np.minimum(tx.width_u, rx.width_u))
    return np.asarray(columns * np.ceil(height / np.minimum(tx.width_v, rx.width_v)))
