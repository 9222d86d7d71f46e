"""Pictures of imported networks and patterns, alone or one over another."""

from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from apab.farfield import GAINS, FarField, Quantity
from apab.farfield.comparison import MAIN_LOBES_DB, PatternPair
from apab.network import Network
from apab.numeric import Reals, decibels
from apab.plots.canvas import (
    BLUE,
    COLOUR_MAP,
    GREY,
    ORANGE,
    VERMILION,
    frequency_axis,
    legend_below,
)
from apab.spec.wording import format_value

_STYLES = ((BLUE, "-"), (VERMILION, "--"))
_LEVELS: dict[Quantity | None, str] = {
    "realized_gain": "Realised gain (dBi)",
    "gain": "Gain (dBi)",
    "directivity": "Directivity (dBi)",
    None: "Level below the peak (dB)",
}
_RANGE_DB = 50
_ANGLE_STEPS = (1, 1.5, 3, 4.5, 6, 9, 10)
_NETWORK_FLOOR_DB = -100
_PORT_STYLES = list(product(("-", "--", ":"), (BLUE, ORANGE, "black")))


def entry_name(row: int, column: int) -> str:
    return f"S{row + 1}{',' if max(row, column) > 8 else ''}{column + 1}"


def draw_network(figure: Figure, network: Network) -> None:
    """Each port's reflection, and the strongest wave that it sends to another."""
    ports = network.S.shape[1]
    level_db = decibels(np.abs(network.S) ** 2).clip(_NETWORK_FLOOR_DB)
    curves = {"Reflection": np.diagonal(level_db, axis1=1, axis2=2)}
    if ports > 1:
        others = np.where(np.eye(ports, dtype=bool), -np.inf, level_db)
        curves["Strongest transmission to another port"] = others.max(axis=1)
    panels = figure.subplots(1, len(curves), squeeze=False)[0]
    unit_hz, label = frequency_axis(network.freq_hz)
    freq, marker = network.freq_hz / unit_hz, _marker(network.freq_hz)
    for axes, (title, curve) in zip(panels, curves.items(), strict=True):
        if ports > len(_PORT_STYLES):
            each, *_ = axes.plot(freq, curve, color="0.75", lw=0.7, marker=marker, ms=3)
            each.set_label(f"Each of {ports} ports")
            axes.plot(freq, curve.max(axis=1), color=BLUE, marker=marker, label="The highest")
        else:
            for port, (dashes, colour) in enumerate(_PORT_STYLES[:ports]):
                name = f"Port {port + 1}"
                axes.plot(freq, curve[:, port], color=colour, ls=dashes, marker=marker, label=name)
        axes.set(title=title, xlabel=label, ylabel="|S| (dB)")
    legend_below(figure, columns=len(_PORT_STYLES))


def draw_network_pair(figure: Figure, pair: Sequence[Network], names: Sequence[str]) -> None:
    """S11, the entry that differs most, and the largest difference at each frequency."""
    unit_hz, label = frequency_axis(pair[0].freq_hz)
    freq, gap = pair[0].freq_hz / unit_hz, np.abs(pair[1].S - pair[0].S)
    worst = np.unravel_index(np.argmax(gap), gap.shape)
    entries = dict.fromkeys([(0, 0), (int(worst[1]), int(worst[2]))])
    *panels, last = figure.subplots(1, len(entries) + 1)
    marker = _marker(freq)
    for axes, (row, column) in zip(panels, entries, strict=True):
        for network, (colour, dashes) in zip(pair, _STYLES, strict=True):
            level_db = decibels(np.abs(network.S[:, row, column]) ** 2).clip(_NETWORK_FLOOR_DB)
            axes.plot(freq, level_db, color=colour, ls=dashes, marker=marker)
        axes.set(title=entry_name(row, column), xlabel=label, ylabel="|S| (dB)")
    last.plot(freq, gap.max(axis=(1, 2)), color=GREY, marker=marker)
    last.set(title="Largest complex difference", xlabel=label, ylabel="|ΔS|")
    last.set_ylim(0, 1.1 * gap.max() or 1)
    _name_curves(figure, panels[0], names)


def draw_far_field(figure: Figure, pattern: FarField) -> None:
    """The first port at the first frequency: its cuts, and a map if it has more than cuts."""
    power, quantity = pattern.power[0, 0], None
    scale = 1 / np.nanmax(power)
    for name in reversed(GAINS):
        if (found := pattern.scale(name)) is not None:
            scale, quantity = found[0, 0], name
    level_db = decibels(power * scale)
    top = float(np.nanmax(level_db))
    mapped = len(pattern.theta_deg) > 1 and len(pattern.phi_deg) > 4
    panels = figure.subplots(1, 1 + mapped, squeeze=False)[0]
    cuts = _cuts(pattern.theta_deg, pattern.phi_deg, level_db[None])
    for (title, axis, angles, (curve,)), (colour, dashes) in zip(cuts, _STYLES, strict=False):
        panels[0].plot(angles, curve, color=colour, ls=dashes, label=title)
        panels[0].set(xlabel=axis, ylabel=_LEVELS[quantity])
    _frame(panels[0], level_db)
    legend_below(figure)
    if mapped:
        # A sector across φ = 0 is drawn in one piece.
        gaps = np.diff(pattern.phi_deg, append=pattern.phi_deg[0] + 360)
        start = 0 if pattern.covered_rows else (int(np.argmax(gaps)) + 1) % len(gaps)
        phi = np.r_[pattern.phi_deg[start:] - 360 * bool(start), pattern.phi_deg[:start]]
        floor = max(top - _RANGE_DB, float(np.nanmin(level_db)))
        mesh = panels[1].pcolormesh(
            phi,
            pattern.theta_deg,
            np.roll(level_db, -start, axis=1),
            cmap=COLOUR_MAP,
            vmin=floor,
            rasterized=True,
        )
        panels[1].set(xlabel="φ (degrees)", ylabel="θ (degrees)")
        panels[1].invert_yaxis()
        for axis_ticks in (panels[1].xaxis, panels[1].yaxis):
            axis_ticks.set_major_locator(MaxNLocator(8, steps=_ANGLE_STEPS))
        panels[1].grid(visible=False)
        figure.colorbar(mesh, label=_LEVELS[quantity])
    when = (
        "at no stated frequency"
        if pattern.freq_hz is None
        else format_value("freq_hz", pattern.freq_hz[0])
    )
    figure.suptitle(
        f"Imported pattern, {when}" + f", element 0 of {pattern.n_ports}" * (pattern.n_ports > 1)
    )


def draw_pattern_pair(figure: Figure, pair: PatternPair, names: Sequence[str]) -> None:
    """Both patterns along cuts through the first's peak, over their difference."""
    level_db = decibels(pair.power)
    cuts = list(_cuts(pair.theta_deg, pair.phi_deg, level_db))
    figure.set_figheight(5.4)
    panels = figure.subplots(
        2, len(cuts), sharex="col", sharey="row", squeeze=False, height_ratios=[3, 1]
    )
    for (above, below), (title, axis, angles, curves) in zip(panels.T, cuts, strict=True):
        for curve, (colour, dashes) in zip(curves, _STYLES, strict=True):
            above.plot(angles, curve, color=colour, ls=dashes)
        strong = np.any(curves >= decibels(pair.peaks)[:, None] - MAIN_LOBES_DB, axis=0)
        below.plot(angles, np.where(strong, curves[1] - curves[0], np.nan), color=GREY)
        above.set_title(title)
        below.set_xlabel(axis)
        _frame(above, level_db)
    panels[0, 0].set_ylabel(_LEVELS[pair.quantity])
    # With zero in view, a constant difference is not blown up into its rounding errors.
    low, high = panels[1, 0].get_ylim()
    panels[1, 0].set_ylim(1.1 * min(low, -0.1), 1.1 * max(high, 0.1))
    panels[1, 0].set_ylabel("Second − first (dB)")
    _name_curves(figure, panels[0, 0], names)


def _cuts(theta: Reals, phi: Reals, level_db: Reals) -> Iterator[tuple[str, str, Reals, Reals]]:
    """Title, axis, angles and levels [pattern, angle], in the peak's plane and across it."""
    if len(theta) == 1:
        yield f"θ = {theta[0]:g}°", "φ (degrees)", phi, level_db[:, 0]
        return
    row, column = np.unravel_index(np.nanargmax(level_db[0]), level_db[0].shape)
    first = phi[column] if theta[row] % 180 else phi[0]
    across = phi[np.argmin(np.abs((phi - first) % 180 - 90))]
    for plane in {round(angle % 180, 3): angle for angle in (across, first)}.values():
        angles, curves = theta, level_db[:, :, phi == plane][..., 0]
        if (opposite := np.isclose((phi - plane) % 360, 180)).any():
            angles = np.r_[-theta[::-1], theta]
            curves = np.hstack([level_db[:, ::-1, np.argmax(opposite)], curves])
        yield f"φ = {plane:g}°", "θ (degrees)", angles, curves


def _frame(axes: Axes, level_db: Reals) -> None:
    top = float(np.nanmax(level_db))
    axes.set_ylim(max(top - _RANGE_DB, float(np.nanmin(level_db)) - 2), top + 2)
    axes.xaxis.set_major_locator(MaxNLocator(8, steps=_ANGLE_STEPS))


def _marker(freq: Reals) -> str:
    return "o" if len(freq) < 8 else ""


def _name_curves(figure: Figure, axes: Axes, names: Sequence[str]) -> None:
    labels = [f"{which}: {name}" for which, name in zip(("First", "Second"), names, strict=True)]
    figure.legend(axes.lines, labels, loc="outside lower center", ncols=2)
