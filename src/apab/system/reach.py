"""A system's figures against range."""

import numpy as np

from apab.array import ArrayPattern
from apab.array.batch.together import found_together
from apab.errors import InputError
from apab.numeric import Reals
from apab.spec.link import Link
from apab.spec.radar import Radar
from apab.system.beam import Beam, beam_of
from apab.system.link import link_ledger
from apab.system.radar import RadarEquation
from apab.system.values import Refusal

_POINTS, _STEERED_POINTS = 400, 35
_LOWEST_ELEVATION_DEG = 5.0


def link_against_range(link: Link, beam: Beam) -> dict[str, Reals]:
    """With the gain held. A satellite in a given orbit is moved by its elevation."""
    if not link.has_far_end:
        remedy = "this link has no far end; give system_evaluate range_m, or use view: budget."
        raise InputError("view", "range", remedy)
    if link.range_m is None:
        return _against(link, beam, "elevation_deg", _elevations_deg(link, _POINTS))
    return _against(link, beam, "range_m", link.range_m * np.logspace(-1, 1, _POINTS))


def link_against_elevation(link: Link, pattern: ArrayPattern) -> dict[str, Reals]:
    """Of an array that lies flat, and is steered after a satellite in a given orbit."""
    elevations_deg = _elevations_deg(link, _STEERED_POINTS)
    scans = ([pattern.steered(90 - each, pattern.design.steer_phi_deg)] for each in elevations_deg)
    beams = np.array([beam_of(scan, link) for (scan,) in found_together(scans, ())], dtype=float)
    return _against(link, Beam(*beams.T), "elevation_deg", elevations_deg)


def _elevations_deg(link: Link, count: int) -> Reals:
    return np.linspace(90, min(link.value("elevation_deg"), _LOWEST_ELEVATION_DEG), count)


def _against(link: Link, beam: Beam, name: str, values: Reals) -> dict[str, Reals]:
    """Without the values at which the link is refused."""
    while True:
        try:
            figures = link_ledger(link.model_copy(update={name: values}), beam).figures
        except Refusal as refusal:
            beam = Beam(*(np.broadcast_to(each, len(values))[~refusal.where] for each in beam))
            values = values[~refusal.where]
        else:
            return {
                k: np.broadcast_to(v, len(values)) for k, v in ({name: values} | figures).items()
            }


def radar_against_range(radar: Radar, tx: Beam, rx: Beam, detection_m: float) -> dict[str, Reals]:
    equation = RadarEquation(radar, tx, rx)
    least_m = float(equation.least_range_m)
    ranges_m = [each for each in (radar.range_m, detection_m) if each] or [10 * least_m]
    range_m = np.geomspace(max(min(ranges_m) / 30, least_m), 2.5 * max(ranges_m), _POINTS)
    figures = equation.at(range_m).figures
    found = {
        "range_m": range_m,
        "margin_db": figures["margin_db"],
        "pd": equation.pd(figures.get("sinr_db", figures["snr_db"])),
    }
    if radar.has_clutter:
        found["noise_margin_db"] = figures["snr_db"] - figures["required_snr_db"]
    return {name: np.asarray(values) for name, values in found.items()}
