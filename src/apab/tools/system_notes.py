"""The warnings and assumptions of a link or a radar."""

import math
from collections.abc import Iterator, Sequence

from apab.array import ArrayPattern
from apab.spec.array import ArrayDesign
from apab.spec.element import CIRCULAR
from apab.spec.envelope import DEFAULT_FAILURE_DRAWS, Envelope
from apab.spec.link import Link
from apab.spec.radar import DEFAULT_PD, Radar
from apab.spec.scenario import STANDARD_AIR, Scenario
from apab.spec.system_figures import Extremes, SystemFigures
from apab.system.chain import Weather, far_field_distance_m
from apab.system.clutter import SEA_GRAZING_DEG
from apab.system.geometry import elevation_rad

FOLDED = "eclipsing by later pulses and clutter from nearer ranges are left out."
_NOTABLE_GAS_DB = 0.5
_CLIMBING_PATH_M = 100e3
# At this share of the 3 dB bandwidth, the band's edges lose about 1 dB.
_NOTABLE_SQUINT = 0.56
_RAYLEIGH_HZ = 15e9
_NOTABLE_SIDELOBE_DB = 0.5


def warnings(
    pattern: ArrayPattern, scenario: Link | Radar, figures: SystemFigures
) -> Iterator[str]:
    freq_hz, range_m = pattern.design.freq_hz, scenario.range_m or figures.detection_range_m
    if (range_m or 1e14) < (far_m := far_field_distance_m(pattern.span_m, freq_hz)):
        yield (
            f"The range is inside the far-field distance of {far_m:.3g} m, "
            "so the gain may be overstated by up to 1 dB."
        )
    squint_hz = pattern.instantaneous_bandwidth_hz
    if squint_hz and scenario.value("bandwidth_hz") > _NOTABLE_SQUINT * squint_hz:
        yield "Squint costs over 1 dB at the signal's edges; this budget is for its centre."
    yield from gas_warnings(scenario, freq_hz, range_m)
    if isinstance(scenario, Radar):
        yield from _radar_warnings(scenario, figures, freq_hz)
    elif scenario.value("elevation_deg", 90) < 10:
        yield "Scintillation and cloud matter this low; allow for them in atmospheric_loss_db."


def assumptions(scenario: Link | Radar) -> Iterator[str]:
    """Those that hold for any array."""
    whole = isinstance(scenario, Radar) or scenario.has_far_end
    losses = [name for name, _ in scenario if name.endswith("loss_db")] if whole else ["tx_loss_db"]
    if isinstance(scenario, Link) and not scenario.transmits:
        losses.remove("tx_loss_db")
    if scenario.gives("system_temp_k") and not scenario.rx_stages:
        losses.append("noise_figure_db")
    if isinstance(scenario, Radar):
        losses += ["clutter_rejection_db"] * scenario.has_surface_clutter
        losses += ["rain_rejection_db"] * scenario.gives("rain_loss_db")
    if zero := _missing(scenario, *losses):
        yield f"Taken as 0 dB: {zero}."
    if scenario.gives("system_temp_k") and scenario.antenna_temp_k is None:
        if isinstance(scenario, Link) and scenario.receiver_sees_sky:
            ground_k = scenario.value("ground_noise_k")
            yield f"The antenna hears the sky, and {ground_k:g} K from the ground."
        else:
            yield "antenna_temp_k is 290 K."
    if scenario.has_gas:
        vapour = scenario.value("water_vapour_g_m3", STANDARD_AIR["water_vapour_g_m3"])
        yield f"Gas is by ITU-R P.676, with {vapour:g} g/m³ of water vapour."
    if scenario.rain_rate_mm_h is not None:
        if getattr(scenario, "availability_pct", None) is None:
            extent = "up to rain_height_m" if scenario.rain_height_m else "along the whole path"
            yield f"The rain is steady {extent}."
        if scenario.polarization_tilt_deg is None:
            yield "Rain is for horizontal polarisation, the worst; see polarization_tilt_deg."
    if isinstance(scenario, Radar):
        yield from _radar_defaults(scenario)
    else:
        yield from _link_defaults(scenario)


def polarization_assumptions(pattern: ArrayPattern, scenario: Link | Radar) -> Iterator[str]:
    state = pattern.polarization
    if isinstance(scenario, Link) and not scenario.has_far_end:
        if pattern.design.polarization:
            yield f"EIRP and G/T count only the {pattern.design.polarization} part of the field."
        return
    if isinstance(scenario, Link) and scenario.has_mismatch:
        own, far = scenario.axial_ratio_fields
        if state is None and getattr(scenario, own) is None:
            yield f"The array is linearly polarised; set {own} if it is not."
        if getattr(scenario, far) is None:
            stated = pattern.design.polarization
            kind = stated if stated in CIRCULAR else "linear"
            yield f"The far end is purely {kind}; set {far} if it is not."
    elif isinstance(scenario, Link) and pattern.design.polarization:
        yield f"The far end is purely {pattern.design.polarization}."
    elif state and state.cross_polar_loss_db > scenario.value("polarization_loss_db") + 0.01:
        yield (
            "The far end matches the array's polarisation at this scan. For one that is "
            f"{state.name}, set polarization_loss_db to {state.cross_polar_loss_db:.2f}."
        )


def envelope_assumptions(envelope: Envelope) -> Iterator[str]:
    if envelope.failure_rate:
        draws = envelope.failure_draws or DEFAULT_FAILURE_DRAWS
        yield f"Failures are the worst of {draws} random sets, where the sound array is worst."


def mounting_assumptions(array: ArrayDesign, scenario: Link | Radar) -> Iterator[str]:
    if not isinstance(scenario, Link) or scenario.elevation_deg is None:
        return
    if scenario.array_on_satellite:
        yield "The array is on the satellite, and scans to steer_theta_deg."
    elif scenario.lies_flat(array.steer_theta_deg):
        yield (
            "The array lies flat on the ground, and scans to 90° less elevation_deg; "
            "for one that faces the satellite, set steer_theta_deg to 0."
        )
    else:
        yield "The array is on the ground, tilted so that the satellite is at steer_theta_deg."


def lobe_warnings(weakest: ArrayPattern, extremes: Sequence[Extremes]) -> Iterator[str]:
    """Of lobes that are worse elsewhere than at the point whose figures head the result."""
    shown_db = weakest.sidelobe_level_db
    for entry in extremes:
        level_db = entry.highest.get("sidelobe_level_db")
        if level_db is not None and (
            shown_db is None or level_db > shown_db + _NOTABLE_SIDELOBE_DB
        ):
            yield f"The worst sidelobe_level_db is {level_db:.1f}, at {entry.at}."
        if entry.highest.get("grating_lobes") and not weakest.grating_lobes:
            yield f"A grating lobe is in view at {entry.at}."


def gas_warnings(scenario: Link | Radar, freq_hz: float, range_m: float | None) -> Iterator[str]:
    if not (scenario.assumes_low_path and range_m and range_m > _CLIMBING_PATH_M):
        return
    passes = 2 if isinstance(scenario, Radar) else 1
    gas_db = float(Weather(scenario, freq_hz).over(range_m, passes).gas or 0)
    if gas_db > _NOTABLE_GAS_DB:
        yield (
            f"Gas costs {gas_db:.1f} dB in sea-level air, and less on a path that climbs; "
            "give antenna_height_m and target_height_m."
        )


def _radar_warnings(radar: Radar, figures: SystemFigures, freq_hz: float) -> Iterator[str]:
    range_m = radar.value("range_m", figures.detection_range_m)
    if not range_m:
        yield "The target is not detected at any range; the budget is for the nearest."
    if figures.horizon_m is not None and range_m > figures.horizon_m:
        yield f"The target is not visible: the horizon is at {figures.horizon_m / 1e3:.3g} km."
    if (unambiguous_m := figures.unambiguous_range_m) and range_m > unambiguous_m:
        yield f"The target is past the unambiguous range of {unambiguous_m / 1e3:.3g} km; {FOLDED}"
    elif figures.horizon_m and math.isclose(
        figures.detection_range_m or 0, figures.horizon_m, rel_tol=1e-6
    ):
        yield "The horizon limits detection_range_m, so more power or gain will not extend it."
    if figures.detected_from_m:
        yield f"The target is lost in clutter just inside {figures.detected_from_m / 1e3:.3g} km."
    if radar.clutter_type == "sea" and range_m > (height_m := radar.value("antenna_height_m")):
        grazing_deg = math.degrees(elevation_rad(range_m, 0.0, height_m))
        low, high = SEA_GRAZING_DEG
        if 0 < grazing_deg < low or grazing_deg > high:
            yield (
                f"The grazing angle, {grazing_deg:.2g}°, is outside the sea model's {low:g}° to "
                f"{high:g}°, so clutter is {'over' if grazing_deg < low else 'under'}stated."
            )
    if radar.rain_rate_mm_h and freq_hz > _RAYLEIGH_HZ:
        yield "Above 15 GHz, Rayleigh's law gives only a guide to rain clutter."


def _link_defaults(link: Link) -> Iterator[str]:
    if not link.has_far_end:
        yield "No far end is given, so the figures are the array's own."
    elif link.transmits and link.rx_g_over_t_db_k is None:
        yield "Noise and G/T are the far end's."
    if link.gives("rain_margin_db"):
        yield (
            "margin_db is in the rain given, and clear_sky_margin_db without it; "
            "rain_margin_db is the deepest fade that the link survives."
        )
    if link.has_mismatch and link.polarization_skew_deg is None:
        yield "The far end has the co-polar hand, and the ellipses are crossed: the worst case."


def _radar_defaults(radar: Radar) -> Iterator[str]:
    detector = f"Swerling {radar.swerling}, pfa {radar.pfa:g}"
    if radar.required_snr_db is None:
        detector += f", pd_required {radar.value('pd_required', DEFAULT_PD):g}"
    pulses = f"{radar.n_pulses} {radar.integration} pulses" if radar.n_pulses > 1 else "one pulse"
    yield f"{detector}, {pulses}; no multipath."
    if radar.range_m is None:
        yield "With no range_m, the budget is at detection_range_m."
    if radar.pulse_width_s is None:
        yield "The pulse is 1 / bandwidth_hz long, with no compression."
    if radar.target_height_m is None:
        yield "The target is in sight; give antenna_height_m and target_height_m for the horizon."


def _missing(scenario: Scenario, *names: str) -> str:
    return ", ".join(name for name in names if getattr(scenario, name) is None)
