"""Array patterns and their figures.

Directions are the direction cosines u = sin θ cos φ and v = sin θ sin φ. Lengths inside this
package are in wavelengths.
"""

from apab.array.lobes import Lobe
from apab.array.pattern import ArrayPattern

__all__ = ["ArrayPattern", "Lobe"]
