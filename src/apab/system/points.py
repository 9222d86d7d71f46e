"""The points of an envelope, and an array as it is at each."""

import math
from collections.abc import Iterable
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from apab.array import ArrayPattern
from apab.array.batch.patterns import ArrayBatch
from apab.errors import InputError
from apab.spec.array import ArrayDesign
from apab.spec.envelope import Envelope

_OWN = ArrayDesign.model_construct(steer_theta_deg=np.nan, steer_phi_deg=np.nan, freq_hz=np.nan)


class Point(NamedTuple):
    """NaN stands for the design's own value."""

    theta_deg: float = math.nan
    phi_deg: float = math.nan
    freq_hz: float = math.nan
    draw: int | None = None
    """Which of the random sets of elements has failed."""


@lru_cache(maxsize=16)
def envelope_points(envelope: Envelope, plain: bool) -> list[Point]:
    """The envelope's, and the design's own direction across the band.

    A `plain` array is the same in every quadrant.
    """
    points = {str(Point()[:3]): Point()}
    if envelope.has_scan or envelope.has_band:
        for theta, phi in (*envelope.directions(_OWN), (math.nan, math.nan)):
            folded = round(abs((phi + 90) % 180 - 90), 9) if plain else phi
            for freq_hz in envelope.frequencies(_OWN):
                points.setdefault(str((theta, folded, freq_hz)), Point(theta, phi, freq_hz))
    return list(points.values())


def hardest_points(envelope: Envelope) -> list[Point]:
    """The design's own, and a guess at the worst: the band's edges at the widest scan."""
    theta_deg, phi_deg = max(envelope.directions(_OWN), key=lambda angles: abs(angles[0]))
    band = across_band(Point(theta_deg, phi_deg), envelope)
    return distinct([Point(), band[0], band[-1]])


def distinct(points: Iterable[Point]) -> list[Point]:
    # By their text, as NaN is not equal to itself.
    return list({str(point): point for point in points}.values())


def across_band(point: Point, envelope: Envelope) -> list[Point]:
    return [point._replace(freq_hz=freq_hz) for freq_hz in envelope.frequencies(_OWN)]


def pattern_at(pattern: ArrayPattern, point: Point, envelope: Envelope) -> ArrayPattern:
    design, changes = pattern.design, dict[str, Any]()
    for name, value in (("steer_theta_deg", point.theta_deg), ("steer_phi_deg", point.phi_deg)):
        if not math.isnan(value):
            changes[name] = value
    if point.draw is not None:
        count = pattern.n_elements
        lost = math.ceil((envelope.failure_rate or 0) * count - 1e-9)
        if lost >= count:
            raise InputError("failure_rate", envelope.failure_rate, "leaves no element working.")
        drawn = np.random.default_rng(point.draw).permutation(count)[:lost].tolist()
        changes["failed_elements"] = sorted({*design.failed_elements, *drawn})
    if not math.isnan(point.freq_hz):
        set_for_hz = None if envelope.retune else design.steer_freq_hz or design.freq_hz
        changes["freq_hz"] = point.freq_hz
        changes["steer_freq_hz"] = None if set_for_hz == point.freq_hz else set_for_hz
    return pattern.varied(**changes) if changes else pattern


def batch_at(batch: ArrayBatch, point: Point, envelope: Envelope) -> ArrayBatch:
    own = (batch.theta_deg, batch.phi_deg, batch.freq_hz)
    theta, phi, freq_hz = (a if math.isnan(b) else b for a, b in zip(own, point[:3], strict=True))
    return batch.steered(theta, phi).detuned(freq_hz, bool(envelope.retune))
