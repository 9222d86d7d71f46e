"""Scan blindness: deep nulls of the embedded pattern, found between a sweep's angles.

A leaky wave shows in the radiated wave τ(θ) as a pole and a zero close together. However narrow,
the pair bends τ some way off, so a cut is subdivided wherever τ is not yet straight.
"""

import math
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from apab.numeric import Complexes, Reals, decibels
from apab.spec.cell import UnitCell
from apab.spec.cell_figures import BlindAngle
from apab.unitcell.lattice import Lattice, ScanPoints, wavenumber
from apab.unitcell.response import radiated_waves

_BLIND_EFFICIENCY = 0.25
_RECOVERY = 2.5
"""How many times the power must rise on both sides of a null. Grazing roll-off never recovers."""
_MARGIN_DEG = 8.0
_STEP_DEG = 4.0
_FINEST_DEG = 0.004
_BROADSIDE_DEG = 0.5
_STRAIGHT = 0.04
_MAX_POINTS_PER_CUT = 250


def searched_angles(low_deg: float, high_deg: float) -> tuple[float, float]:
    """The angles that are solved in order to see both sides of any null in a range."""
    return max(low_deg - _MARGIN_DEG, -89.9), min(high_deg + _MARGIN_DEG, 89.9)


def find_blind_angles(
    cell: UnitCell,
    solve: Callable[[ScanPoints], Complexes],
    cuts_hz_deg: Sequence[tuple[float, float]],
    theta_deg: tuple[float, float],
) -> list[BlindAngle]:
    """The blind angles within a range of θ, on cuts of given frequency and azimuth."""
    cuts = [_Cut(cell, freq, phi, *searched_angles(*theta_deg)) for freq, phi in cuts_hz_deg]
    while active := [cut for cut in cuts if len(cut.pending)]:
        counts = [len(cut.pending) for cut in active]
        points = ScanPoints.of(
            np.repeat([wavenumber(cut.freq_hz) for cut in active], counts),
            np.sin(np.radians(np.concatenate([cut.pending for cut in active]))),
            np.repeat([math.radians(cut.phi_deg) for cut in active], counts),
        )
        for cut, solved in zip(active, np.split(solve(points), np.cumsum(counts)), strict=False):
            cut.add(solved)
    low, high = theta_deg
    nulls = (null for cut in cuts for null in cut.nulls() if low <= null.theta_deg <= high)
    # A null at broadside is the element's own, as in a monopole, and not an effect of scanning.
    return [null for null in nulls if abs(null.theta_deg) > _BROADSIDE_DEG]


class _Cut:
    """The samples along θ at one frequency and azimuth, and the angles still `pending`."""

    def __init__(
        self, cell: UnitCell, freq_hz: float, phi_deg: float, low: float, high: float
    ) -> None:
        self.freq_hz, self.phi_deg, self._n_feeds = freq_hz, phi_deg, len(cell.feeds)
        seeds = [np.linspace(low, high, math.ceil((high - low) / _STEP_DEG) + 1)]
        # The surface wave of a thin substrate is excited just before a grating lobe appears.
        onset = Lattice.of(cell).grating_onset(wavenumber(freq_hz), math.radians(phi_deg))
        if onset is not None:
            before = math.degrees(math.asin(onset)) - np.geomspace(0.01, 2.5, 7)
            seeds += [before, -before]
        angles = np.unique(np.concatenate(seeds))
        self.pending: Reals = angles[(angles >= low) & (angles <= high)]
        self._theta: Reals = np.empty(0)
        self._waves = np.empty((0, 2, self._n_feeds), dtype=complex)
        self._reflection = np.empty((0, self._n_feeds), dtype=complex)

    def add(self, scattering: Complexes) -> None:
        """Take in the solutions at the pending angles, and choose the next ones."""
        theta = np.concatenate([self._theta, self.pending])
        order = np.argsort(theta)
        self._theta = theta = theta[order]
        feeds = range(self._n_feeds)
        self._waves = np.concatenate([self._waves, radiated_waves(scattering, len(feeds))])[order]
        self._reflection = np.concatenate([self._reflection, scattering[:, feeds, feeds]])[order]

        waves = self._waves / np.sqrt(np.cos(np.radians(theta)))[:, None, None]  # less the roll-off
        steps = np.diff(theta)
        fraction = (steps[:-1] / (steps[:-1] + steps[1:]))[:, None, None]
        bend = np.linalg.norm(
            waves[:-2] + fraction * (waves[2:] - waves[:-2]) - waves[1:-1], axis=1
        )
        size = np.linalg.norm(waves, axis=1)
        bent = bend > _STRAIGHT * np.maximum(size[:-2], size[2:]) + 1e-4

        power = self._efficiency()
        lower, higher = np.minimum(power[:-2], power[2:]), np.maximum(power[:-2], power[2:])
        dips = (power[1:-1] <= lower) & (higher > 1.002 * power[1:-1])
        unsettled = np.pad((bent | dips & (power[1:-1] < 2 * _BLIND_EFFICIENCY)).any(axis=1), 1)
        halved = (unsettled[:-1] | unsettled[1:]) & (steps > _FINEST_DEG)
        self.pending = (theta[:-1] + steps / 2)[halved][: max(_MAX_POINTS_PER_CUT - len(theta), 0)]

    def nulls(self) -> Iterator[BlindAngle]:
        for feed, power in enumerate(self._efficiency().T):
            for index in np.flatnonzero(power < _BLIND_EFFICIENCY):
                if _recovers(power[index:]) and _recovers(power[index::-1]):
                    level = float(decibels(abs(self._reflection[index, feed]) ** 2))
                    theta = float(self._theta[index])
                    yield BlindAngle(
                        freq_hz=self.freq_hz,
                        theta_deg=theta,
                        phi_deg=self.phi_deg,
                        reflection_db=level,
                        feed=feed,
                    )

    def _efficiency(self) -> Reals:
        """The share of each feed's available power that is in the main beam, [angle, feed]."""
        return np.asarray((np.abs(self._waves) ** 2).sum(axis=1))


def _recovers(power: Reals) -> bool:
    """Whether the power climbs well clear of its first value before it falls any lower."""
    decisive = power[(power < power[0]) | (power > _RECOVERY * power[0])]
    return len(decisive) > 0 and bool(decisive[0] > power[0])
