"""From the levels of a pattern's rows to one far field."""

from dataclasses import replace

import numpy as np

from apab.constants import FREE_SPACE_IMPEDANCE
from apab.farfield import GAINS, FarField, Quantity, fold
from apab.farfield.pattern import power_of
from apab.formats.patterns.grid import Grid, find_grid
from apab.formats.patterns.levels import Level, field_of, levels_of, total_of
from apab.formats.patterns.samples import Samples
from apab.numeric import Reals

EIRP_PER_SQUARE_VOLT = 2 * np.pi / FREE_SPACE_IMPEDANCE
"""4πU = 4π |rE|² / 2η, for a peak field."""
# Two columns that describe one pattern may differ by this share of its peak power.
_AGREEMENT = 0.05
# Measured fields at the zenith vary by less than this share of the peak.
_POLE_SPREAD = 0.2


def assemble(samples: Samples) -> FarField:
    """The pattern's shape is from its fullest columns, and each kind of gain gives its scale."""
    levels = levels_of(samples)
    totals = {kind: total for kind, parts in levels.items() if (total := total_of(parts))}
    field = next(
        (f for parts in levels.values() if (f := field_of(parts, samples)) is not None), None
    )
    component = None
    if not totals:
        kind, parts = next(iter(levels.items()))
        component, totals[kind] = next(iter(parts.items()))
    power = next(iter(totals.values())).power if field is None else power_of(field)

    freq_hz = np.zeros(len(power)) if samples.freq_hz is None else samples.freq_hz
    grid = find_grid(
        samples.text, samples.lines, [freq_hz, samples.theta_deg, samples.phi_deg], power
    )
    scales: dict[Quantity, Reals] = {}
    for kind, total in totals.items():
        scale = _scale(samples, grid, total, power)
        if total.absolute and kind == "field":
            scales["eirp"] = scale * EIRP_PER_SQUARE_VOLT
        scales |= {name: scale for name in GAINS if total.absolute and name == kind}
    pattern = fold(
        None if samples.freq_hz is None else grid.axes[0],
        grid.axes[1],
        grid.axes[2],
        grid.place(power if field is None else field),
        scales,
    )
    for kind, total in totals.items():
        if kind in GAINS and not total.absolute:
            warning = f"{total.heading.text} is normalised to its peak, so it gives only the shape."
            pattern = pattern.noting(warning=warning)
    if component is None and uneven_zenith(pattern.theta_deg, pattern.power[0, 0]):
        pattern = pattern.noting(
            warning="The level at theta = 0 changes with phi, as no total does. Check that the "
            "angles are theta and phi, and that the level is not one polarisation's."
        )
    return replace(pattern, component=component)


def uneven_zenith(theta_deg: Reals, power: Reals) -> bool:
    """Whether `power` [θ, φ] changes with φ at θ = 0, where every φ is one direction."""
    zenith = np.sqrt(power[theta_deg == 0])
    return zenith.size > 0 and bool(np.ptp(zenith) > _POLE_SPREAD * np.nanmax(power) ** 0.5)


def _scale(samples: Samples, grid: Grid, total: Level, power: Reals) -> Reals:
    """[f]: `total` over `power`, which must have one shape."""
    if total.power is power:
        return np.ones(grid.shape[0])
    stated, shape = grid.place(total.power), grid.place(power)
    stated_peak, peak = (np.nanmax(x, axis=(1, 2), keepdims=True) for x in (stated, shape))
    scale = stated_peak / np.maximum(peak, 1e-300)
    if (wrong := np.abs(stated - scale * shape) > _AGREEMENT * stated_peak).any():
        raise samples.text.error(
            int(grid.place(samples.lines)[wrong].min()),
            f"{total.heading.text} disagrees with the row's other levels; check the headings' "
            "units, and keep the columns of one pattern.",
        )
    return np.asarray(scale[:, 0, 0])
