"""The pattern on a whole sphere of directions, for many trials at once."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from apab.array.radiation.element_lines import ElementLines
from apab.array.radiation.phasors import phasors
from apab.array.radiation.sampled_maxima import DOME
from apab.array.radiation.sphere_grid import SphereGrid
from apab.numeric import Indices, Progress, Reals, Samples, blocks

# What the series for position errors may leave out of an element's field, far from the beam.
_SERIES_ERROR = 2e-3
_FAR_FROM_THE_BEAM = 1.5
_BAND_SAMPLES = 1 << 20
_TILES_ROUND = 8
_CULLING_MARGIN = 0.05
_MAX_TRANSFORM_CELLS = 1 << 25

_Tile = tuple[slice, ...]


@dataclass(frozen=True, eq=False)
class Series:
    """Elements moved by δ, as a power series of e^{j2π δ·Δ} in the step Δ from the beam.

    Each term is an array of unmoved elements, so all trials share their phasors.
    """

    lines: ElementLines
    beam: Reals
    table: Samples
    """[power along the lines, place, term, line, layer, trial]."""
    powers: Indices
    """[term, 3]: of Δ across the lines."""

    @staticmethod
    def of(lines: ElementLines, layers: Samples, shifts: Reals | None, beam: Reals) -> "Series":
        """`layers` is [trial, layer, element], and `shifts` [trial, element, 3] or None."""
        table = lines.arranged(layers.astype(np.complex64, copy=False))
        table = np.ascontiguousarray(np.moveaxis(table, 0, -1))[None, :, None]
        if shifts is None:
            return Series(lines, beam.astype(np.float32), table, np.zeros((1, 3), np.intp))
        lengths = [series_length(float(rms)) for rms in np.sqrt(np.mean(shifts**2, axis=(0, 1)))]
        moves = lines.arranged(shifts.swapaxes(1, 2).astype(np.float32))
        moves = np.ascontiguousarray(moves.transpose(3, 1, 2, 0))[:, :, None, :, None]
        table *= phasors(np.tensordot(beam.astype(np.float32), moves, 1), single=True)
        monomials = list(map(_exponential_terms, moves, lengths))
        along = table * monomials[lines.axis]
        lengths[lines.axis] = 1
        powers = np.array([each for each in np.ndindex(*lengths) if sum(each) < max(lengths)])
        x, y, z = monomials
        across = np.concatenate([x[i] * y[j] * z[k] for i, j, k in powers], axis=1)
        return Series(lines, beam.astype(np.float32), along * across, powers)

    def sums(self, cosine: Samples) -> Samples:
        """[row, term, line, layer, trial], at each cosine along the lines."""
        steps = np.vander(cosine - self.beam[self.lines.axis], len(self.table), increasing=True)
        along = self.lines.along(cosine, single=True)[:, None] * steps[..., None]
        return np.tensordot(along.astype(np.complex64), self.table, 2)

    def factors(self, rows: Samples) -> Samples | None:
        """[row, column, term]."""
        if len(self.powers) == 1:
            return None
        steps = np.repeat((rows - self.beam)[..., None], self.powers.max() + 1, axis=-1)
        steps[..., 0] = 1
        x, y, z = (
            steps[..., axis, :].cumprod(axis=-1)[..., self.powers[:, axis]] for axis in range(3)
        )
        return np.asarray(x * y * z)


def survey(sphere: SphereGrid, series: Series, progress: Progress) -> tuple[Samples, Reals]:
    """The power as [row, column, trial], with a border, and each trial's mean over the sphere."""
    lines, trials = series.lines, series.table.shape[-1]
    padded = np.empty((sphere.rows + 2, sphere.columns + 2, trials), np.float32)
    mean = np.zeros(trials)
    for band in blocks(
        sphere.rows, max(series.table[0, 0].size, 4 * sphere.columns), _BAND_SAMPLES
    ):
        rows = sphere.at(np.arange(sphere.rows)[band, None], np.arange(sphere.columns))
        rows = rows.astype(np.float32)
        dome = 1 - DOME * (1 - rows[..., 2:] ** 2)
        shares, target = sphere.weights[band], padded[1:-1][band, 1:-1]
        tiles = _transformed if _suits_a_transform(series, sphere) else _summed
        for tile, amplitudes in tiles(series, rows):
            progress(band.start + tile[0].start, sphere.rows)
            power = lines.power(rows[tile], amplitudes)
            mean += shares[tile[0]] @ power.sum(axis=1)
            np.multiply(power, dome[tile], out=target[tile])
    sphere.fill_border(padded)
    return padded, mean


def _summed(series: Series, rows: Samples) -> Iterator[tuple[_Tile, Samples]]:
    """Tile by tile, leaving out the lines that are undriven or face away from the tile."""
    lines, table = series.lines, series.table
    sums, factors = series.sums(rows[:, 0, lines.axis]), series.factors(rows)
    driven = np.asarray(table[0, :, 0].any(axis=(0, 2, 3)))
    normals = None if lines.frames is None else lines.frames[:, 2]
    culled = normals is not None and not lines.radiator.element.radiates_backwards
    width = rows.shape[1] // _TILES_ROUND + 1 if culled else rows.shape[1]
    cost = width * max(len(lines) // (1 + 2 * culled), table.shape[-1])
    for tile in itertools.product(blocks(len(rows), cost), blocks(rows.shape[1], 1, width)):
        directions, seen = rows[tile], driven
        if culled and normals is not None:
            # A line that faces any of a small tile faces some of its border, or nearly.
            seen = driven & (_border(directions) @ normals.T > -_CULLING_MARGIN).any(axis=0)
        part, own = lines, sums[tile[0]]
        if not (seen.all() or lines.radiator.element.individual):
            chosen = np.flatnonzero(seen | (np.arange(len(seen)) == 0))
            part, own = lines.only(chosen), own[:, :, chosen]
        yield tile, part.on_rows(directions, own, None if factors is None else factors[tile])


def _border(directions: Samples) -> Samples:
    sides = (directions[(0, -1), ::2], directions[::2, (0, -1)], directions[-1:, -1:])
    return np.concatenate([side.reshape(-1, 3) for side in sides])


def _suits_a_transform(series: Series, sphere: SphereGrid) -> bool:
    """One trial of many scattered elements that face one way, in not too great a volume."""
    lines = series.lines
    if lines.frames is not None or series.table.size > np.prod(series.table.shape[3:5]):
        return False
    cells = np.prod(6 * np.ptp(lines.anchors, axis=0) + 16)
    return bool(cells < min(_MAX_TRANSFORM_CELLS, sphere.size * (len(lines) - 100) / 20))


def _transformed(series: Series, rows: Samples) -> Iterator[tuple[_Tile, Samples]]:
    import finufft

    x, y, z = np.ascontiguousarray(2 * np.pi * series.lines.anchors.T, dtype=np.float32)
    u, v, w = np.ascontiguousarray(rows.reshape(-1, 3).T)
    layers = np.ascontiguousarray(series.table[0, 0, 0, :, :, 0].T)
    sums = finufft.nufft3d3(x, y, z, layers, u, v, w, isign=1, eps=1e-5, nthreads=1)
    yield (slice(0, None), slice(None)), sums.T.reshape(*rows.shape[:2], -1, 1)


def series_length(error_wavelengths: float) -> int:
    """How many powers of a Gaussian position error of this size matter."""
    reach, n = 2 * math.pi * _FAR_FROM_THE_BEAM * error_wavelengths, 1
    # The root mean square of xⁿ/n!.
    while reach**n * math.sqrt(math.comb(2 * n, n) / math.factorial(n) / 2**n) > _SERIES_ERROR:
        n += 1
    return n


def _exponential_terms(shifts: Samples, length: int) -> Samples:
    """(j2πδ)ⁿ/n! as [n, ...]."""
    terms = np.ones((length, *shifts.shape), np.complex64)
    for n in range(1, length):
        np.multiply(terms[n - 1], shifts * (2j * math.pi / n), out=terms[n])
    return terms
