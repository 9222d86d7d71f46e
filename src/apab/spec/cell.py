"""One cell of an infinite array: a dielectric stack, rectangular patches and their feeds.

Every position is in cell coordinates, whose origin is the centre of the cell.
"""

import math
from itertools import combinations
from typing import Annotated, Literal, NamedTuple, Self

from pydantic import Field, model_validator

from apab.constants import SPEED_OF_LIGHT
from apab.errors import MISSING, InputError
from apab.spec.base import Choice, Count, Quantity, Spec
from apab.spec.sweep import Sweep

__all__ = ["Feed", "Layer", "Patch", "Pin", "Sweep", "UnitCell", "check_electrical_size"]

COAX_RATIO = 2.3
"""Outer over inner radius of an air-filled 50 Ω line."""
FINEST_DETAIL = 1e-3
"""The smallest size or clearance in the plane, as a fraction of the larger pitch."""
THINNEST_LAYER = 1e-4
"""As a fraction of the larger pitch."""
MAX_PITCH_RATIO = 20

_Size = Annotated[Quantity, Field(gt=0)]


class Layer(Spec):
    """A uniform dielectric sheet."""

    thickness_m: _Size = Field(description="Thickness, m")
    eps_r: Quantity = Field(ge=1, le=200, description="Relative permittivity; 1 for air")
    tan_delta: Quantity = Field(0.0, ge=0, le=1, description="Loss tangent")


class Patch(Spec):
    """A rectangle of perfect conductor with no thickness."""

    layer: Count = Field(ge=0, description="Index of the layer on whose top face it lies, from 0")
    length_m: _Size = Field(description="Size along x, m")
    width_m: _Size = Field(description="Size along y, m")
    x_m: Quantity = Field(0.0, description="Centre, from the cell's centre, m")
    y_m: Quantity = Field(0.0, description="Centre, from the cell's centre, m")

    def distance_outside(self, x_m: float, y_m: float) -> float:
        """From a point to the nearest edge, in the plane; negative inside the patch."""
        beyond_x = abs(x_m - self.x_m) - self.length_m / 2
        beyond_y = abs(y_m - self.y_m) - self.width_m / 2
        return math.hypot(max(beyond_x, 0), max(beyond_y, 0)) or max(beyond_x, beyond_y)

    def gap_to(self, other: "Patch") -> float:
        """The clearance between two patches in the plane; negative where they overlap."""
        return max(
            abs(self.x_m - other.x_m) - (self.length_m + other.length_m) / 2,
            abs(self.y_m - other.y_m) - (self.width_m + other.width_m) / 2,
        )


class Feed(Spec):
    """A coaxial probe up from the ground plane, or a gap in the middle of a strip."""

    kind: Choice[Literal["probe", "gap"]] = Field(
        description="probe: coax from the ground plane; gap: dipole cut halfway along its long side"
    )
    patch: Count = Field(0, ge=0, description="Index of the fed patch, from 0")
    x_m: Quantity | None = Field(
        None, description="Probe position from the cell's centre, m; default: the patch's x_m"
    )
    y_m: Quantity | None = Field(
        None, description="Probe position from the cell's centre, m; default: the patch's y_m"
    )
    radius_m: _Size | None = Field(None, description="Probe radius, m")
    coax_radius_m: _Size | None = Field(
        None, description=f"Radius of the ground opening, m; default {COAX_RATIO} × radius_m"
    )
    gap_m: _Size | None = Field(None, description="Gap length, m")

    @model_validator(mode="after")
    def _check_kind(self) -> Self:
        probe = self.kind == "probe"
        for name in ("gap_m",) if probe else ("x_m", "y_m", "radius_m", "coax_radius_m"):
            if (value := getattr(self, name)) is not None:
                raise InputError(name, value, f"has no effect on a {self.kind} feed; remove it.")
        required = "radius_m" if probe else "gap_m"
        if getattr(self, required) is None:
            raise InputError(required, MISSING, f"is required for a {self.kind} feed; add it.")
        if self.radius_m and self.coax_radius_m:
            low, high = 1.2 * self.radius_m, 20 * self.radius_m
            if not low <= self.coax_radius_m <= high:
                remedy = f"must be 1.2 to 20 times radius_m: {low:.4g} to {high:.4g} m."
                raise InputError("coax_radius_m", self.coax_radius_m, remedy)
        return self


class Pin(NamedTuple):
    """A probe feed with its defaults filled in."""

    patch: int
    x_m: float
    y_m: float
    radius_m: float
    coax_radius_m: float


class UnitCell(Spec):
    """The cell that repeats. Free space lies above it, and below it if there is no ground."""

    dx_m: _Size = Field(description="Pitch along x, m")
    dy_m: _Size = Field(description="Pitch along y, m")
    lattice: Choice[Literal["rectangular", "triangular"]] = Field(
        "rectangular", description="triangular shifts alternate rows along x by dx_m / 2"
    )
    ground_plane: bool = Field(True, description="Whether a conductor lies under the stack")
    solver: Choice[Literal["mom"]] = Field("mom", description="mom: method of moments")
    layers: tuple[Layer, ...] = Field(
        min_length=1, max_length=24, description="Dielectric layers, bottom to top"
    )
    patches: tuple[Patch, ...] = Field((), max_length=12, description="Metal rectangles")
    feeds: tuple[Feed, ...] = Field((), max_length=8, description="Omit for plane-wave reflection")
    z0_ohm: Quantity = Field(50.0, ge=1, le=2000, description="Feed reference impedance, ohm")

    @property
    def pins(self) -> dict[int, Pin]:
        """The probes, by their index among the feeds."""
        return {
            index: Pin(
                feed.patch,
                self.patches[feed.patch].x_m if feed.x_m is None else feed.x_m,
                self.patches[feed.patch].y_m if feed.y_m is None else feed.y_m,
                feed.radius_m,
                feed.coax_radius_m or COAX_RATIO * feed.radius_m,
            )
            for index, feed in enumerate(self.feeds)
            if feed.radius_m is not None
        }

    @property
    def row_shift_m(self) -> float:
        """How far along x each row of cells lies from the row before it."""
        return self.dx_m / 2 if self.lattice == "triangular" else 0.0

    def images(self, patch: Patch) -> list[Patch]:
        """The copies of a patch in the cells around this one."""
        return [
            patch.model_copy(update={"x_m": patch.x_m + x, "y_m": patch.y_m + y})
            for x, y in self.adjacent_cells()
        ]

    def adjacent_cells(self) -> list[tuple[float, float]]:
        """The centres of the eight cells around this one."""
        return [
            (column * self.dx_m + row * self.row_shift_m, row * self.dy_m)
            for column in (-1, 0, 1)
            for row in (-1, 0, 1)
            if column or row
        ]

    @model_validator(mode="after")
    def _check_geometry(self) -> Self:
        if not 1 / MAX_PITCH_RATIO <= self.dy_m / self.dx_m <= MAX_PITCH_RATIO:
            remedy = f"must be within a factor of {MAX_PITCH_RATIO} of dx_m, {self.dx_m:g} m."
            raise InputError("dy_m", self.dy_m, remedy)
        pitch = max(self.dx_m, self.dy_m)
        for index, layer in enumerate(self.layers):
            _check_size(f"layers[{index}].thickness_m", layer.thickness_m, THINNEST_LAYER * pitch)
        _check_patches(self, FINEST_DETAIL * pitch)
        _check_feeds(self, FINEST_DETAIL * pitch)
        _check_pins(self, FINEST_DETAIL * pitch)
        return self


def _check_size(field: str, size: float, least: float) -> None:
    if size < least:
        raise InputError(field, size, f"is too small for this pitch; use at least {least:.3g} m.")


def _check_index(field: str, index: int, count: int, items: str) -> None:
    if index >= count:
        remedy = f"must be 0 to {count - 1}: {items} count from 0." if count else f"add {items}."
        raise InputError(field, index, remedy)


def _check_patches(cell: UnitCell, detail: float) -> None:
    for index, patch in enumerate(cell.patches):
        place = f"patches[{index}]"
        _check_index(f"{place}.layer", patch.layer, len(cell.layers), "layers")
        for size_name, centre_name, pitch in (
            ("length_m", "x_m", cell.dx_m),
            ("width_m", "y_m", cell.dy_m),
        ):
            size, centre = getattr(patch, size_name), getattr(patch, centre_name)
            _check_size(f"{place}.{size_name}", size, detail)
            room = (pitch - detail - size) / 2
            if room < 0:
                remedy = f"must be under {pitch - detail:.4g} m: metal cannot join across cells."
                raise InputError(f"{place}.{size_name}", size, remedy)
            if abs(centre) > room:
                remedy = f"puts the patch outside the cell; keep it within ±{room:.4g} m."
                raise InputError(f"{place}.{centre_name}", centre, remedy)
    for (first, one), (second, other) in combinations(enumerate(cell.patches), 2):
        if one.layer == other.layer and one.gap_to(other) < detail:
            remedy = f"touches patches[{first}]; leave {detail:.3g} m or more between them."
            raise InputError(f"patches[{second}]", MISSING, remedy)


def _check_feeds(cell: UnitCell, detail: float) -> None:
    for index, feed in enumerate(cell.feeds):
        place = f"feeds[{index}]"
        _check_index(f"{place}.patch", feed.patch, len(cell.patches), "patches")
        if feed.gap_m is None:
            continue
        patch = cell.patches[feed.patch]
        longest = max(patch.length_m, patch.width_m) / 4
        _check_size(f"{place}.gap_m", feed.gap_m, detail)
        if feed.gap_m > longest:
            remedy = f"must be at most a quarter of the dipole's length: {longest:.4g} m."
            raise InputError(f"{place}.gap_m", feed.gap_m, remedy)
        if sum(other.patch == feed.patch for other in cell.feeds) > 1:
            remedy = "a patch with a gap takes no other feed; give each feed its own patch."
            raise InputError(f"{place}.patch", feed.patch, remedy)


def _check_pins(cell: UnitCell, detail: float) -> None:
    pins = cell.pins
    for index, pin in pins.items():
        place, patch = f"feeds[{index}]", cell.patches[pin.patch]
        if not cell.ground_plane:
            raise InputError(f"{place}.kind", "probe", "needs ground_plane: true; or use a gap.")
        _check_size(f"{place}.radius_m", pin.radius_m, detail / 10)
        margin = pin.radius_m + max(pin.radius_m / 5, pin.coax_radius_m / 12)  # axis to any edge
        for name, position, centre, size in (
            ("x_m", pin.x_m, patch.x_m, patch.length_m),
            ("y_m", pin.y_m, patch.y_m, patch.width_m),
        ):
            room = size / 2 - max(margin, detail)
            if room < 0:
                remedy = f"is too large for patches[{pin.patch}], which is {size:g} m across."
                raise InputError(f"{place}.radius_m", pin.radius_m, remedy)
            if abs(position - centre) > room:
                remedy = (
                    f"puts the probe outside its patch or at its edge; use {centre - room:.4g} "
                    f"to {centre + room:.4g} m, measured from the cell's centre."
                )
                raise InputError(f"{place}.{name}", position, remedy)
        for number, other in enumerate(cell.patches):
            if other.layer < patch.layer and other.distance_outside(pin.x_m, pin.y_m) < margin:
                remedy = (
                    f"takes the probe through patches[{number}], and clearance holes are not "
                    "supported; feed the lower patch, or move the probe."
                )
                raise InputError(f"{place}.patch", pin.patch, remedy)
        for number, rival in pins.items():
            if cell.patches[rival.patch].layer != patch.layer:
                remedy = f"is not on the layer that feeds[{number}] reaches; use equal probes."
                raise InputError(f"{place}.patch", pin.patch, remedy)
            if pin_clearance(cell, pin, rival, same=number == index) < margin - pin.radius_m:
                remedy = f"its ground opening meets that of feeds[{number}]; move or shrink it."
                raise InputError(place, MISSING, remedy)


def pin_clearance(cell: UnitCell, pin: Pin, other: Pin, *, same: bool) -> float:
    """The least distance from the ground opening of `pin` to any copy of that of `other`."""
    shifts = cell.adjacent_cells() + ([] if same else [(0.0, 0.0)])
    nearest = min(math.hypot(other.x_m + x - pin.x_m, other.y_m + y - pin.y_m) for x, y in shifts)
    return nearest - pin.coax_radius_m - other.coax_radius_m


def check_electrical_size(cell: UnitCell, freq_low_hz: float, freq_high_hz: float) -> None:
    """Refuse a cell whose size in wavelengths is implausible, or beyond the solver's limits."""
    wavelength = SPEED_OF_LIGHT / freq_high_hz
    indices = [math.sqrt(layer.eps_r) for layer in cell.layers]
    densest = wavelength / max(indices)

    def at_most(field: str, value: float, limit: float, reason: str) -> None:
        if value > limit:
            remedy = (
                f"{reason} at {freq_high_hz / 1e9:g} GHz; use at most {limit:.3g} m. "
                'Lengths are in metres: write 5e-3 or "5 mm".'
            )
            raise InputError(field, value, remedy)

    for name, pitch in (("dx_m", cell.dx_m), ("dy_m", cell.dy_m)):
        at_most(name, pitch, min(5 * wavelength, 10 * densest), "spans too many wavelengths")
        if pitch < (least := SPEED_OF_LIGHT / freq_low_hz / 1000):
            remedy = (
                f"is under a thousandth of a wavelength at {freq_low_hz / 1e9:g} GHz; "
                f"use at least {least:.3g} m, or check the frequency."
            )
            raise InputError(name, pitch, remedy)

    paths = [layer.thickness_m * n for layer, n in zip(cell.layers, indices, strict=True)]
    if sum(paths) > 10 * wavelength:
        worst = paths.index(max(paths))
        thickness = cell.layers[worst].thickness_m
        limit = thickness * 10 * wavelength / sum(paths)
        reason = "makes the stack over 10 wavelengths thick"
        at_most(f"layers[{worst}].thickness_m", thickness, limit, reason)

    for index, pin in cell.pins.items():
        place, top = f"feeds[{index}]", cell.patches[pin.patch].layer + 1
        around = wavelength / max(indices[:top])
        at_most(f"{place}.radius_m", pin.radius_m, around / 8, "is too fat for a probe")
        # TE₁₁ propagates once the mean circumference of the coax reaches a wavelength.
        limit = 0.8 * wavelength / math.pi - pin.radius_m
        at_most(f"{place}.coax_radius_m", pin.coax_radius_m, limit, "nears the TE₁₁ cutoff")
        if sum(paths[:top]) > 1.5 * wavelength:
            remedy = f"needs a probe over 1.5 wavelengths long at {freq_high_hz / 1e9:g} GHz; "
            raise InputError(f"{place}.patch", pin.patch, remedy + "use thinner layers.")
