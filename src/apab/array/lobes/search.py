"""The beams and the highest sidelobe of a pattern, each refined off any grid."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from apab.array.directions import angles_deg, normalised
from apab.array.lobes.climb import climb, climb_for, climb_past_cusps
from apab.array.radiation.field import Candidates, Field
from apab.numeric import Flags, Reals, blocks

SIDELOBE_FLOOR = 10 ** (-125 / 10)
"""Relative to the beam. Below it, a single-precision survey shows only its own rounding."""

_BATCH = 48
_LEADERS = 6
_FIRST_STEPS = 3
# Past so many climbs, the pattern must be equal-ripple, where the estimates are sharp.
_EQUAL_RIPPLE_CANDIDATES = 96
_EQUAL_RIPPLE_MARGIN = 10 ** (0.01 / 10)
# The root-mean-square phase change across the array, within which two directions are one lobe.
_SAME_LOBE_RAD = 0.02
_SAME_CANDIDATE_RAD = 0.1
_COVERED_RAD = 1.0
_SAME_LOBE_LEVEL = 1e-3
_SAME_CANDIDATE_LEVEL = 0.1
# An element that drops below its horizon leaves a crease in a curved array's main beam.
_LEAST_DIP = 10 ** (-0.1 / 10)
_TOWARDS_THE_BEAM = np.linspace(0, 1, 25)[1:, None] ** 2


class Precision(NamedTuple):
    direction: float
    """The rise in ln(power) at which the climb to a beam stops."""
    level: float
    """The same, for a sidelobe."""
    margin_db: float
    """A candidate is climbed if its estimate is this near the best sidelobe so far."""


EXACT = Precision(1e-12, 1e-6, 0.6)


@dataclass(frozen=True, eq=False)
class Lobe:
    direction: Reals
    power: float
    """The pattern at its top."""

    @property
    def angles_deg(self) -> tuple[float, float]:
        """As they are reported: a φ that would be printed as 360.00° is 0."""
        theta_deg, phi_deg = angles_deg(self.direction)
        return theta_deg, phi_deg if phi_deg < 359.995 else 0.0


class LobeSearch:
    """The beams are the maxima reached from `aims`, [beam, 3] or [trial, beam, 3].

    A shaped beam also covers the directions `coverage` [point, 3], whose ripples are no sidelobes.
    """

    def __init__(
        self,
        field: Field,
        aims: Reals,
        coverage: Reals | None = None,
        precision: Precision = EXACT,
    ) -> None:
        self.field, self._coverage = field, coverage
        self.precision = precision
        count = field.n_trials
        beams = aims.shape[-2]
        starts = np.broadcast_to(aims, (count, beams, 3)).reshape(-1, 3)
        peaks, power = climb(field, starts, np.repeat(np.arange(count), beams), precision.direction)
        self.peaks = peaks.reshape(count, -1, 3)
        """[trial, beam, 3]."""
        self.peak_power = power.reshape(count, -1)

    def highest_sidelobes(
        self, sketch: Field, floor: float = SIDELOBE_FLOOR
    ) -> tuple[Reals, Reals]:
        """Each trial's highest other maximum, as a direction and a power, which is 0 for none."""
        least = floor * self.peak_power[:, 0]
        candidates = self.sidelobe_candidates(sketch, least).ranked()
        margin, count = 10 ** (-self.precision.margin_db / 10), len(least)
        best = Candidates(np.zeros((count, 3)), np.zeros(count), np.arange(count))
        climbed = np.zeros(count, dtype=int)
        while len(trials := candidates.trials):
            first = np.searchsorted(trials, trials)
            bar = np.where(climbed < _EQUAL_RIPPLE_CANDIDATES, margin, _EQUAL_RIPPLE_MARGIN)
            bar = (best.estimates * bar)[trials]
            bar = np.where(bar > 0, bar, candidates.estimates[first] * margin)
            chosen = (candidates.estimates >= bar) & (np.arange(len(trials)) - first < _BATCH)
            if not chosen.any():
                break
            climbed += np.bincount(trials[chosen], minlength=count)
            lobes = self._highest_from(candidates.where(chosen), best.estimates * margin)
            lobes = lobes.where(lobes.estimates > least[lobes.trials])
            rivals = Candidates.joined([best, lobes]).ranked()
            best = rivals.where(np.searchsorted(rivals.trials, best.trials))
            candidates = candidates.where(~chosen)
        return best.directions, best.estimates

    def sidelobe_candidates(self, sketch: Field, floor: Reals) -> Candidates:
        candidates = sketch.candidates(self.peaks, floor)
        return self._uncovered(
            candidates.where(
                ~self._on_a_beam(candidates, _SAME_CANDIDATE_RAD, _SAME_CANDIDATE_LEVEL)
            )
        )

    def sidelobes_from(self, candidates: Candidates, tolerance: float | None = None) -> Candidates:
        """The maxima, other than the beams, that `candidates` lead to, with their power."""
        tops = climb(
            self.field, candidates.directions, candidates.trials, tolerance or self.precision.level
        )
        return self._off_the_beams(Candidates(*tops, candidates.trials))

    def _highest_from(self, candidates: Candidates, bar: Reals) -> Candidates:
        """The candidates on a ring of sidelobe all creep round it, so only the leaders finish."""
        if self.field.n_trials > 1 or len(candidates.trials) <= _LEADERS:
            return self._past_cusps(self.sidelobes_from(candidates), bar)
        directions, hopes, climbing = climb_for(
            _FIRST_STEPS, self.field, candidates.directions, candidates.trials, self.precision.level
        )
        hopes[climbing] = np.maximum(hopes, candidates.estimates)[climbing]
        waiting = Candidates(directions, hopes, candidates.trials).ranked()
        found = []
        while len(waiting.trials):
            leading = np.arange(len(waiting.trials)) < _LEADERS
            found.append(self._past_cusps(self.sidelobes_from(waiting.where(leading)), bar))
            highest = Candidates.joined(found).merit.max(initial=0)
            waiting = waiting.where((waiting.merit > highest) & ~leading)
        return Candidates.joined(found)

    def _past_cusps(self, lobes: Candidates, bar: Reals) -> Candidates:
        """Each trial's highest lobe above `bar` that is not just a cusp on the way up to a beam."""
        if self.field.smooth:
            return lobes
        lobes = lobes.where(lobes.estimates > bar[lobes.trials]).ranked()
        found = [lobes.where(slice(0))]
        while len(lobes.trials):
            first = np.unique(lobes.trials, return_index=True)[1]
            top = lobes.where(first)
            tops = climb_past_cusps(self.field, *top, self.precision.level)
            found.append(self._off_the_beams(Candidates(*tops, top.trials)))
            lobes = lobes.where(np.delete(np.arange(len(lobes.trials)), first))
            lobes = lobes.where(~np.isin(lobes.trials, found[-1].trials))
        return Candidates.joined(found)

    def _off_the_beams(self, lobes: Candidates) -> Candidates:
        lobes = lobes.where(~self._on_a_beam(lobes, _SAME_LOBE_RAD, _SAME_LOBE_LEVEL))
        lobes = self._uncovered(lobes)
        if self.field.creased and len(lobes.trials):
            lobes = lobes.where(self._parted_from_the_beams(lobes))
        return lobes

    def _uncovered(self, lobes: Candidates) -> Candidates:
        if self._coverage is None:
            return lobes
        nearest = [
            self._phase_change(lobes.directions[block, None] - self._coverage).min(axis=1)
            for block in blocks(len(lobes.trials), len(self._coverage))
        ]
        return lobes.where(np.concatenate(nearest) > _COVERED_RAD)

    def _on_a_beam(self, lobes: Candidates, tolerance_rad: float, tolerance_level: float) -> Flags:
        """A beam's mirror image counts as the beam, and so does all of a line array's cone."""
        offset = lobes.directions[:, None] - self.peaks[lobes.trials]
        near = np.linalg.norm(offset, axis=-1) < tolerance_rad
        ratio = lobes.estimates[:, None] / self.peak_power[lobes.trials]
        level = abs(ratio - 1) < tolerance_level
        in_step = self._phase_change(offset) < tolerance_rad
        return np.asarray((in_step & (near | level)).any(axis=1))

    def _phase_change(self, offset: Reals) -> Reals:
        return np.asarray(np.sqrt(abs((offset @ self.field.spread * offset).sum(axis=-1))))

    def _parted_from_the_beams(self, lobes: Candidates) -> Flags:
        """Whether the pattern dips between each lobe and every beam."""
        start, peaks = lobes.directions[:, None, None], self.peaks[lobes.trials][:, :, None]
        path = normalised(start + _TOWARDS_THE_BEAM * (peaks - start) + 1e-12)
        lowest = self.field.power(path, lobes.trials).min(axis=2)
        return np.asarray((lowest < _LEAST_DIP * lobes.estimates[:, None]).all(axis=1))


def strongest_direction(field: Field) -> Reals:
    """The peak of the highest lobe, wherever it is."""
    starts, _, trials = (
        field.candidates(np.empty((1, 0, 3)), np.zeros(1)).ranked().where(slice(_BATCH))
    )
    lobes = Candidates(*climb(field, starts, trials, EXACT.direction), trials)
    return np.asarray(lobes.ranked().directions[0])


def as_lobes(directions: Reals, power: Reals) -> list[Lobe]:
    return list(map(Lobe, directions, power.tolist()))
