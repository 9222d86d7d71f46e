"""The figures of many plain arrays at once, for studies.

A full rectangular grid of cosine elements with exact phases has a separable pattern, which makes
`ArrayPattern`'s figures many times cheaper. Any figure that is in doubt here is NaN, and is left
to `ArrayPattern`.
"""

from collections.abc import Callable, Iterator, Sequence
from copy import copy
from operator import attrgetter
from typing import Self

import numpy as np

from apab.array.batch.axis_factor import Axis
from apab.array.batch.separable import Separable, half_power_widths_rad, highest_sidelobes
from apab.array.cached import cached
from apab.array.directions import unit_vectors
from apab.array.elements.ideal import Cosine
from apab.array.pattern import MAX_GRATING_LOBES
from apab.constants import SPEED_OF_LIGHT
from apab.numeric import Indices, Reals, decibels
from apab.spec.array import ArrayDesign

_KNOWN = {
    *("nx", "ny", "freq_hz", "dx_m", "dy_m", "lattice"),
    *("steer_theta_deg", "steer_phi_deg", "taper", "sidelobe_db", "nbar"),
}
_OTHERS = {k: v.default for k, v in ArrayDesign.model_fields.items() if k not in _KNOWN}
_others_of, _DEFAULTS = attrgetter(*_OTHERS), tuple(_OTHERS.values())
_MAX_PER_AXIS = 256
_ELEMENTS_PER_BATCH = 400_000
# Well within what a design may have, so that `ArrayPattern` is the one to refuse it.
_PITCHES = (0.05, 2.0)
_MAX_SINE = 0.9999
_MAX_DETUNING = 2.0
_LONE_PITCH = 0.01


def is_plain(design: ArrayDesign) -> bool:
    """Whether a batch can hold it: every field that is not known here must be at its default."""
    return (
        _others_of(design) == _DEFAULTS
        and design.lattice in (None, "rectangular")
        and max(design.nx or 0, design.ny or 0) <= _MAX_PER_AXIS
    )


def in_batches(designs: Sequence[ArrayDesign]) -> Iterator[Indices]:
    """The indices of plain designs, in lots of like size that are small enough to hold."""
    counts = np.array([design.grid_shape for design in designs])
    size = max(_ELEMENTS_PER_BATCH // int(np.maximum(counts.max(axis=0), 16).prod()), 1)
    order = np.argsort(counts.max(axis=1), kind="stable")
    return (order[start : start + size] for start in range(0, len(order), size))


class ArrayBatch:
    """Plain designs. Its attributes are `ArrayPattern`'s, with an entry for each."""

    def __init__(self, designs: Sequence[ArrayDesign]) -> None:
        x = Axis(designs, [design.nx or 0 for design in designs])
        y = Axis(designs, [design.ny or 0 for design in designs])
        self._axes, self._rows = (x, y), np.arange(len(designs))
        self._pitch_m = np.array([design.pitch_m for design in designs]).T
        self.n_elements, self.total_drive = x.counts * y.counts, x.drive * y.drive
        self.span_m: Reals = np.hypot(*self._pitch_m * (x.counts, y.counts))
        aims = [
            (design.steer_theta_deg, design.steer_phi_deg, design.freq_hz) for design in designs
        ]
        self.theta_deg, self.phi_deg, self.freq_hz = np.array(aims).T
        self.steer_freq_hz = self.freq_hz
        self._kernels: dict[bytes, Reals] = {}

    def steered(self, theta_deg: Reals | float, phi_deg: Reals | float) -> Self:
        return self._with(theta_deg=theta_deg, phi_deg=phi_deg)

    def detuned(self, freq_hz: Reals | float, retune: bool = False) -> Self:
        return self._with(freq_hz=freq_hz, steer_freq_hz=freq_hz if retune else self.steer_freq_hz)

    @cached
    def commanded(self) -> Reals:
        """[design, 3]."""
        return unit_vectors(self.theta_deg, self.phi_deg)

    def realized_gain(self, directions: Reals) -> Reals:
        """Linear, towards unit vectors [..., design, 3]."""
        pitch, aim, field = self._pattern.pitch, self._pattern.aim, np.ones(1)
        for i, axis in enumerate(self._axes):
            field = field * axis.factor(self._rows, pitch[i] * (directions[..., i] - aim[i]))
        return np.asarray(4 * np.maximum(directions[..., 2], 0) * field**2 / self._mean_intensity)

    @cached
    def realized_gain_dbi(self) -> Reals:
        return decibels(self.realized_gain(self.commanded))

    @property
    def directivity_dbi(self) -> Reals:
        return decibels(self._main_beams[1] / self._mean_intensity)

    @cached
    @np.errstate(all="ignore")
    def sidelobe_level_db(self) -> Reals:
        _, peak_power = self._main_beams
        return decibels(highest_sidelobes(self._pattern, peak_power) / peak_power)

    @cached
    @np.errstate(all="ignore")
    def beamwidths_deg(self) -> Reals:
        """[2, design]: in the scan plane and across it."""
        u, v = peaks = self._main_beams[0]
        phi = np.where(np.hypot(u, v) > 1e-5, np.arctan2(v, u), np.radians(self.phi_deg))
        return np.degrees(half_power_widths_rad(self._pattern, peaks, phi))

    @property
    def n_grating_lobes(self) -> Reals:
        orders = np.arange(-2 * _PITCHES[1], 2 * _PITCHES[1] + 1)
        u, v = self._pattern.aim[..., None] + orders / self._pattern.pitch[..., None]
        sine = np.hypot(u[:, :, None], v[:, None])
        count = np.minimum((sine < 1).sum(axis=(1, 2)) - 1, MAX_GRATING_LOBES)
        x, y = self._axes
        # Without nulls between them, the element may merge an image with the beam.
        sure = (np.minimum(x.driven, y.driven) > 1) & ((count == 0) | (x.concave & y.concave))
        return np.where(sure & (abs(sine - 1) > 1e-6).all(axis=(1, 2)), count, np.nan)

    def _with(self, **changes: Reals | float) -> Self:
        other = copy(self)
        for name in vars(self).keys() & vars(ArrayBatch).keys():
            delattr(other, name)
        vars(other).update({k: np.broadcast_to(v, len(self._rows)) for k, v in changes.items()})
        return other

    @cached
    def _pattern(self) -> Separable:
        pitch = self._pitch_m * self.freq_hz / SPEED_OF_LIGHT
        squint = self.steer_freq_hz / self.freq_hz
        aim = self.commanded[:, :2].T * squint
        sure = ((_PITCHES[0] <= pitch) & (pitch <= _PITCHES[1])).all(axis=0)
        sure &= (np.hypot(*aim) < _MAX_SINE) & (self.commanded[:, 2] ** 2 > 1 - _MAX_SINE**2)
        sure &= (abs(self.theta_deg) < 90) & (np.maximum(squint, 1 / squint) < _MAX_DETUNING)
        lone = np.array([axis.driven == 1 for axis in self._axes])
        return Separable(
            self._axes, np.where(lone, _LONE_PITCH, pitch), np.where(sure, aim, np.nan)
        )

    @cached
    def _mean_intensity(self) -> Reals:
        """Exactly: Σ over separations ρ of the weights' autocorrelation times 2 J₁(kρ)/kρ."""
        (x, y), pitch, aim = self._pattern
        along_x, along_y = x.correlation(pitch[0] * aim[0]), y.correlation(pitch[1] * aim[1])
        # Every scan at one frequency has the same kernel.
        if (key := pitch.tobytes()) not in self._kernels:
            self._kernels.clear()
            self._kernels[key] = _kernel(pitch, along_x.shape[1], along_y.shape[1])
        by_column = (self._kernels[key] @ along_y[..., None])[..., 0]
        return np.asarray((by_column * along_x).sum(axis=1))

    @cached
    @np.errstate(all="ignore")
    def _main_beams(self) -> tuple[Reals, Reals]:
        return self._pattern.climb(self._rows, self._pattern.aim)


def _kernel(pitch: Reals, nx: int, ny: int) -> Reals:
    """[design or 1, lag along x, lag along y]."""
    if (pitch == pitch[:, :1]).all():
        pitch = pitch[:, :1]
    x, y = pitch[0, :, None, None] * np.arange(nx)[:, None], pitch[1, :, None, None] * np.arange(ny)
    return Cosine().kernel(2 * np.pi * np.sqrt(x * x + y * y))


BATCH_FIGURES: dict[str, Callable[[ArrayBatch], Reals]] = {
    "directivity_dbi": lambda batch: batch.directivity_dbi,
    "realized_gain_dbi": lambda batch: batch.realized_gain_dbi,
    "peak_realized_gain_dbi": lambda batch: batch.directivity_dbi,
    "sidelobe_level_db": lambda batch: batch.sidelobe_level_db,
    "hpbw_scan_plane_deg": lambda batch: batch.beamwidths_deg[0],
    "hpbw_cross_plane_deg": lambda batch: batch.beamwidths_deg[1],
    "grating_lobes": lambda batch: batch.n_grating_lobes,
}
"""Those of `FIGURES` that a batch gives."""
