"""The position and orientation of every element."""

from dataclasses import dataclass, replace

import numpy as np

from apab.array.beamforming.taper import radial_taper, taper
from apab.array.cached import cached
from apab.array.directions import beam_axes
from apab.errors import InputError
from apab.numeric import Indices, Reals, stacked
from apab.spec.array import ArrayDesign
from apab.spec.geometry import (
    MAX_LISTED_ELEMENTS,
    MAX_PITCH_WAVELENGTHS,
    MIN_PITCH_WAVELENGTHS,
    check_aperture,
)

_FLAT_M = 1e-9
# Round each 2 × 2 block, by [ix, iy].
_QUARTER_TURNS = np.array([[0, 3], [1, 2]])


@dataclass(frozen=True, eq=False)
class Sites:
    """Elements as a user lists them."""

    positions_m: Reals
    """[element, 3]."""
    normals_deg: Reals | None = None
    """[element, 2]: θ and φ of the direction that each faces. By default, +z."""
    rotation_deg: Reals | None = None
    """[element]: its right-handed turn about that direction."""
    subarray: Indices | None = None
    """[element]: equal numbers share a subarray."""


@dataclass(frozen=True, eq=False)
class Grid:
    shape: tuple[int, int]
    pitch_m: tuple[float, float]
    row_shift_m: float
    cells: Indices
    """[element]: `ix * ny + iy`. An aperture or thinning leaves some cells empty."""
    elliptical_m: tuple[float, float] | None = None
    """The semi-axes of a round aperture."""

    @property
    def row_offsets_m(self) -> Reals:
        """[iy]: how far along x each row starts."""
        steps = np.arange(self.shape[1]) * (self.row_shift_m / self.pitch_m[0])
        return np.asarray((steps - np.floor(steps + 1e-9)) * self.pitch_m[0])

    @property
    def unrolled_m(self) -> tuple[Reals, Reals]:
        """x and y of each element, about the centre of the whole grid."""
        (nx, ny), (dx, dy), offsets = self.shape, self.pitch_m, self.row_offsets_m
        x = np.add.outer((np.arange(nx) - (nx - 1) / 2) * dx, offsets - offsets.max() / 2)
        y = np.tile((np.arange(ny) - (ny - 1) / 2) * dy, nx)
        return self._occupied(x.ravel()), self._occupied(y)

    def outer(self, along_x: Reals, along_y: Reals) -> Reals:
        """[element]: the product of its column's value and its row's."""
        return self._occupied(np.outer(along_x, along_y).ravel())

    def radii(self, semi_axes_m: tuple[float, float]) -> Reals:
        """[element]: 0 at the centre and 1 on the ellipse."""
        x, y = self.unrolled_m
        return np.hypot(x / semi_axes_m[0], y / semi_axes_m[1])

    def _occupied(self, by_cell: Reals) -> Reals:
        return by_cell if len(by_cell) == len(self.cells) else by_cell[self.cells]


@dataclass(frozen=True, eq=False)
class Layout:
    positions_m: Reals
    """[element, 3]."""
    frames: Reals | None = None
    """[element, 3, 3]: its own x, y and normal as rows, before `rotation`. None if all face +z."""
    rotation: Reals | None = None
    """[element], in radians."""
    subarrays: Indices | None = None
    """[element], numbered from 0 with no gaps."""
    grid: Grid | None = None

    def __len__(self) -> int:
        return len(self.positions_m)

    @cached
    def bounds_m(self) -> Reals:
        """The least and the greatest of x, y and z, as [2, 3]."""
        return np.array([(axis.min(), axis.max()) for axis in self.positions_m.T]).T

    @cached
    def planar(self) -> bool:
        """Whether all lie in one plane of constant z, and face +z."""
        return self.frames is None and bool(self.grid or self.sides_m[2] <= _FLAT_M)

    @property
    def sides_m(self) -> Reals:
        """[3]: of the box that bounds the elements."""
        return np.asarray(self.bounds_m[1] - self.bounds_m[0])

    @cached
    def centred_m(self) -> Reals:
        return np.asarray(self.positions_m - self.bounds_m.mean(axis=0))

    @cached
    def span_m(self) -> float:
        """The aperture's greatest dimension. A flat grid's reaches to the edges of its cells."""
        margin = (*self.grid.pitch_m, 0) if self.grid and self.planar else np.zeros(3)
        if self.grid and self.planar and not self.grid.elliptical_m:
            return float(np.linalg.norm(self.sides_m + margin))
        return float(2 * np.linalg.norm(self.centred_m, axis=1).max() + max(margin))

    def of_subarrays(self, along_x: int, along_y: int) -> "Layout":
        """Their centres. On a grid, each is `along_x` by `along_y` cells."""
        if self.subarrays is None:
            return self
        sums = [np.bincount(self.subarrays, axis) for axis in self.positions_m.T]
        centres = Layout(np.transpose(sums / np.bincount(self.subarrays)))
        if not (grid := self.grid):
            return centres
        (nx, ny), (dx, dy) = grid.shape, grid.pitch_m
        shape, shift_m = (nx // along_x, ny // along_y), float(grid.row_offsets_m[along_y % ny])
        cells = np.arange(shape[0] * shape[1])
        return replace(centres, grid=Grid(shape, (dx * along_x, dy * along_y), shift_m, cells))

    def turned(self) -> "Layout":
        """With `rotation` taken into `frames`."""
        if self.rotation is None:
            return self
        frames = np.tile(np.eye(3), (len(self), 1, 1)) if self.frames is None else self.frames
        return replace(self, frames=_spin(frames, self.rotation), rotation=None, grid=None)


def lay_out(design: ArrayDesign, sites: Sites | None = None) -> Layout:
    if (sites is None) != (design.positions is None):
        raise InputError("positions", design.positions, "name them here, and pass them as `sites`.")
    if sites:
        return _listed(design, sites)
    if design.grid_shape:
        return _gridded(design, design.grid_shape)
    turns = [radius * np.exp(2j * np.pi * np.arange(n) / n) for radius, n in design.rings]
    places = np.concatenate(turns)
    return Layout(np.column_stack((places.real, places.imag, np.zeros(len(places)))))


def _gridded(design: ArrayDesign, shape: tuple[int, int]) -> Layout:
    grid = Grid(shape, design.pitch_m, design.row_shift_m, np.arange(shape[0] * shape[1]))
    if design.aperture in ("circular", "elliptical"):
        a, b = np.multiply(shape, grid.pitch_m) / 2
        semi_axes = (min(a, b),) * 2 if design.aperture == "circular" else (a, b)
        inside = np.flatnonzero(grid.radii(semi_axes) <= 1 + 1e-9)
        if not inside.size:
            raise InputError("aperture", design.aperture, "holds no element; use a larger grid.")
        grid = replace(grid, cells=inside, elliptical_m=semi_axes)
    if design.thinned:
        grid = replace(grid, cells=grid.cells[_survivors(design, grid)])

    x, y = grid.unrolled_m
    if radius := design.cylinder_radius_m:
        normal, down, around = beam_axes(np.full(len(x), 90), np.degrees(x / radius))
        layout = Layout(radius * normal - y[:, None] * down, np.stack((around, -down, normal), 1))
    else:
        layout = Layout(stacked(x, y, np.zeros(1)))
    rotation = subarrays = None
    if design.sequential_rotation:
        ix, iy = np.divmod(grid.cells, shape[1])
        rotation = np.pi / 2 * _QUARTER_TURNS[ix % 2, iy % 2]
    if design.subarray_nx or design.subarray_ny:
        ix, iy = np.divmod(grid.cells, shape[1])
        blocks = ix // (design.subarray_nx or 1) * shape[1] + iy // (design.subarray_ny or 1)
        subarrays = _renumbered(blocks)
    return replace(layout, rotation=rotation, subarrays=subarrays, grid=grid)


def _survivors(design: ArrayDesign, grid: Grid) -> Indices:
    """An exact number of elements, each kept with a chance in proportion to the density."""
    density = np.ones(len(grid.cells))
    if (level_db := design.density_sidelobe_db) and grid.elliptical_m:
        density = radial_taper("taylor", grid.radii(grid.elliptical_m), level_db)
    elif level_db:
        density = grid.outer(*(taper("taylor", count, level_db) for count in grid.shape))
    fill = design.fill_fraction or density.mean()
    if fill > density.mean() + 1e-3:
        remedy = f"this density keeps at most {density.mean():.3f}; lower it, or remove it."
        raise InputError("fill_fraction", fill, remedy)
    if not (count := round(fill * len(density))):
        raise InputError("fill_fraction", fill, "leaves no element; raise it.")
    draws = np.random.default_rng(design.thinning_seed or 0).random(len(density))
    return np.sort(np.argpartition(draws / np.maximum(density, 1e-12), count - 1)[:count])


def _listed(design: ArrayDesign, sites: Sites) -> Layout:
    frames = None
    if sites.normals_deg is not None and (sites.normals_deg[:, 0] % 360).any():
        theta_deg, phi_deg = sites.normals_deg.T
        normal, along, across = beam_axes(theta_deg, phi_deg)
        # Tipped from +z by the shortest way, which keeps x and y as Ludwig's third definition has.
        frames = _spin(np.stack((along, across, normal), axis=1), -np.radians(phi_deg))
    turned = sites.rotation_deg is not None and sites.rotation_deg.any()
    layout = Layout(
        np.asarray(sites.positions_m, dtype=float),
        frames,
        np.radians(sites.rotation_deg) if turned and sites.rotation_deg is not None else None,
        None if sites.subarray is None else _renumbered(sites.subarray),
    )
    _check_listed(design, layout)
    return layout


def _check_listed(design: ArrayDesign, layout: Layout) -> None:
    count, name = len(layout), design.positions
    if count > MAX_LISTED_ELEMENTS:
        remedy = f"lists {count:,} elements and the limit is {MAX_LISTED_ELEMENTS:,}; use a grid."
        raise InputError("positions", name, remedy)
    frames = layout.turned().frames
    poses = layout.positions_m / design.wavelength_m
    poses = poses if frames is None else np.hstack((poses, frames.reshape(count, -1)))
    _, first, twin = np.unique(poses.round(6), return_index=True, return_inverse=True, axis=0)
    if (repeats := np.flatnonzero(first[twin.ravel()] != np.arange(count))).size:
        pair = f"{first[twin.ravel()[repeats[0]]]} and {repeats[0]}"
        raise InputError("positions", name, f"elements {pair} coincide; remove one.")
    width, length = np.sort(layout.sides_m / design.wavelength_m)[1:]
    least, most = MIN_PITCH_WAVELENGTHS * (count**0.5 - 1), MAX_PITCH_WAVELENGTHS * count
    if length and not least <= length <= most:
        remedy = (
            f"its {count} elements span {length:.3g} wavelengths at freq_hz = "
            f"{design.freq_hz:g}; check the units of both."
        )
        raise InputError("positions", name, remedy)
    check_aperture("positions", name, length, width)


def _spin(frames: Reals, angles: Reals) -> Reals:
    """Each frame turned about its normal."""
    cosine, sine = np.cos(angles)[:, None], np.sin(angles)[:, None]
    x, y, normal = frames.swapaxes(0, 1)
    return np.stack((cosine * x + sine * y, cosine * y - sine * x, normal), axis=1)


def _renumbered(labels: Indices) -> Indices:
    return np.unique(labels, return_inverse=True)[1]
