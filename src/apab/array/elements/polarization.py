"""Co- and cross-polar fields, and the feed drives that give a polarisation.

Linear polarisations follow Ludwig's third definition. With time as e^{+jωt}, a right-handed wave
is (x̂ - jŷ)/√2.
"""

from dataclasses import dataclass

import numpy as np

from apab.array.directions import cosines, ludwig_axes
from apab.array.elements.element import Element
from apab.errors import InputError
from apab.numeric import Complexes, Reals, decibels, squared_magnitude
from apab.spec.array import ArrayDesign
from apab.spec.element import CIRCULAR, Polarization

_ROOT_HALF = 0.5**0.5
_JONES: dict[Polarization, tuple[complex, complex]] = {
    "x": (1, 0),
    "y": (0, 1),
    "rhcp": (_ROOT_HALF, -1j * _ROOT_HALF),
    "lhcp": (_ROOT_HALF, 1j * _ROOT_HALF),
}
_ORTHOGONAL: dict[Polarization, Polarization] = {"x": "y", "y": "x", "rhcp": "lhcp", "lhcp": "rhcp"}
_ZENITH = np.array([0.0, 0.0, 1.0])
_LINEAR_AXIAL_RATIO = 1e5


@dataclass(frozen=True)
class PolarizationState:
    """The field in one direction."""

    name: Polarization
    co_polar_share: float
    cross_polar_share: float
    axial_ratio_db: float | None
    """None for a linear polarisation, or one with a ratio over 100 dB."""

    @property
    def wrong_hand(self) -> bool:
        """Whether a circular polarisation is wanted, and the field turns the other way."""
        return self.name in CIRCULAR and self.cross_polar_share > self.co_polar_share

    @property
    def tilt_deg(self) -> float:
        """Of the major axis from a linear polarisation that is wanted; 0 for a circular one."""
        if self.name in CIRCULAR:
            return 0.0
        minor = 0.0 if self.axial_ratio_db is None else 10 ** (-self.axial_ratio_db / 10)
        # The two shares differ by cos 2τ times this, which is nothing for a circle.
        linear = max((1 - minor) / (1 + minor), 1e-12)
        difference = self.co_polar_share - self.cross_polar_share
        return float(np.degrees(np.arccos(np.clip(difference / linear, -1, 1)))) / 2

    @property
    def cross_polar_db(self) -> float:
        """Relative to co-polar."""
        return float(decibels(self.cross_polar_share) - decibels(self.co_polar_share))

    @property
    def cross_polar_loss_db(self) -> float:
        """What a co-polarised receiver misses of the total gain."""
        return -float(decibels(self.co_polar_share))


@dataclass(frozen=True, eq=False)
class Reference:
    """The wanted polarisation, as it is defined in the frame of one element."""

    name: Polarization
    frame: Reals

    def vectors(self, directions: Reals, name: Polarization | None = None) -> Complexes:
        """[..., 3]: the unit field of this polarisation, or of `name`, in each direction."""
        x, y = np.moveaxis(ludwig_axes(*cosines(directions @ self.frame.T)), 1, -1)
        along_x, along_y = _JONES[name or self.name]
        return np.asarray((along_x * x + along_y * y) @ self.frame + 0j)

    def shares(self, fields: Complexes, directions: Reals, name: Polarization) -> Reals:
        """The fraction of the power of `fields`, [..., 3], that has this polarisation."""
        part = (self.vectors(directions, name).conj() * fields).sum(axis=-1)
        total = squared_magnitude(fields).sum(axis=-1)
        return np.asarray(squared_magnitude(part) / np.maximum(total, 1e-300))

    def co_and_cross(self, fields: Complexes, directions: Reals) -> tuple[Reals, Reals]:
        return (
            self.shares(fields, directions, self.name),
            self.shares(fields, directions, _ORTHOGONAL[self.name]),
        )

    def state(self, field: Complexes, direction: Reals) -> PolarizationState:
        right, left = (float(self.shares(field, direction, hand)) ** 0.5 for hand in CIRCULAR)
        major, minor = right + left, abs(right - left)
        elliptical = minor * _LINEAR_AXIAL_RATIO > major
        co, cross = map(float, self.co_and_cross(field, direction))
        axial_ratio_db = 2 * float(decibels(major / minor)) if elliptical else None
        return PolarizationState(self.name, co, cross, axial_ratio_db)


def boresight_fields(element: Element, count: int) -> Complexes:
    """[feed, 3]: the field along the element's normal; the middle element's, if they differ."""
    u, v, w = np.repeat(_ZENITH[:, None], count if element.individual else 1, axis=1)
    return element.fields(u, v, w)[..., len(w) // 2]


def leading_polarization(field: Complexes) -> Polarization:
    """The one that holds the most of a field along +z."""
    return max(_JONES, key=lambda name: round(abs(np.vdot(_JONES[name], field[:2])), 9))


def feed_drive(design: ArrayDesign, element: Element, count: int) -> Complexes:
    """[feed], of unit power: as the design gives it, or for its polarisation at broadside."""
    feeds = element.n_feeds
    for name in ("feed_amplitudes", "feed_phases_deg"):
        if (values := getattr(design, name)) is not None and (feeds == 1 or len(values) != feeds):
            remedy = f"give {feeds}, one a feed." if feeds > 1 else "the element has one feed."
            raise InputError(name, values, remedy)
    if design.polarization_tracking and feeds == 1:
        raise InputError("polarization_tracking", True, "needs an element with two feeds.")
    if design.polarization and not element.polarised:
        remedy = "this element's pattern has no polarisation; remove it."
        raise InputError("polarization", design.polarization, remedy)
    if feeds == 1:
        return np.ones(1, dtype=complex)
    drive = np.eye(feeds, dtype=complex)[0]
    if design.polarization:
        wanted = Reference(design.polarization, np.eye(3)).vectors(_ZENITH)
        drive = purest_drives(boresight_fields(element, count), wanted)
    if design.feed_amplitudes or design.feed_phases_deg:
        amplitudes = design.feed_amplitudes or np.ones(feeds)
        phases = np.radians(design.feed_phases_deg) if design.feed_phases_deg else np.angle(drive)
        drive = np.multiply(amplitudes, np.exp(1j * phases))
    return np.asarray(drive / np.linalg.norm(drive))


def purest_drives(fields: Complexes, wanted: Complexes) -> Complexes:
    """[..., feed], of unit power, from each feed's field as [..., feed, 3]."""
    drives = wanted @ np.linalg.pinv(fields, rcond=1e-3)
    power = squared_magnitude(drives).sum(axis=-1, keepdims=True)
    # An element that cannot see that way may have any drive.
    drives[..., :1] += power == 0
    return np.asarray(drives / np.sqrt(power + (power == 0)))
