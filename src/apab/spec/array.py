"""An array: its grid, its element and how it is driven."""

import re
from collections.abc import Mapping
from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from apab.constants import SPEED_OF_LIGHT
from apab.errors import MISSING, InputError
from apab.spec.base import Choice, Count, Frequency, Quantity, Several, Spec
from apab.spec.cell import UnitCell

TaperName = Literal[
    "uniform", "taylor", "chebyshev", "kaiser", "hamming", "hann", "blackman", "cosine"
]
IDEAL_ELEMENTS = ("cosine", "isotropic")

MAX_PER_AXIS = 8192
MAX_ELEMENTS = 2048 * 2048
MIN_PITCH_WAVELENGTHS = 0.01
MAX_PITCH_WAVELENGTHS = 20.0
MAX_SPAN_WAVELENGTHS = 8192.0
MAX_AREA_SQUARE_WAVELENGTHS = 1.2e6

DEFAULT_SIDELOBE_DB = 30.0
DEFAULT_NBAR = 4
# The tapers that each parameter shapes, and its default for them.
_TAPER_PARAMETERS: dict[str, tuple[tuple[TaperName, ...], float]] = {
    "sidelobe_db": (("taylor", "chebyshev", "kaiser"), DEFAULT_SIDELOBE_DB),
    "nbar": (("taylor",), DEFAULT_NBAR),
}
_UNIFORM_SIDELOBE_DB = 13.27


class ArrayDesign(Spec):
    """A rectangular grid in the xy plane. Element `ix * ny + iy` sits in column `ix` along x."""

    nx: Count = Field(ge=1, le=MAX_PER_AXIS, description="Elements along x")
    ny: Count = Field(ge=1, le=MAX_PER_AXIS, description="Elements along y")
    freq_hz: Frequency = Field(description="Frequency, Hz (28 GHz is 28e9)")
    dx_m: Quantity | None = Field(
        None, gt=0, description="Pitch along x, m. Default: the cell's, or half a wavelength"
    )
    dy_m: Quantity | None = Field(None, gt=0, description="Pitch along y, m. Default: as for dx_m")
    lattice: Choice[Literal["rectangular"]] = "rectangular"
    element: Choice[str] = Field("cosine", description="cosine, isotropic or a unit cell's id")
    steer_theta_deg: Quantity = Field(
        0.0, ge=-90, le=90, description="Beam angle from broadside, degrees, -90 to 90"
    )
    steer_phi_deg: Quantity = Field(
        0.0, ge=-360, le=360, description="Beam azimuth from +x, degrees"
    )
    taper: Choice[TaperName] = "uniform"
    sidelobe_db: Quantity | None = Field(
        None, description="Design level of a taylor, chebyshev or kaiser taper, dB. Default 30"
    )
    nbar: Count | None = Field(None, ge=2, le=100, description="Taylor n-bar. Default 4")
    phase_bits: Count | None = Field(
        None, ge=1, le=16, description="Phase shifter bits. Default: exact phases"
    )
    failed_elements: Several[Count] = Field((), description="Dead elements, index ix*ny+iy from 0")

    @property
    def wavelength_m(self) -> float:
        return SPEED_OF_LIGHT / self.freq_hz

    @property
    def pitch_wavelengths(self) -> tuple[float, float]:
        wavelength = self.wavelength_m
        return (
            self.dx_m / wavelength if self.dx_m else 0.5,
            self.dy_m / wavelength if self.dy_m else 0.5,
        )

    def resolved(self, cell: UnitCell | None = None) -> "ArrayDesign":
        """The same array with every default written out. A `cell` as element sets the pitch."""
        if cell:
            _check_element_cell(cell, self.lattice)
        fields = {name: getattr(self, name) for name in ArrayDesign.model_fields}
        defaults = (cell.dx_m, cell.dy_m) if cell else (self.wavelength_m / 2,) * 2
        for name, default in zip(("dx_m", "dy_m"), defaults, strict=True):
            if cell and abs((fields[name] or default) / default - 1) > 1e-4:
                remedy = (
                    f"the unit cell was solved for a pitch of {default:g} m; use that, "
                    "or solve a cell with this pitch."
                )
                raise InputError(name, fields[name], remedy)
            fields[name] = default if cell else fields[name] or default
        for name, (tapers, default) in _TAPER_PARAMETERS.items():
            if self.taper in tapers and fields[name] is None:
                fields[name] = default
        return ArrayDesign(**fields)

    @classmethod
    def inherit(cls, earlier: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
        fields = super().inherit(earlier, changes)
        for name, (tapers, _) in _TAPER_PARAMETERS.items():
            if name not in changes and str(fields.get("taper")).strip().lower() not in tapers:
                fields.pop(name, None)
        # A new unit cell brings its own pitch.
        element = fields.get("element")
        if element != earlier.get("element") and _names_a_cell(element):
            fields |= {name: changes.get(name) for name in ("dx_m", "dy_m")}
        resized = any(fields.get(name) != earlier.get(name) for name in ("nx", "ny"))
        if resized and earlier.get("failed_elements") and "failed_elements" not in changes:
            remedy = "the earlier indices belong to another grid; give them again, or []."
            raise InputError("failed_elements", MISSING, remedy)
        return fields

    @field_validator("element")
    @classmethod
    def _check_element(cls, element: str) -> str:
        if element not in IDEAL_ELEMENTS and not _names_a_cell(element):
            raise ValueError(
                "use cosine, isotropic, or the id that edgefem_run_unit_cell returned."
            )
        return element

    @field_validator("sidelobe_db")
    @classmethod
    def _check_sidelobe_level(cls, level_db: float | None) -> float | None:
        if level_db is None:
            return None
        if not 10 <= abs(level_db) <= 100:
            raise ValueError("must be 10 to 100 dB below the beam, with either sign.")
        return abs(level_db)

    @model_validator(mode="after")
    def _check_taper(self) -> Self:
        for name, (tapers, _) in _TAPER_PARAMETERS.items():
            if getattr(self, name) is not None and self.taper not in tapers:
                remedy = (
                    f"has no effect on the {self.taper} taper; "
                    f"remove it, or set taper to {' or '.join(tapers)}."
                )
                raise InputError(name, getattr(self, name), remedy)
        if (
            self.taper != "chebyshev"
            and (self.sidelobe_db or DEFAULT_SIDELOBE_DB) < _UNIFORM_SIDELOBE_DB
        ):
            remedy = f"a {self.taper} taper needs at least {_UNIFORM_SIDELOBE_DB} dB."
            raise InputError("sidelobe_db", self.sidelobe_db, remedy)
        return self

    @model_validator(mode="after")
    def _check_size(self) -> Self:
        if self.nx * self.ny > MAX_ELEMENTS:
            remedy = f"the limit is {MAX_ELEMENTS:,} elements; use a smaller grid."
            raise InputError("nx * ny", self.nx * self.ny, remedy)
        area = 1.0
        for axis, count, pitch in zip(
            "xy", (self.nx, self.ny), self.pitch_wavelengths, strict=True
        ):
            if not MIN_PITCH_WAVELENGTHS <= pitch <= MAX_PITCH_WAVELENGTHS:
                remedy = (
                    f"is {pitch:.3g} wavelengths at freq_hz = {self.freq_hz:g}, outside "
                    f"{MIN_PITCH_WAVELENGTHS:g} to {MAX_PITCH_WAVELENGTHS:g}. Check both units: "
                    f"half a wavelength is {self.wavelength_m / 2:.4g} m."
                )
                raise InputError(f"d{axis}_m", getattr(self, f"d{axis}_m"), remedy)
            if count * pitch > MAX_SPAN_WAVELENGTHS:
                remedy = f"spans over {MAX_SPAN_WAVELENGTHS:g} wavelengths; reduce it or the pitch."
                raise InputError(f"n{axis}", count, remedy)
            area *= count * pitch
        if area > MAX_AREA_SQUARE_WAVELENGTHS:
            remedy = (
                f"the aperture is {area:,.0f} square wavelengths and the limit is "
                f"{MAX_AREA_SQUARE_WAVELENGTHS:,.0f}; use fewer elements or a finer pitch."
            )
            raise InputError("nx * ny", self.nx * self.ny, remedy)
        return self

    @model_validator(mode="after")
    def _check_drive(self) -> Self:
        count = self.nx * self.ny
        for index in self.failed_elements:
            if not 0 <= index < count:
                raise InputError("failed_elements", index, f"indices run from 0 to {count - 1}.")
        if len(set(self.failed_elements)) == count:
            raise InputError("failed_elements", self.failed_elements, "leaves none; list fewer.")
        if abs(self.steer_theta_deg) > 89.99 and self.element != "isotropic":
            remedy = "this element radiates nothing along the horizon; steer below 90 degrees."
            raise InputError("steer_theta_deg", self.steer_theta_deg, remedy)
        return self


def _names_a_cell(element: object) -> bool:
    return bool(re.fullmatch(r"cell-[0-9a-f]+", str(element)))


def _check_element_cell(cell: UnitCell, lattice: str) -> None:
    if len(cell.feeds) != 1:
        fault = f"has {len(cell.feeds)} feeds; solve one with exactly one"
    elif cell.lattice != lattice:
        fault = f"has a {cell.lattice} lattice; solve one that is {lattice}, like the array"
    elif not cell.ground_plane:
        fault = "also radiates backwards, which patterns leave out; solve one with a ground plane"
    else:
        return
    raise InputError("element", MISSING, f"the unit cell {fault}, or use cosine.")
