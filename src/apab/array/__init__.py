"""Array patterns and their figures. Start at `pattern.ArrayPattern`.

In the order of a textbook: `geometry` places the `elements`, `beamforming` weights them,
`radiation` sums their fields, and `lobes` finds the beam and the sidelobes. `synthesis` works back
from a pattern to its weights, and `sweep`, `tolerance` and `batch` judge many arrays.

A direction is the unit vector (u, v, w) = (sin θ cos φ, sin θ sin φ, cos θ). Lengths are in
wavelengths unless their names end in _m.
"""

from apab.array.beamforming.weights import Weights
from apab.array.geometry.layout import Sites
from apab.array.lobes.search import Lobe
from apab.array.parts import Parts
from apab.array.pattern import ArrayPattern

__all__ = ["ArrayPattern", "Lobe", "Parts", "Sites", "Weights"]
