"""Element patterns, and the power that an array of them radiates."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol, TypeAlias

import numpy as np
from scipy import fft, special

from apab.array.factor import ArrayFactor
from apab.numeric import Progress, Reals

GainPattern: TypeAlias = Callable[[Reals, Reals], Reals]
"""Linear gain at direction cosines (u, v), which broadcast together."""


@dataclass(frozen=True)
class Radiation:
    """What an array radiates with a given element."""

    mean_intensity: float
    """The mean of gain × |AF|² over the sphere."""
    incident_power: float
    """The same mean if all the power sent to the feeds were radiated."""
    sketch: GainPattern
    """The element's gain, quick to evaluate and good enough to search or draw."""
    relative_error: float = 0.0
    """The estimated error in `mean_intensity`."""


class Element(Protocol):
    @property
    def isotropic(self) -> bool:
        """Whether it radiates equally over the whole sphere. The others radiate only forwards."""

    @property
    def smooth(self) -> bool:
        """Whether its gain is free of cusps, which a solved cell has at a grating lobe's onset."""

    def gain(self, u: Reals, v: Reals) -> Reals: ...

    def radiation(self, factor: ArrayFactor, progress: Progress) -> Radiation: ...


@dataclass(frozen=True)
class IdealElement:
    """A matched, lossless element: isotropic, or with power pattern cos θ in front."""

    isotropic: bool
    smooth = True

    def gain(self, u: Reals, v: Reals) -> Reals:
        if self.isotropic:
            return np.ones(np.broadcast_shapes(u.shape, v.shape), u.dtype)
        return 4 * np.sqrt(np.maximum((1 - u * u) - v * v, 0))

    def radiation(self, factor: ArrayFactor, progress: Progress) -> Radiation:
        """Exactly: Σ over separations ρ of the weights' autocorrelation times the kernel."""
        nx, ny = factor.weights.shape
        size = (fft.next_fast_len(2 * nx - 1), fft.next_fast_len(2 * ny - 1))
        spectrum = fft.fft2(factor.weights, size)
        correlation = fft.rfft2(spectrum.real**2 + spectrum.imag**2, norm="forward").real[:, :ny]
        # The kernel is even in x and y, so the four quadrants of separations fold into one.
        folded = correlation[:nx].copy()
        folded[1:] += correlation[:-nx:-1]
        folded[:, 1:] *= 2
        x, y = (axis - axis[0] for axis in factor.coordinates)
        mean = float(np.vdot(folded, self._kernel(2 * np.pi * np.hypot(x[:, None], y))))
        return Radiation(mean, mean, self.gain)

    def _kernel(self, k_rho: Reals) -> Reals:
        """The mean of gain × e^{jk·ρ} over the sphere: sin(kρ)/kρ, or 2 J₁(kρ)/kρ."""
        k_rho = np.maximum(k_rho, 1e-30)
        return (np.sin(k_rho) if self.isotropic else 2 * special.j1(k_rho)) / k_rho
