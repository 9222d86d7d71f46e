"""The array factors of a flat array, AF(u, v) = Σ w e^{j2π(x u + y v)}, one for each layer.

Each method is the same sum, arranged for one shape of question. All of one answer's layers share
their phase reference, which may differ between methods.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Protocol, TypeAlias

import numpy as np
from scipy import fft

from apab.array.cached import cached
from apab.numeric import Complexes, Indices, Reals, Samples, blocks, squared_magnitude

OVERSAMPLING = 4
MIN_SAMPLES_TO_HORIZON = 16
_MIN_FFT_SIZE = 128
_SINGLE_PRECISION_ELEMENTS = 200_000
_STRIP_SAMPLES = 1 << 18
# Past both of these, a non-uniform FFT beats the direct sum.
_DIRECT_DIRECTIONS = 512
_DIRECT_PHASORS = 200_000

Strip: TypeAlias = tuple[Reals, Reals, Samples]
"""u, v and AF[layer, u, v]."""


class ArrayFactor(Protocol):
    @property
    def extent(self) -> Reals:
        """The aperture's length along x and y, in wavelengths."""

    @property
    def metric(self) -> Reals:
        """M such that a step Δ in (u, v) crosses about √(ΔᵀMΔ) lobes."""

    @property
    def spread(self) -> Reals:
        """See `Field.spread`."""

    def at(self, u: Reals, v: Reals, trials: Indices | None = None) -> Complexes:
        """[layer, ...]; `u` and `v` have one shape."""

    def derivatives(self, u: Reals, v: Reals, trials: Indices) -> Complexes:
        """∂^{p+q} AF / ∂u^p ∂v^q as [layer, direction, p, q], for p + q ≤ 2 at least."""

    def on_grid(self, u: Reals, v: Reals) -> Complexes:
        """[layer, u, v], for evenly spaced `u` and `v`."""

    def survey(self, margin: float) -> Iterator[Strip]:
        """A grid over visible space that resolves the lobes of an aperture larger by `margin`.

        The strips overlap by two values of u, and bound the memory.
        """

    def mean_power(self, kernel: Callable[[Reals], Reals | None]) -> float | None:
        """Σ w_m w_n* kernel(2π ρ_mn) over the layers, if there is a kernel and a quick way."""


@dataclass(frozen=True, eq=False)
class GridFactor:
    """Of a rectangular grid, by FFT."""

    weights: Complexes
    """[layer, ix, iy]"""
    pitch: tuple[float, float]
    """Along x and y, in wavelengths."""

    @cached
    def extent(self) -> Reals:
        return np.multiply(self.weights.shape[1:], self.pitch, dtype=float)

    @property
    def metric(self) -> Reals:
        return np.diag(self.extent**2)

    @cached
    def spread(self) -> Reals:
        """From the amplitudes' moments about the centre, up to the second."""
        x, y = (np.vander(self._radians(axis), 3, increasing=True) for axis in (0, 1))
        moments = (x.T @ abs(self.weights) @ y).sum(axis=0)
        moments /= moments[0, 0]
        centre = np.array([moments[1, 0], moments[0, 1], 0])
        second = [[moments[2, 0], moments[1, 1], 0], [moments[1, 1], moments[0, 2], 0], [0, 0, 0]]
        return np.asarray(second - np.outer(centre, centre))

    def at(self, u: Reals, v: Reals, trials: Indices | None = None) -> Complexes:
        if u.size <= _DIRECT_DIRECTIONS or u.size * sum(self.weights.shape) <= _DIRECT_PHASORS:
            rows = self._phasors(0, u.ravel()) @ self.weights
            field = np.einsum("lky,ky->lk", rows, self._phasors(1, v.ravel()))
        else:
            import finufft

            psi_x, psi_y = (2 * np.pi * self.pitch[i] * s.ravel() for i, s in enumerate((u, v)))
            # With few directions, a wider kernel costs less than a finer grid.
            fineness = 1.25 if u.size < self.weights.size else 2.0
            field = finufft.nufft2d2(
                psi_x, psi_y, self.weights, isign=1, eps=1e-9, nthreads=1, upsampfac=fineness
            )
        return np.asarray(field).reshape(len(field), *u.shape)

    def on_grid(self, u: Reals, v: Reals) -> Complexes:
        return self._phasors(0, u) @ self.weights @ self._phasors(1, v).T

    def derivatives(self, u: Reals, v: Reals, trials: Indices) -> Complexes:
        slope_x, slope_y = self._derivative_factors
        along_x = (self._phasors(0, u)[:, None] * slope_x).reshape(3 * len(u), -1)
        along_y = self._phasors(1, v)[:, None] * slope_y
        rows = (along_x @ self.weights).reshape(len(self.weights), len(u), 3, -1)
        return rows @ along_y.swapaxes(1, 2)

    def survey(self, margin: float) -> Iterator[Strip]:
        (size_x, bins_x, u), (size_y, bins_y, v) = (self._fft_axis(i, margin) for i in (0, 1))
        along_x = fft.ifft(self.weights.astype(np.complex64), size_x, axis=1, norm="forward")
        rows = max(_STRIP_SAMPLES // max(size_y, len(v)), 16)
        for start in range(0, len(u) - 2, rows):
            strip = slice(start, start + rows + 2)
            field = fft.ifft(along_x[:, bins_x[strip]], size_y, norm="forward")
            yield u[strip], v, field.take(bins_y, axis=2)

    def mean_power(self, kernel: Callable[[Reals], Reals | None]) -> float | None:
        """The weights' autocorrelation, summed against the kernel."""
        _, nx, ny = self.weights.shape
        x, y = np.arange(nx) * self.pitch[0], np.arange(ny) * self.pitch[1]
        if (values := kernel(2 * np.pi * np.sqrt(np.add.outer(x * x, y * y)))) is None:
            return None
        weights: Samples = self.weights
        if nx * ny > _SINGLE_PRECISION_ELEMENTS:
            weights = weights.astype(np.complex64)
        correlation = autocorrelation(weights).real.sum(axis=0)
        # The kernel is even in x and y, so the four quadrants of separations fold into one.
        folded = correlation[:nx].astype(float)
        folded[1:] += correlation[:-nx:-1]
        folded[:, 1:] *= 2
        return float(np.vdot(folded, values))

    def _fft_axis(self, axis: int, margin: float) -> tuple[int, Indices, Reals]:
        """The FFT's length, and its bins and their direction cosines from horizon to horizon."""
        count, pitch = self.weights.shape[1 + axis], self.pitch[axis]
        wanted = max(
            int(OVERSAMPLING * (count + margin / pitch)),
            _MIN_FFT_SIZE if count > 1 else 1,
            int(MIN_SAMPLES_TO_HORIZON / pitch),
        )
        size = fft.next_fast_len(wanted)
        last = int(size * pitch) + 1
        steps = np.arange(-last, last + 1)
        return size, steps % size, steps / (size * pitch)

    @cached
    def _derivative_factors(self) -> list[Complexes]:
        return [(1j * self._radians(axis)) ** np.arange(3)[:, None] for axis in (0, 1)]

    def _radians(self, axis: int) -> Reals:
        """k times each place along an axis. They are about the centre, which keeps them small."""
        count = self.weights.shape[1 + axis]
        return np.asarray(2 * np.pi * self.pitch[axis] * (np.arange(count) - (count - 1) / 2))

    def _phasors(self, axis: int, cosines: Reals) -> Complexes:
        """[direction, element] along one axis, as powers of the step between neighbours."""
        step = np.exp(2j * np.pi * self.pitch[axis] * cosines)
        return np.vander(step, self.weights.shape[1 + axis], increasing=True)


def autocorrelation(weights: Samples) -> Samples:
    """Σ w_n w*_{n+Δ} of [..., ix, iy], as [..., Δx, Δy ≥ 0]. Negative Δx count from the end."""
    nx, ny = weights.shape[-2:]
    # Each pass skips the rows that hold only padding, or that are not wanted.
    spectrum = fft.fft(weights, fft.next_fast_len(2 * nx - 1), axis=-2)
    size = fft.next_fast_len(2 * ny - 1)
    for block in blocks(spectrum.shape[-2], spectrum[..., 0, :].size, _STRIP_SAMPLES):
        power = squared_magnitude(fft.fft(spectrum[..., block, :], size))
        spectrum[..., block, :] = fft.rfft(power, norm="forward")[..., :ny]
    return np.asarray(fft.fft(spectrum, axis=-2, norm="forward", overwrite_x=True))
