"""The main beam, the highest sidelobe and the grating lobes, each refined off any grid."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from apab.array.climb import climb
from apab.array.directions import angles_deg
from apab.array.element import Element, GainPattern
from apab.array.factor import ArrayFactor
from apab.array.seeds import find_seeds
from apab.numeric import Reals

MAX_GRATING_LOBES = 8

# Relative to the beam. Below it, the single-precision survey shows only its own rounding.
_SIDELOBE_FLOOR = 10 ** (-125 / 10)
_BATCH = 48
# A seed is climbed if its estimate is within this factor of the best sidelobe so far...
_ESTIMATE_MARGIN = 10 ** (-0.6 / 10)
# ...until so many are that the pattern must be equal-ripple, where the estimates are sharp.
_EQUAL_RIPPLE_SEEDS = 96
_EQUAL_RIPPLE_MARGIN = 10 ** (0.01 / 10)
_LEVEL_TOLERANCE = 1e-7
_DIRECTION_TOLERANCE = 1e-14
_SAME_LOBE_RAD = 0.02
_CUSP_REACHES = (0.05, 0.015, 0.004, 0.001)
_CUSP_GRID = np.mgrid[-1:1:9j, -1:1:9j].reshape(2, -1).T


@dataclass(frozen=True)
class Lobe:
    u: float
    v: float
    power: float
    """Element gain × |AF|² at the top."""

    @property
    def angles_deg(self) -> tuple[float, float]:
        return angles_deg(self.u, self.v)


class LobeSearch:
    """The lobes of one pattern. Its main beam is the maximum reached from `commanded` (u, v)."""

    def __init__(self, factor: ArrayFactor, element: Element, commanded: tuple[float, float]):
        self._factor = factor
        self._element = element
        self._commanded = np.array(commanded)
        peaks, power = climb(factor, element, self._commanded[None], _DIRECTION_TOLERANCE)
        self._peak = peaks[0]
        self.main_beam = Lobe(float(peaks[0, 0]), float(peaks[0, 1]), float(power[0]))
        self._phase_spread = self._phase_spread_matrix()

    def highest_sidelobe(self, sketch: GainPattern) -> Lobe | None:
        """The highest other local maximum in visible space, if there is one."""
        floor = _SIDELOBE_FLOOR * self.main_beam.power
        points, estimates = find_seeds(self._factor, sketch, self._peak, floor)
        distinct = self._off_main_beam(points, tolerance_rad=0.1)
        points, estimates = points[distinct], estimates[distinct]
        best, climbed = None, 0
        while climbed < len(points):
            waiting = estimates[climbed : climbed + _BATCH]
            margin = _ESTIMATE_MARGIN if climbed < _EQUAL_RIPPLE_SEEDS else _EQUAL_RIPPLE_MARGIN
            threshold = best.power * margin if best else waiting[0] * _ESTIMATE_MARGIN**2
            count = int((waiting >= threshold).sum())
            if not count:
                break
            lobes = self._climb(points[climbed : climbed + count], _LEVEL_TOLERANCE)
            climbed += count
            if lobes and lobes[0].power > (best.power if best else floor):
                best = lobes[0]
        return self._past_cusps(best) if best and not self._element.smooth else best

    def grating_lobes(self, sketch: GainPattern) -> list[Lobe]:
        """The highest images of the commanded beam whose centres are in visible space."""
        images = []
        for count, pitch, cosine in zip(
            self._factor.weights.shape, self._factor.pitch, self._commanded, strict=True
        ):
            orders = np.arange(-int(2 * pitch) - 1, int(2 * pitch) + 2)
            # A single row has no images of its own: its lobes are fans, highest at the middle.
            images.append(cosine + orders / pitch if count > 1 else np.zeros(1))
        u, v = (axis.ravel() for axis in np.meshgrid(*images))
        is_image = np.ones(len(u), dtype=bool)
        is_image[len(u) // 2] = False
        visible = is_image & (np.hypot(u, v) <= 1 + 1e-9)
        if not visible.any():
            return []
        points = np.column_stack((u[visible], v[visible])) * (1 - 1e-6)
        highest = np.argsort(-sketch(*points.T), kind="stable")[:MAX_GRATING_LOBES]
        return self._climb(points[highest], _DIRECTION_TOLERANCE)

    def _past_cusps(self, lobe: Lobe) -> Lobe:
        """Newton's method stalls on a cusp, so try again from the best of some points around it."""
        for reach in _CUSP_REACHES:
            points = (lobe.u, lobe.v) + reach * self._factor.lobe_width * _CUSP_GRID
            power = self._element.gain(*points.T) * self._factor.power(*points.T)
            if power.max() > lobe.power * (1 + _LEVEL_TOLERANCE):
                lobe = next(iter(self._climb(points[[power.argmax()]], _LEVEL_TOLERANCE)), lobe)
        return lobe

    def _climb(self, starts: Reals, tolerance: float) -> list[Lobe]:
        """The lobes other than the main beam that are reached from `starts`, highest first."""
        peaks, power = climb(self._factor, self._element, starts, tolerance)
        others = np.flatnonzero(self._off_main_beam(peaks, _SAME_LOBE_RAD))
        order = others[np.argsort(-power[others], kind="stable")]
        return [Lobe(*top) for top in np.column_stack((peaks, power))[order].tolist()]

    def _off_main_beam(self, points: Reals, tolerance_rad: float) -> NDArray[np.bool_]:
        offset = points - self._peak
        return np.asarray((offset @ self._phase_spread * offset).sum(axis=1) > tolerance_rad**2)

    def _phase_spread_matrix(self) -> Reals:
        """M such that ΔᵀMΔ is the mean-square phase change across the array for a step Δ in (u, v).

        A line of isotropic elements has a whole cone for its beam, along which this stays zero.
        """
        share = abs(self._factor.weights)
        share /= share.sum()
        x, y = self._factor.coordinates
        by_column, by_row = share.sum(axis=1), share.sum(axis=0)
        x, y = x - by_column @ x, y - by_row @ y
        mixed = x @ share @ y
        covariance = np.array([[by_column @ x**2, mixed], [mixed, by_row @ y**2]])
        element_spread = 0.0 if self._element.isotropic else 1.0
        return np.asarray((2 * np.pi) ** 2 * covariance + element_spread * np.eye(2))
