"""The few numbers by which a solved cell is judged."""

import math
from dataclasses import dataclass, replace

import numpy as np

from apab.numeric import Complexes, Reals, decibels
from apab.spec.cell import UnitCell
from apab.unitcell.lattice import Lattice, wavenumber
from apab.unitcell.response import BlindAngle, CellResponse

MATCH_DB = -10.0
_MATCH = 10 ** (MATCH_DB / 20)
_MAX_BLIND_ANGLES = 8


@dataclass(frozen=True)
class CellFigures:
    """A figure is None where it does not apply. With several feeds, each is of the worst feed."""

    reference_scan_deg: tuple[float, float]
    """The solved (θ, φ) nearest broadside, at which the match and zero phase are given."""
    grating_onset_deg: float | None
    """The least θ, at any azimuth, that has a grating lobe at the highest frequency."""

    best_match_hz: float | None = None
    best_match_db: float | None = None
    band_low_hz: float | None = None
    """The edges of the −10 dB band round the best match, interpolated between frequencies."""
    band_high_hz: float | None = None
    bandwidth_hz: float | None = None
    band_cut_off: bool | None = None
    """Whether the band runs into an end of the sweep, and so is wider than `bandwidth_hz`."""
    worst_reflection_db: float | None = None
    worst_reflection_hz: float | None = None
    worst_reflection_scan_deg: tuple[float, float] | None = None
    scan_volume_deg: float | None = None
    """The largest solved |θ| up to which every solved direction is matched and none is blind."""
    scan_volume_hz: float | None = None
    """Where `scan_volume_deg` holds: the middle frequency of the sweep."""
    scan_volume_cut_off: bool | None = None
    """Whether the match holds to the sweep's widest angle, and so may hold further."""
    blind_angles: tuple[BlindAngle, ...] = ()
    """Those nearest broadside."""
    n_blind_angles: int = 0

    reflection_min_db: float | None = None
    """The range of the co-polar plane-wave reflection from a cell with no feed."""
    reflection_max_db: float | None = None
    zero_phase_te_hz: float | None = None
    """The lowest frequency at which that reflection's phase falls through zero."""
    zero_phase_tm_hz: float | None = None


def summarize(cell: UnitCell, response: CellResponse) -> CellFigures:
    """Reduce a response to its figures of merit."""
    reference = int(np.abs(response.scan_deg[:, 0]).argmin())
    figures = CellFigures(
        reference_scan_deg=_direction(response, reference),
        grating_onset_deg=_grating_onset_deg(cell, float(response.freq_hz[-1])),
    )
    if not cell.feeds:
        reflection = response.S[..., 0, 0]
        return replace(
            figures,
            reflection_min_db=_level_db(np.abs(reflection).min()),
            reflection_max_db=_level_db(np.abs(reflection).max()),
            zero_phase_te_hz=_zero_phase_hz(response.freq_hz, reflection[:, reference, 0]),
            zero_phase_tm_hz=_zero_phase_hz(response.freq_hz, reflection[:, reference, 1]),
        )

    mismatch = np.abs(response.Gamma_active).max(axis=-1)
    worst_freq, worst_scan = divmod(int(mismatch.argmax()), mismatch.shape[1])
    figures = replace(
        figures,
        worst_reflection_db=_level_db(mismatch.max()),
        worst_reflection_hz=float(response.freq_hz[worst_freq]),
        worst_reflection_scan_deg=_direction(response, worst_scan),
        blind_angles=response.blind_angles[:_MAX_BLIND_ANGLES],
        n_blind_angles=len(response.blind_angles),
    )
    figures = _with_match(figures, response.freq_hz, mismatch[:, reference])
    return _with_scan_volume(figures, response, mismatch)


def _with_match(figures: CellFigures, freq_hz: Reals, mismatch: Reals) -> CellFigures:
    best = int(mismatch.argmin())
    figures = replace(
        figures, best_match_hz=float(freq_hz[best]), best_match_db=_level_db(mismatch[best])
    )
    if mismatch[best] > _MATCH or len(freq_hz) == 1:
        return figures
    low, low_cut = _band_edge(freq_hz[best::-1], mismatch[best::-1])
    high, high_cut = _band_edge(freq_hz[best:], mismatch[best:])
    return replace(
        figures,
        band_low_hz=low,
        band_high_hz=high,
        bandwidth_hz=high - low,
        band_cut_off=low_cut or high_cut,
    )


def _band_edge(freq_hz: Reals, mismatch: Reals) -> tuple[float, bool]:
    """Where the match is first lost, and whether the sweep ended before that."""
    lost = int((mismatch > _MATCH).argmax())
    if not lost:
        return float(freq_hz[-1]), True
    pair = slice(lost - 1, lost + 1)
    return float(np.interp(_MATCH, mismatch[pair], freq_hz[pair])), False


def _with_scan_volume(figures: CellFigures, response: CellResponse, mismatch: Reals) -> CellFigures:
    middle = (len(response.freq_hz) - 1) // 2
    freq_hz, theta = float(response.freq_hz[middle]), np.abs(response.scan_deg[:, 0])
    blind = [abs(b.theta_deg) for b in response.blind_angles if b.freq_hz == freq_hz]
    limit = min([*theta[mismatch[middle] > _MATCH], *blind], default=math.inf)
    figures = replace(figures, scan_volume_hz=freq_hz)
    if limit <= theta.min():
        return figures
    widest = float(theta[theta < limit].max())
    return replace(figures, scan_volume_deg=widest, scan_volume_cut_off=math.isinf(limit))


def _grating_onset_deg(cell: UnitCell, freq_hz: float) -> float | None:
    """sin θ = |G|/k₀ − 1, for the shortest reciprocal lattice vector G."""
    k0 = wavenumber(freq_hz)
    lengths = np.hypot(*Lattice.of(cell).reciprocal(2 * k0))[1:]
    return math.degrees(math.asin(max(lengths[0] / k0 - 1, 0))) if len(lengths) else None


def _zero_phase_hz(freq_hz: Reals, reflection: Complexes) -> float | None:
    """Interpolates the surface susceptance, which is nearly straight through a resonance."""
    admittance = (1 - reflection) / (1 + reflection)
    for index in np.flatnonzero((admittance.imag[:-1] < 0) & (admittance.imag[1:] >= 0)):
        pair = slice(index, index + 2)
        # A conductance above free space's reflects with a phase of 180° instead.
        if np.interp(0, admittance.imag[pair], admittance.real[pair]) < 1:
            return float(np.interp(0, admittance.imag[pair], freq_hz[pair]))
    return None


def _direction(response: CellResponse, index: int) -> tuple[float, float]:
    theta, phi = response.scan_deg[index]
    return float(theta), float(phi)


def _level_db(magnitude: float) -> float:
    return float(decibels(magnitude**2))
