"""A unit cell's response over frequency and scan."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from apab.numeric import Reals, decibels
from apab.plots.canvas import BLUE, COLOUR_MAP, GREY, ORANGE
from apab.spec.cell_figures import MATCH_DB

_MAX_CURVES = 7


def draw_cell_response(figure: Figure, arrays: Mapping[str, NDArray[Any]]) -> None:
    """From `freq_hz`, `scan_deg`, `S` and `Gamma_active`, as a solved cell holds them."""
    freq_ghz, scan_deg = arrays["freq_hz"] / 1e9, arrays["scan_deg"]
    if arrays["Gamma_active"].shape[-1]:
        match_db = decibels(abs(arrays["Gamma_active"]).max(axis=-1) ** 2)
        _draw_match(figure, freq_ghz, scan_deg, match_db)
    else:
        _draw_reflection(figure, freq_ghz, scan_deg, arrays["S"][..., 0, 0])


def _draw_match(figure: Figure, freq_ghz: Reals, scan_deg: Reals, match_db: Reals) -> None:
    over_frequency, over_scan = figure.subplots(1, 2, sharey=True)
    thetas, phis = np.unique(scan_deg[:, 0]), np.unique(scan_deg[:, 1])
    for theta, colour in _some(thetas):
        worst = match_db[:, scan_deg[:, 0] == theta].max(axis=1)
        _curve(over_frequency, freq_ghz, worst, colour, f"θ = {theta:g}°")
    over_frequency.set(
        title="Over frequency" + (", worst φ" if len(phis) > 1 else ""),
        xlabel="Frequency (GHz)",
        ylabel="Active reflection (dB)",
    )
    centre = (len(freq_ghz) - 1) // 2
    for plane, colour, label in _planes(scan_deg):
        _curve(over_scan, scan_deg[plane, 0], match_db[centre, plane], colour, label)
    over_scan.set(title=f"Over scan, at {freq_ghz[centre]:g} GHz", xlabel="θ (degrees)")
    over_scan.set_ylim(max(min(match_db.min() - 2, -20), -50), 0.5)
    for axes in over_frequency, over_scan:
        axes.axhline(MATCH_DB, color=GREY, ls="--", lw=1)
        axes.legend()
    figure.suptitle("Match of the unit cell in an infinite array")


def _draw_reflection(
    figure: Figure, freq_ghz: Reals, scan_deg: Reals, reflection: NDArray[np.complex128]
) -> None:
    magnitude, phase = figure.subplots(1, 2)
    if len(freq_ghz) > 1:
        off_normal = abs(scan_deg[:, 0])
        colours = {off_normal.argmax(): ORANGE, off_normal.argmin(): BLUE}
        x_label = "Frequency (GHz)"
        curves = [
            (freq_ghz, reflection[:, scan], colour, "θ = {:g}°, φ = {:g}°".format(*scan_deg[scan]))
            for scan, colour in colours.items()
        ]
    else:
        x_label = f"θ (degrees), at {freq_ghz[0]:g} GHz"
        curves = [
            (scan_deg[plane, 0], reflection[0, plane], colour, label)
            for plane, colour, label in _planes(scan_deg)
        ]
    for x, gammas, colour, label in curves:
        for gamma, name, style in zip(gammas.T, ("TE", "TM"), ("-", "--"), strict=True):
            _curve(magnitude, x, decibels(abs(gamma) ** 2), colour, f"{name}, {label}", style)
            _curve(
                phase, x, np.degrees(np.unwrap(np.angle(gamma))), colour, f"{name}, {label}", style
            )
    magnitude.set(xlabel=x_label, ylabel="Magnitude (dB)")
    magnitude.set_ylim(min(magnitude.get_ylim()[0], -1), 0.1)
    phase.set(xlabel=x_label, ylabel="Phase (degrees)")
    phase.legend()
    figure.suptitle("Plane-wave reflection of the unit cell")


def _planes(scan_deg: Reals) -> Iterator[tuple[NDArray[np.intp], Any, str]]:
    """The scans in some planes of constant φ, in order of θ, each with a colour and a label."""
    order = np.argsort(scan_deg[:, 0])
    for phi, colour in _some(np.unique(scan_deg[:, 1])):
        yield order[scan_deg[order, 1] == phi], colour, f"φ = {phi:g}°"


def _some(values: Reals) -> list[tuple[float, Any]]:
    """As many of `values` as a legend can hold, ends included, each with a colour."""
    shares = np.linspace(0, 1, min(len(values), _MAX_CURVES))
    chosen = values[np.rint(shares * (len(values) - 1)).astype(int)]
    return list(zip(chosen.tolist(), colormaps[COLOUR_MAP](0.85 * shares), strict=True))


def _curve(axes: Axes, x: Reals, y: Reals, colour: Any, label: str, style: str = "-") -> None:
    axes.plot(x, y, style, color=colour, label=label, marker="o" if len(x) < 16 else "", ms=3)
