"""Weights that are given or synthesised, rather than named by a taper."""

from dataclasses import dataclass, field

import numpy as np

from apab.numeric import Complexes, Reals


@dataclass(frozen=True, eq=False)
class Weights:
    taper: Complexes
    """[element]: the weights without their steering phase, so that they can be steered again."""
    beams: Reals = field(default_factory=lambda: np.empty((0, 3)))
    """[beam, 3]: where the beams are, if not just in the commanded direction."""
    coverage: Reals = field(default_factory=lambda: np.empty((0, 3)))
    """[point, 3]: directions that a shaped beam fills."""
    nulls: Reals = field(default_factory=lambda: np.empty((0, 3)))
    """[point, 3]: directions that should receive nothing."""
    made_for: Reals | None = None
    """The commanded direction for which all these hold. None for a plain amplitude taper."""
