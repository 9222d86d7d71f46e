"""What a budget needs to know of an array."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np

from apab.array import ArrayPattern
from apab.array.batch.plain import ArrayBatch
from apab.errors import InputError
from apab.numeric import Reals, decibels
from apab.spec.element import CIRCULAR
from apab.spec.link import Link
from apab.spec.radar import Radar
from apab.system.values import Values

Patterns: TypeAlias = ArrayPattern | ArrayBatch

_ROUND_THE_BEAM = np.linspace(0, 2 * np.pi, 72, endpoint=False)


class Beam(NamedTuple):
    """The costly figures keep their defaults unless the scenario uses them.

    No field may be NaN, which a survey takes for a case that is yet to be found.
    """

    freq_hz: Values
    n_elements: Values
    total_drive: Values
    span_m: Values
    gain_dbi: Values
    """Realised, in the commanded direction."""
    efficiency: Values = 1.0
    """Radiated over incident power."""
    mispointing_db: Values = 0.0
    axial_ratio_db: Values = np.inf
    is_stated: Values = 0.0
    """1 if the design states a polarisation."""
    pure_axial_ratio_db: Values = np.inf
    """Of that polarisation; a linear one's if there is none."""
    tilt_deg: Values = 0.0
    """Of its ellipse's major axis, from a linear polarisation that the design states."""
    hand: Values = 1.0
    """-1 if its field turns against the polarisation that is wanted."""
    cross_polar_loss_db: Values = 0.0
    """To a far end that has purely the polarisation which the design states."""
    sidelobe_db: Values = -np.inf
    width_u: Values = 0.0
    """Half-power widths in sine space, where they do not change with scan."""
    width_v: Values = 0.0
    azimuth_rad: Values = 0.0
    """Half-power widths as scanned, with x horizontal."""
    elevation_rad: Values = 0.0


def beam_of(pattern: Patterns, scenario: Link | Radar) -> Beam:
    found: dict[str, Any] = {}
    if isinstance(pattern, ArrayBatch):
        freq_hz = pattern.freq_hz
    else:
        freq_hz = np.array(pattern.design.freq_hz)
        found["efficiency"] = min(pattern.integrate().mean_intensity[0] / pattern.incident_power, 1)
    if isinstance(scenario, Link):
        if scenario.pointing_error_deg is not None:
            found["mispointing_db"] = _mispointing_db(pattern, scenario.pointing_error_deg)
        if isinstance(pattern, ArrayPattern):
            found |= _polarization(pattern, scenario)
    elif scenario.has_clutter or scenario.search_az_deg is not None:
        found |= _widths(pattern)
        if scenario.has_surface_clutter:
            found["sidelobe_db"] = _or(pattern.sidelobe_level_db, -np.inf)
    sizes = (pattern.n_elements, pattern.total_drive, pattern.span_m)
    return Beam(freq_hz, *sizes, pattern.realized_gain_dbi, **found)


def _polarization(pattern: ArrayPattern, link: Link) -> dict[str, Values]:
    stated = pattern.design.polarization
    if not (link.has_mismatch or stated) or not (state := pattern.polarization):
        return {}
    found = {
        "axial_ratio_db": _or(state.axial_ratio_db, np.inf),
        "hand": -1.0 if state.wrong_hand else 1.0,
    }
    if stated:
        found["is_stated"] = 1.0
        found["pure_axial_ratio_db"] = 0.0 if stated in CIRCULAR else np.inf
        found["tilt_deg"] = state.tilt_deg
        found["cross_polar_loss_db"] = round(state.cross_polar_loss_db, 9)
    return found


def _mispointing_db(pattern: Patterns, error_deg: float) -> Reals:
    """The most that the gain falls at this angle from the commanded direction."""
    centre = pattern.commanded
    first = np.cross(centre, np.eye(3)[abs(centre).argmin(axis=-1)])
    first /= np.linalg.norm(first, axis=-1, keepdims=True)
    rim = np.multiply.outer(np.cos(_ROUND_THE_BEAM), first)
    rim += np.multiply.outer(np.sin(_ROUND_THE_BEAM), np.cross(centre, first))
    error = np.radians(error_deg)
    least = pattern.realized_gain(np.cos(error) * centre + np.sin(error) * rim).min(axis=0)
    return np.asarray(pattern.realized_gain_dbi - decibels(least))


def _widths(pattern: Patterns) -> dict[str, Reals]:
    if isinstance(pattern, ArrayPattern) and not pattern.layout.planar:
        remedy = "clutter and search are modelled for flat arrays only; leave them out."
        raise InputError("scenario_type", "radar", remedy)
    broadside = pattern.steered(0.0, 0.0)
    width_u, width_v = (2 * np.sin(np.radians(_or(w, 180)) / 2) for w in broadside.beamwidths_deg)
    _, v, w = np.moveaxis(pattern.commanded, -1, 0)
    level = np.maximum(np.sqrt(1 - v**2), 1e-9)
    return {
        "width_u": width_u,
        "width_v": width_v,
        "azimuth_rad": np.minimum(width_u * level / np.maximum(w, 1e-9), np.pi),
        "elevation_rad": np.minimum(width_v / level, np.pi),
    }


def _or(value: Values | None, default: float) -> Values:
    return default if value is None else value
