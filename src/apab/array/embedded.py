"""A solved unit cell as the element of an array."""

from dataclasses import dataclass

import numpy as np

from apab.array.element import Radiation
from apab.array.factor import ArrayFactor
from apab.array.quadrature import integrate_pattern
from apab.numeric import Progress, Reals, decibels
from apab.spec.cell import Patch, Pin
from apab.unitcell import EmbeddedPattern


@dataclass(frozen=True)
class ElementState:
    """The element as it behaves for one scan direction."""

    reflection_db: float
    co_polar_axis: str
    cross_polar_db: float
    """Cross-polar gain relative to co-polar."""

    @property
    def cross_polar_loss_db(self) -> float:
        """What a co-polarised receiver misses of the total gain."""
        return float(decibels(1 + 10 ** (self.cross_polar_db / 10)))


@dataclass(frozen=True)
class EmbeddedElement:
    """Every element has the embedded pattern of the infinite array, mismatch and loss included."""

    pattern: EmbeddedPattern
    isotropic = False
    smooth = False

    def gain(self, u: Reals, v: Reals) -> Reals:
        u, v = np.broadcast_arrays(u, v)
        gain = np.zeros(u.shape)
        visible = u * u + v * v < 1
        if visible.any():
            e_theta, e_phi = self.pattern.field(u[visible], v[visible])
            gain[visible] = abs(e_theta) ** 2 + abs(e_phi) ** 2
        return gain

    def radiation(self, factor: ArrayFactor, progress: Progress) -> Radiation:
        power, error, sketch = integrate_pattern(self._gain_by_symmetry, factor, progress)
        return Radiation(power / (4 * np.pi), factor.total_drive, sketch, error)

    def state(self, u: float, v: float) -> ElementState:
        """Match and Ludwig-3 polarisation. Co-polar is x or y, whichever leads at broadside."""
        us, vs = np.array([0.0, u]), np.array([0.0, v])
        e_theta, e_phi = self.pattern.field(us, vs)
        phi = np.where(np.hypot(us, vs) > 0, np.arctan2(vs, us), 0)
        along_x = abs(e_theta * np.cos(phi) - e_phi * np.sin(phi)) ** 2
        along_y = abs(e_theta * np.sin(phi) + e_phi * np.cos(phi)) ** 2
        axis, co, cross = (
            ("x", along_x, along_y) if along_x[0] >= along_y[0] else ("y", along_y, along_x)
        )
        reflection_db = decibels(abs(self.pattern.reflection(us, vs)[1]) ** 2)
        return ElementState(float(reflection_db), axis, float(decibels(cross[1]) - decibels(co[1])))

    def _gain_by_symmetry(self, u: Reals, v: Reals) -> Reals:
        """`gain`, solving only one of each set of directions that are mirror images in the cell."""
        cell = self.pattern.cell
        parts: list[Patch | Pin] = [*cell.patches, *cell.pins.values()]
        if len({part.x_m for part in parts}) == 1:
            u = abs(u)
        if len({part.y_m for part in parts}) == 1:
            v = abs(v)
        distinct, places = np.unique((u + 1j * v).round(13), return_inverse=True)
        return self.gain(distinct.real, distinct.imag)[places].reshape(u.shape)
