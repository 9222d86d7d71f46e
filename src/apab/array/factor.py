"""The array factor of a rectangular grid, AF(u, v) = Σ w e^{j2π(x u + y v)}.

Phases refer to element 0. Each method is the same sum, arranged for one shape of question.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from apab.numeric import Complexes, Reals

_OVERSAMPLING = 4
_MIN_FFT_SIZE = 128
_MIN_SAMPLES_TO_HORIZON = 16
_STRIP_SAMPLES = 1 << 18
# Past both of these, a non-uniform FFT beats the direct sum.
_DIRECT_DIRECTIONS = 512
_DIRECT_PHASORS = 200_000


@dataclass(frozen=True)
class ArrayFactor:
    weights: Complexes
    """[ix, iy]"""
    pitch: tuple[float, float]
    """Along x and y, in wavelengths."""

    @cached_property
    def coordinates(self) -> tuple[Reals, Reals]:
        """x of each column and y of each row, about the centre of the array."""
        x, y = (
            pitch * (np.arange(count, dtype=float) - (count - 1) / 2)
            for count, pitch in zip(self.weights.shape, self.pitch, strict=True)
        )
        return x, y

    @cached_property
    def extent(self) -> Reals:
        """The aperture's length along x and y."""
        return np.multiply(self.weights.shape, self.pitch, dtype=float)

    @cached_property
    def lobe_width(self) -> Reals:
        """The scale in u and v on which a pattern varies: λ/L, or the element's when L is small."""
        return np.minimum(1 / self.extent, 0.25)

    @cached_property
    def total_drive(self) -> float:
        """Σ|w|²: the power sent to the array, in units of one fully driven element's."""
        return float(np.vdot(self.weights, self.weights).real)

    def power(self, u: Reals, v: Reals) -> Reals:
        """|AF|² in each direction; `u` and `v` have one shape."""
        if u.size <= _DIRECT_DIRECTIONS or u.size * sum(self.weights.shape) <= _DIRECT_PHASORS:
            rows = self._phasors(0, u.ravel()) @ self.weights
            field = np.einsum("ky,ky->k", rows, self._phasors(1, v.ravel()))
        else:
            import finufft

            psi_x, psi_y = (2 * np.pi * self.pitch[i] * s.ravel() for i, s in enumerate((u, v)))
            field = finufft.nufft2d2(psi_x, psi_y, self.weights, isign=1, eps=1e-9, nthreads=1)
        return _squared_magnitude(field).reshape(u.shape)

    def power_on_grid(self, u: Reals, v: Reals) -> Reals:
        """|AF|² at every pair of `u` and `v`, as [u, v]."""
        return _squared_magnitude(self._phasors(0, u) @ self.weights @ self._phasors(1, v).T)

    def derivatives(self, u: Reals, v: Reals) -> Complexes:
        """∂^{p+q} AF / ∂u^p ∂v^q as [direction, p, q] for p, q ≤ 2, up to a common phase."""
        slope_x, slope_y = self._derivative_factors
        along_x = (self._phasors(0, u)[:, None] * slope_x).reshape(3 * len(u), -1)
        along_y = self._phasors(1, v)[:, None] * slope_y
        return (along_x @ self.weights).reshape(len(u), 3, -1) @ along_y.swapaxes(1, 2)

    def survey(self) -> Iterator[tuple[Reals, Reals, NDArray[np.float32]]]:
        """|AF|² by FFT, on a grid that covers visible space and resolves every lobe.

        Yields strips (u, v, power[u, v]) that overlap by two values of u, to bound the memory.
        """
        (size_x, bins_x, u), (size_y, bins_y, v) = self._fft_axis(0), self._fft_axis(1)
        along_x = fft.ifft(self.weights.astype(np.complex64), size_x, axis=0, norm="forward")
        rows = max(_STRIP_SAMPLES // max(size_y, len(v)), 16)
        for start in range(0, len(u) - 2, rows):
            strip = slice(start, start + rows + 2)
            field = fft.ifft(along_x[bins_x[strip]], size_y, axis=1, norm="forward")
            yield u[strip], v, (field.real**2 + field.imag**2).take(bins_y, axis=1)

    def _fft_axis(self, axis: int) -> tuple[int, NDArray[np.intp], Reals]:
        """The FFT's length, and its bins and their direction cosines from horizon to horizon."""
        count, pitch = self.weights.shape[axis], self.pitch[axis]
        wanted = max(
            _OVERSAMPLING * count,
            _MIN_FFT_SIZE if count > 1 else 1,
            int(_MIN_SAMPLES_TO_HORIZON / pitch),
        )
        size = fft.next_fast_len(wanted)
        last = int(size * pitch) + 1
        steps = np.arange(-last, last + 1)
        return size, steps % size, steps / (size * pitch)

    @cached_property
    def _derivative_factors(self) -> list[Complexes]:
        return [np.stack([(2j * np.pi * x) ** n for n in range(3)]) for x in self.coordinates]

    def _phasors(self, axis: int, cosines: Reals) -> Complexes:
        """[direction, element] along one axis, as powers of the step between neighbours."""
        step = np.exp(2j * np.pi * self.pitch[axis] * cosines)
        return np.vander(step, self.weights.shape[axis], increasing=True)


def _squared_magnitude(field: Complexes) -> Reals:
    return field.real**2 + field.imag**2
