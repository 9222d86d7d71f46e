"""Monte Carlo trials of an array with random errors and failures, many at a time."""

from dataclasses import dataclass, replace

import numpy as np

from apab.array.beamforming.feeding import Feeding
from apab.array.directions import scan_angles_deg, separation_deg
from apab.array.elements.element import Radiator
from apab.array.lobes.beamwidth import half_power_widths_deg
from apab.array.lobes.search import SIDELOBE_FLOOR, LobeSearch, Precision
from apab.array.pattern import ArrayPattern
from apab.array.radiation.phasors import phasors
from apab.array.radiation.position_errors import series_length
from apab.array.radiation.spatial import SpatialField
from apab.blas import one_thread
from apab.numeric import (
    Complexes,
    Flags,
    Reals,
    Samples,
    decibels,
    no_progress,
    squared_magnitude,
)
from apab.spec.array import ArrayDesign
from apab.spec.tolerance import Tolerances

# Trials are summed in single precision.
_PRECISION = Precision(direction=1e-10, level=1e-4, margin_db=0.3)
_SURVEY_SAMPLES = 1 << 23
_MAX_BATCH = 128
# No trial's highest sidelobe is likely to be this far below that of the array without errors.
_LIKELY_FLOOR = 10 ** (-3 / 10)
_MAX_TRIALS_DRAWN = 512


@dataclass(frozen=True, eq=False)
class Trials:
    weights: Samples
    """[trial, element]."""
    shifts_m: Reals | None
    """[trial, element, 3]."""


@dataclass(frozen=True, eq=False)
class Ensemble:
    """All that a worker needs to draw and judge trials. A trial depends only on its number."""

    design: ArrayDesign
    errors: Tolerances
    weights: Complexes
    feeding: Feeding
    radiator: Radiator
    commanded: Reals
    beams: Reals
    coverage: Reals | None
    nulls: Reals
    sidelobe_floor: float
    eirp: float
    batch: int = 1

    @staticmethod
    def of(pattern: ArrayPattern, errors: Tolerances) -> "Ensemble":
        errors.check_position_error(pattern.design.wavelength_m)
        lobe, beam = pattern.sidelobe, pattern.main_beam
        ensemble = Ensemble(
            design=pattern.design,
            errors=errors,
            weights=pattern.weights,
            feeding=pattern.feeding,
            radiator=pattern.sketch_radiator,
            commanded=pattern.commanded,
            beams=np.array([beam.direction for beam in pattern.beams]),
            coverage=pattern.coverage,
            nulls=pattern.nulls,
            sidelobe_floor=_LIKELY_FLOOR * lobe.power / beam.power if lobe else SIDELOBE_FLOOR,
            eirp=pattern.total_drive * 10 ** (pattern.realized_gain_dbi / 10),
        )
        samples = ensemble.field(Trials(pattern.weights[None], None)).sphere.size
        terms = series_length(max(errors.position_error_m, default=0) / pattern.design.wavelength_m)
        samples = max(samples, 2 * terms**3 * pattern.n_elements)
        return replace(ensemble, batch=int(np.clip(_SURVEY_SAMPLES // samples, 1, _MAX_BATCH)))

    @property
    def n_batches(self) -> int:
        return -(-self.errors.n_trials // self.batch)

    def draw(self, batch: int) -> Trials:
        """Each kind of error has its own stream, so that adding one leaves the others alone."""
        errors = self.errors
        shape = min(self.batch, errors.n_trials - batch * self.batch), len(self.weights)
        level, phase, place, life = np.random.default_rng((errors.seed, batch)).spawn(4)
        weights = np.tile(self.weights.astype(np.complex64), (shape[0], 1))
        if errors.amplitude_error_db:
            nepers = errors.amplitude_error_db * np.log(10) / 20
            weights *= np.exp(level.standard_normal(shape, np.float32) * float(nepers))
        if errors.phase_error_deg:
            turns = phase.standard_normal(shape, np.float32) * (errors.phase_error_deg / 360)
            weights *= phasors(turns, single=True)
        if errors.failure_rate:
            weights *= life.random(shape) >= errors.failure_rate
        if not any(errors.position_error_m):
            return Trials(weights, None)
        return Trials(weights, place.standard_normal((*shape, 3)) * errors.position_error_m)

    def field(self, trials: Trials) -> SpatialField:
        layers, wavelength_m = self.feeding.layers(trials.weights), self.design.wavelength_m
        return SpatialField(
            self.feeding.layout, wavelength_m, self.radiator, layers, trials.shifts_m, self.beams[0]
        )

    @one_thread()
    def figures(self, beamwidths: bool, batch: int) -> dict[str, Reals]:
        """[trial] for each figure. All are NaN where every element failed."""
        trials, alive = self._living(self.draw(batch))
        field = self.field(trials)
        mean = field.radiation(no_progress).mean_intensity
        incident = self.feeding.incident_power(trials.weights, mean)
        # Errors put bumps on a line array's fan beam, which are no sidelobes.
        covered = self.beams if self.coverage is None else self.coverage
        search = LobeSearch(field, self.beams, covered, _PRECISION)
        peaks, peak_power = search.peaks[:, 0], search.peak_power[:, 0]
        _, sidelobes = search.highest_sidelobes(field, self.sidelobe_floor)
        # An estimate may have been just under the floor, so look lower if that could matter.
        if (sidelobes < 1.3 * self.sidelobe_floor * peak_power).any():
            _, sidelobes = search.highest_sidelobes(field)
        power = self._power(field, np.vstack((self.commanded, self.nulls)))
        gain = power[:, 0] / incident
        drive = squared_magnitude(trials.weights).sum(axis=1)
        figures = {
            "directivity_dbi": decibels(peak_power / mean),
            "realized_gain_dbi": decibels(gain),
            "eirp_change_db": decibels(drive * gain / self.eirp),
            "sidelobe_level_db": decibels(sidelobes / peak_power),
            "pointing_error_deg": _pointing_errors_deg(peaks, self.commanded, field.spread),
        }
        if len(self.nulls):
            figures["null_depth_db"] = decibels(power[:, 1:].max(axis=1) / peak_power)
        if beamwidths:
            theta, phi = np.array([scan_angles_deg(peak, self.design) for peak in peaks]).T
            widths = np.nan_to_num(half_power_widths_deg(field, theta, phi, peak_power), nan=360)
            figures["hpbw_scan_plane_deg"], figures["hpbw_cross_plane_deg"] = widths.T
        return {name: np.where(alive, values, np.nan) for name, values in figures.items()}

    def gains(self, directions: Reals) -> Reals:
        """[trial, direction]: the linear realised gain of the first few hundred trials."""
        found = []
        for batch in range(min(self.n_batches, max(_MAX_TRIALS_DRAWN // self.batch, 1))):
            trials, alive = self._living(self.draw(batch))
            field = self.field(trials)
            mean = field.radiation(no_progress).mean_intensity
            incident = self.feeding.incident_power(trials.weights, mean)
            found.append(self._power(field, directions) * (alive / incident)[:, None])
        return np.concatenate(found)

    def _living(self, trials: Trials) -> tuple[Trials, Flags]:
        """With a working array in the place of each dead one, to keep the sums finite."""
        alive = trials.weights.any(axis=1)
        trials.weights[~alive] = self.weights
        return trials, np.asarray(alive)

    @staticmethod
    def _power(field: SpatialField, directions: Reals) -> Reals:
        every = np.arange(field.n_trials)
        return field.power(np.tile(directions, (len(every), 1, 1)), every)


def _pointing_errors_deg(peaks: Reals, commanded: Reals, spread: Reals) -> Reals:
    """A line array points only to a cone, round which its peak may lie anywhere."""
    (_, width, length), axes = np.linalg.eigh(spread)
    if width > 1e-9 * length:
        return separation_deg(peaks, commanded)
    return abs(separation_deg(peaks, axes[:, 2]) - separation_deg(commanded, axes[:, 2]))
