"""The echo of sea, land and rain that shares a radar's cell with its target."""

import numpy as np
from scipy import special

from apab.constants import SPEED_OF_LIGHT
from apab.numeric import Reals
from apab.spec.radar import LAND_GAMMA_DB, Radar
from apab.system.beam import Beam
from apab.system.geometry import elevation_rad, horizon_m
from apab.system.values import Values, ratio

_SEA_HORIZONTAL = (-73.0, 20.78, 7.351, 25.65, 0.00540)
_SEA_VERTICAL = (-50.79, 25.93, 0.7093, 21.58, 0.00211)
_WATER_K_SQUARED = 0.93
SEA_GRAZING_DEG = (0.1, 60.0)
# A Gaussian beam of half-power width θ is exp(-_GAUSSIAN (x/θ)²), whose area is _AREA θ.
_GAUSSIAN = 4 * np.log(2)
_AREA = np.sqrt(np.pi / _GAUSSIAN)


def clutter_rcs_m2(radar: Radar, tx: Beam, rx: Beam, range_m: Values) -> Values:
    """What is left of it after rejection, as a cross-section at the centre of the beam."""
    azimuth_rad = (tx.azimuth_rad**-2 + rx.azimuth_rad**-2) ** -0.5
    height_rad = (tx.elevation_rad**-2 + rx.elevation_rad**-2) ** -0.5
    across_m, tall_m = _AREA * azimuth_rad * range_m, _AREA * height_rad * range_m
    depth_m = SPEED_OF_LIGHT / (2 * radar.value("bandwidth_hz"))
    total: Values = 0.0
    if radar.rain_rate_mm_h is not None:
        rain_m2 = rain_reflectivity_per_m(tx.freq_hz, radar.rain_rate_mm_h) * across_m * tall_m
        if radar.rain_height_m is not None:
            depth_of_beam = (radar.rain_height_m - radar.value("target_height_m")) / tall_m
            rain_m2 = rain_m2 * special.ndtr(np.sqrt(2 * np.pi) * depth_of_beam)
        total = rain_m2 * depth_m * ratio(-radar.value("rain_rejection_db"))
    if radar.has_surface_clutter:
        antenna_m = radar.value("antenna_height_m")
        lit = (antenna_m <= range_m) & (range_m < horizon_m(antenna_m))
        grazing = np.where(lit, np.maximum(elevation_rad(range_m, 0.0, antenna_m), 1e-9), 1)
        along_m = np.minimum(depth_m / np.cos(grazing), tall_m / np.sin(grazing))
        below_rad = elevation_rad(range_m, antenna_m, radar.value("target_height_m"))
        below_rad = below_rad - elevation_rad(range_m, antenna_m, 0.0)
        seen = lit * _relative_gain(tx, below_rad) * _relative_gain(rx, below_rad)
        surface_m2 = _surface_reflectivity(radar, tx.freq_hz, grazing) * across_m * along_m
        total = total + surface_m2 * seen * ratio(-radar.value("clutter_rejection_db"))
    return total


def _relative_gain(beam: Beam, below_rad: Reals) -> Reals:
    """A Gaussian main lobe, and past it the level of the highest sidelobe."""
    main_lobe = np.exp(-_GAUSSIAN * (below_rad / beam.elevation_rad) ** 2)
    return np.asarray(np.maximum(main_lobe, ratio(beam.sidelobe_db)))


def _surface_reflectivity(radar: Radar, freq_hz: Values, grazing_rad: Reals) -> Reals:
    if radar.terrain is not None:
        return land_reflectivity(radar.terrain, grazing_rad)
    fitted_rad = np.clip(grazing_rad, *np.radians(SEA_GRAZING_DEG))
    vertical = np.equal(radar.value("polarization_tilt_deg"), 90)
    return sea_reflectivity(freq_hz, fitted_rad, radar.value("sea_state"), vertical)


def sea_reflectivity(
    freq_hz: Values, grazing_rad: Values, sea_state: Values, vertical: bool | Values
) -> Reals:
    """σ⁰ by the NRL model (Gregers-Hansen and Mital, 2012), fitted for 0.1° to 60°."""
    c1, c2, c3, c4, c5 = (
        np.where(vertical, v, h) for v, h in zip(_SEA_VERTICAL, _SEA_HORIZONTAL, strict=True)
    )
    angle = np.degrees(grazing_rad)
    return ratio(
        c1
        + c2 * np.log10(np.sin(grazing_rad))
        + (27.5 + c3 * angle) * np.log10(freq_hz / 1e9) / (1 + 0.95 * angle)
        + c4 * (1 + sea_state) ** (1 / (2 + 0.085 * angle + 0.033 * sea_state))
        + c5 * angle**2
    )


def land_reflectivity(terrain: str, grazing_rad: Values) -> Reals:
    """σ⁰ = γ sin ψ: the constant-γ model."""
    return np.asarray(ratio(LAND_GAMMA_DB[terrain]) * np.sin(grazing_rad))


def rain_reflectivity_per_m(freq_hz: Values, rate_mm_h: Values) -> Reals:
    """η = π⁵ |K|² Z / λ⁴ (Rayleigh), with Marshall and Palmer's Z = 200 R^1.6 mm⁶/m³."""
    z_m3 = 200e-18 * rate_mm_h**1.6
    return np.asarray(np.pi**5 * _WATER_K_SQUARED * z_m3 * (freq_hz / SPEED_OF_LIGHT) ** 4)
