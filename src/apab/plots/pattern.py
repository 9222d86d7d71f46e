"""Pictures of an array's pattern."""

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.patches import Circle
from matplotlib.ticker import MaxNLocator, MultipleLocator
from mpl_toolkits.mplot3d.art3d import Poly3DCollection

from apab.array import ArrayPattern
from apab.array.beamwidth import beam_axes, great_circle
from apab.numeric import Reals, decibels
from apab.plots.canvas import BLUE, COLOUR_MAP, GREY, VERMILION

_GAIN_LABEL = "Realised gain (dBi)"
_MAP_PIXELS = 400


def draw_cuts(figure: Figure, pattern: ArrayPattern) -> None:
    """Gain along the two great circles on which the beamwidths are measured."""
    theta_deg, phi_deg = pattern.scan_angles_deg
    peak, along, across = beam_axes(theta_deg, phi_deg)
    count = int(np.clip(8 * np.pi / pattern.factor.lobe_width.min(), 720, 50_000))
    angles = np.union1d(np.linspace(-90, 90, count), [0, theta_deg])
    cuts = (
        (f"Scan plane, φ = {phi_deg:.1f}°", "θ (degrees)", along, angles - theta_deg),
        ("Across the scan plane", "Angle from the peak (degrees)", across, angles),
    )
    floor_db, top_db = _gain_range(pattern)
    panels = figure.subplots(1, 2, sharey=True)
    for axes, cut, width in zip(panels, cuts, pattern.beamwidths_deg, strict=True):
        title, label, heading, offsets = cut
        directions = great_circle(peak, heading, np.radians(offsets))
        axes.plot(angles, decibels(pattern.realized_gain(directions, sketch=True)), BLUE, lw=1.2)
        if (level_db := pattern.sidelobe_level_db) is not None:
            note = f"Highest sidelobe in any direction, {level_db:.1f} dB"
            axes.axhline(
                pattern.peak_realized_gain_dbi + level_db,
                color=VERMILION,
                ls="--",
                lw=1,
                label=note,
            )
        title += f": beamwidth {width:.3g}°" if width else ""
        axes.set(title=title, xlabel=label, xlim=(-90, 90), ylim=(floor_db, top_db + 3))
        axes.xaxis.set_major_locator(MultipleLocator(30))
    panels[0].set_ylabel(_GAIN_LABEL)
    if pattern.sidelobe:
        figure.legend(handles=panels[0].lines[1:], loc="outside lower center", frameon=False)
    figure.suptitle(_title(pattern))


def draw_surface(figure: Figure, pattern: ArrayPattern) -> None:
    """A surface whose distance from the origin is the gain in dB above a floor."""
    # The mesh is polar about the beam, and finest there, so that a narrow beam keeps its shape.
    peak, along, across = beam_axes(*pattern.scan_angles_deg)
    near = np.linspace(0, min(4 * pattern.factor.lobe_width.min(), 1.0), 25)
    offsets = np.union1d(near, np.linspace(near[-1], np.pi, 130))
    turn = np.linspace(0, 2 * np.pi, 145)[:, None]
    directions = great_circle(peak, np.cos(turn) * along + np.sin(turn) * across, offsets[:, None])
    floor_db, top_db = _gain_range(pattern)
    gain_db = np.maximum(decibels(pattern.realized_gain(directions, sketch=True)), floor_db)
    points = directions * ((gain_db - floor_db) / (top_db - floor_db))[..., None]

    levels = _corners(gain_db).max(axis=1)
    shown = levels > floor_db
    scale = ScalarMappable(Normalize(floor_db, top_db), colormaps[COLOUR_MAP])
    colours = scale.to_rgba(levels[shown])
    figure.set_size_inches(7.5, 6)
    axes = figure.add_subplot(projection="3d")
    faces = Poly3DCollection(
        _corners(points)[shown], facecolors=colours, edgecolors=colours, lw=0.2
    )
    axes.add_collection3d(faces)
    bottom = -1 if pattern.element.isotropic else 0
    axes.set(xlim=(-1, 1), ylim=(-1, 1), zlim=(bottom, 1), xlabel="x", ylabel="y", zlabel="z")
    axes.set(xticklabels=[], yticklabels=[], zticklabels=[])
    axes.set_box_aspect((2, 2, 1 - bottom), zoom=1.1)
    axes.view_init(elev=22, azim=pattern.scan_angles_deg[1] - 70)
    figure.colorbar(scale, ax=axes, label=_GAIN_LABEL, shrink=0.6, pad=0.08)
    figure.suptitle(_title(pattern))


def draw_overview(figure: Figure, pattern: ArrayPattern) -> None:
    """The pattern over visible space, beside the amplitudes that make it."""
    sky, aperture = figure.subplots(1, 2)
    _draw_map(sky, pattern)
    half_x, half_y = pattern.factor.extent * pattern.design.wavelength_m * 1e3 / 2
    image = aperture.imshow(
        abs(pattern.factor.weights).T,
        origin="lower",
        extent=(-half_x, half_x, -half_y, half_y),
        aspect="equal" if 0.1 < half_x / half_y < 10 else "auto",
        cmap="cividis",
        vmin=0,
        vmax=1,
    )
    aperture.set(title="Element amplitudes", xlabel="x (mm)", ylabel="y (mm)")
    aperture.xaxis.set_major_locator(MaxNLocator(5, symmetric=True))
    aperture.grid(visible=False)
    figure.colorbar(image, label="Relative amplitude")
    figure.suptitle(_title(pattern))


def _draw_map(axes: Axes, pattern: ArrayPattern) -> None:
    # Each pixel shows the highest of its samples, so that lobes finer than a pixel are not lost.
    per_pixel = np.ceil(6 / pattern.factor.lobe_width / _MAP_PIXELS).astype(int)
    u, v = (np.linspace(-1, 1, _MAP_PIXELS * count) for count in per_pixel)
    strips = [
        pattern.sketch_on_grid(strip, v)
        .reshape(-1, per_pixel[0], _MAP_PIXELS, per_pixel[1])
        .max(axis=(1, 3))
        for strip in np.split(u, 8)
    ]
    floor_db, top_db = _gain_range(pattern)
    image = axes.imshow(
        decibels(np.concatenate(strips)).T,
        origin="lower",
        extent=(-1, 1, -1, 1),
        cmap=COLOUR_MAP,
        vmin=floor_db,
        vmax=top_db,
    )
    horizon = Circle((0, 0), 1, fill=False, color=GREY, transform=axes.transData)
    image.set_clip_path(axes.add_patch(horizon))
    if lobe := pattern.sidelobe:
        label = f"Highest sidelobe, {pattern.level_db(lobe):.1f} dB"
        axes.plot(lobe.u, lobe.v, "o", mfc="none", mec=VERMILION, mew=1.5, ms=9, label=label)
        axes.figure.legend(loc="outside lower center", frameon=False)
    axes.set(title="Visible space", xlabel="u = sin θ cos φ", ylabel="v = sin θ sin φ")
    axes.grid(visible=False)
    axes.figure.colorbar(image, label=_GAIN_LABEL)


def _corners(mesh: Reals) -> Reals:
    """[face, 4, ...] from the values at the nodes of a mesh."""
    corners = np.stack([mesh[:-1, :-1], mesh[1:, :-1], mesh[1:, 1:], mesh[:-1, 1:]], axis=2)
    return corners.reshape(-1, *corners.shape[2:])


def _gain_range(pattern: ArrayPattern) -> tuple[float, float]:
    """From well below the sidelobes up to the highest lobe, in dBi."""
    peak_db, sidelobe_db = pattern.peak_realized_gain_dbi, pattern.sidelobe_level_db or 0
    return peak_db + min(sidelobe_db - 20, -40), peak_db + max(sidelobe_db, 0)


def _title(pattern: ArrayPattern) -> str:
    design = pattern.design
    return (
        f"{design.nx} × {design.ny} array at {design.freq_hz / 1e9:g} GHz, {design.taper} taper, "
        f"steered to θ = {design.steer_theta_deg:g}°, φ = {design.steer_phi_deg:g}°"
    )
