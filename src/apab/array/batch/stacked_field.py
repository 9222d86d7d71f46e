"""The patterns of many flat grids of one element, searched and integrated together."""

from dataclasses import dataclass

import numpy as np

from apab.array.batch.stacked_factor import StackedFactor
from apab.array.directions import height, in_front
from apab.array.radiation.array_factor import OVERSAMPLING, autocorrelation
from apab.array.radiation.field import Candidates, Radiation
from apab.array.radiation.lobe_candidates import horizon_maxima
from apab.array.radiation.planar import PlanarField
from apab.array.radiation.radiated_power import mean_phasors
from apab.array.radiation.sampled_maxima import COARSE_NEAR_BEAM_WIDTHS, dome, grid_maxima
from apab.numeric import Progress, Reals, Samples, blocks, squared_magnitude

_MIN_SAMPLES_TO_HORIZON = 48
_SAMPLES_AT_ONCE = 1 << 17


@dataclass(frozen=True, eq=False)
class StackedField(PlanarField):
    """A `PlanarField` whose trials are different grids."""

    factor: StackedFactor  # type: ignore[assignment]

    @property
    def n_trials(self) -> int:
        return len(self.factor.weights)

    def candidates(self, beams: Reals, floor: Reals) -> Candidates:
        sizes = OVERSAMPLING * (self.factor.extent + self.radiator.element.size)
        counts = np.maximum(sizes, _MIN_SAMPLES_TO_HORIZON).astype(int)
        u, v = (np.arange(-count - 1, count + 2)[None] / count for count in counts)
        gain = self._domed_gain(u, v)
        found = [horizon_maxima(self.factor.at, self.radiator, self.lobe_widths, floor)]
        for trials in blocks(self.n_trials, gain.size, _SAMPLES_AT_ONCE):
            found.append(self._maxima(u, v, gain, trials, floor))
        for trials in blocks(self.n_trials, len(COARSE_NEAR_BEAM_WIDTHS) ** 2, _SAMPLES_AT_ONCE):
            u, v = (
                beams[trials, 0, :2].T[..., None]
                + self.lobe_widths[:, None, None] * COARSE_NEAR_BEAM_WIDTHS
            )
            found.append(self._maxima(u, v, self._domed_gain(u, v), trials, floor))
        return Candidates.joined(found)

    def radiation(self, progress: Progress) -> Radiation:
        """Each grid's autocorrelation, summed against the mean of gain × e^{jk·Δ}."""
        weights, element = self.factor.weights, self.radiator.element
        pitches, which = np.unique(self.factor.pitch, axis=0, return_inverse=True)
        correlation = autocorrelation(weights)
        _, nx, ny = weights.shape
        lag_x = np.arange(1 - nx, nx)
        x, y = pitches[:, :1, None] * lag_x[:, None], pitches[:, 1:, None] * np.arange(ny)
        kernel: Samples | None = element.kernel(2 * np.pi * np.hypot(x[:, nx - 1 :], y))
        kernel = (
            mean_phasors(self, -x, -y) if kernel is None else kernel.take(np.abs(lag_x), axis=1)
        )
        # A separation stands for its opposite too.
        terms = (correlation[:, lag_x] * kernel[which.ravel()]).real.sum(axis=1)
        return Radiation(2 * terms.sum(axis=1) - terms[:, 0], self)

    def _domed_gain(self, u: Reals, v: Reals) -> Samples:
        column: Samples = u.astype(np.float32)[..., None]
        row: Samples = v.astype(np.float32)[:, None]
        gain = self.radiator.gain(column, row, height(column, row))
        return np.asarray(gain * dome(column, row), dtype=np.float32)

    def _maxima(self, u: Reals, v: Reals, gain: Samples, trials: slice, floor: Reals) -> Candidates:
        """Of some trials' patterns on grids, which are laid end to end to be searched as one."""
        power = squared_magnitude(self.factor.on_grid(u, v, trials)) * gain
        count, rows, columns = power.shape
        places, estimates, _ = grid_maxima(power.reshape(-1, columns, 1), floor.min(keepdims=True))
        trial, row = np.divmod(places[:, 0] + 0.5, rows)
        trial, places[:, 0] = trial.astype(np.intp), row - 0.5
        corners = np.broadcast_to(np.hstack((u[:, :1], v[:, :1])), (count, 2))
        points = corners[trial] + places * (u[0, 1] - u[0, 0], v[0, 1] - v[0, 0])
        inside = (row > 1) & (row < rows - 1) & ((points**2).sum(axis=1) < 1)
        return Candidates(in_front(points[inside]), estimates[inside], trial[inside] + trials.start)
