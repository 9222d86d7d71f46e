"""Instantaneous bandwidth: how far a signal may spread before the elements fall out of step."""

import numpy as np

from apab.array.radiation.phasors import phasors
from apab.numeric import Complexes, Reals, squared_magnitude

# Offsets from the carrier × the spread of the delays. A smooth taper is at half power near 0.13,
# so the second, longer scan is seldom needed.
_SCANS = (np.linspace(0, 0.2, 33), np.linspace(0.2, 8, 1000))
_BINS = 256


def instantaneous_bandwidth_hz(fields: Complexes, lead_s: Reals, freq_hz: float) -> float | None:
    """The band, centred on the carrier, in which Σ field e^{j2π Δf lead} falls by under 3 dB.

    `fields` is each element's share in the commanded direction, and `lead_s` how early it comes.
    None if the band is wider than twice the carrier.
    """
    share = abs(fields) / abs(fields).sum()
    lead_s = lead_s - share @ lead_s
    if not (spread_s := float(np.sqrt(share @ lead_s**2))):
        return None
    leads = lead_s / spread_s
    if len(leads) > _BINS:
        fields, leads = _binned(fields, leads)
    for offsets in _SCANS:
        turn = phasors(np.outer(offsets, leads), single=True)
        weaker = np.minimum(*(squared_magnitude(side @ fields) for side in (turn, turn.conj())))
        level = weaker / max(abs(fields.sum()) ** 2, 1e-300)
        if after := int((level < 0.5).argmax()):
            pair = [after, after - 1]
            half_hz = float(np.interp(0.5, level[pair], offsets[pair])) / spread_s
            return 2 * half_hz if half_hz < freq_hz else None
        if offsets[-1] > spread_s * freq_hz:
            break
    return None


def _binned(fields: Complexes, leads: Reals) -> tuple[Complexes, Reals]:
    """Each field shared between the two nearest of some evenly spaced leads."""
    nodes = np.linspace(leads.min(), leads.max(), _BINS)
    places = (leads - nodes[0]) / (nodes[1] - nodes[0])
    below = np.minimum(places.astype(np.intp), _BINS - 2)
    upper = fields * (places - below)
    binned = np.zeros(_BINS, dtype=complex)
    np.add.at(binned, below, fields - upper)
    np.add.at(binned, below + 1, upper)
    return binned, nodes
