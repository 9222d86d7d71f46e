"""A solved unit cell as the element of an array."""

from collections import deque

import numpy as np

from apab.array.elements.element import Element
from apab.numeric import Complexes, Mapper, Progress, Reals, in_turn, no_progress, stacked
from apab.spec.cell import UnitCell
from apab.unitcell import EmbeddedPattern


class EmbeddedElement(Element):
    """Every element has the embedded pattern of the infinite array, mismatch and loss included."""

    includes_losses = costly = True
    smooth = False

    def __init__(self, pattern: EmbeddedPattern) -> None:
        self.pattern = pattern
        self.n_feeds = len(pattern.cell.feeds)

    def fields(self, u: Reals, v: Reals, w: Reals) -> Complexes:
        directions = stacked(u, v, w).astype(float)
        fields = np.zeros((self.n_feeds, 3, *directions.shape[:-1]), dtype=complex)
        visible = directions[..., 2] > 0
        if visible.any():
            u, v, w = directions[visible].T
            phi = np.where(np.hypot(u, v) > 0, np.arctan2(v, u), 0)
            cosine, sine = np.cos(phi), np.sin(phi)
            along = np.array([w * cosine, w * sine, -np.hypot(u, v)])
            across = np.array([-sine, cosine, np.zeros(len(phi))])
            e_theta, e_phi = self.pattern.fields(u, v)
            fields[..., visible] = e_theta.T[:, None] * along + e_phi.T[:, None] * across
        return fields


_recent: deque[EmbeddedElement] = deque(maxlen=8)


def embedded_element(
    cell: UnitCell, freq_hz: float, progress: Progress = no_progress, mapper: Mapper = in_turn
) -> EmbeddedElement:
    """The last few are kept, since a sweep or a study steers one element many ways."""
    for element in tuple(_recent):
        if (element.pattern.cell, element.pattern.freq_hz) == (cell, freq_hz):
            return element
    _recent.append(
        element := EmbeddedElement(EmbeddedPattern(cell, freq_hz, progress, mapper=mapper))
    )
    return element
