"""An element of an infinite array, by the Floquet method of moments or by finite elements.

Time goes as e^{+jωt}, and a beam towards (θ, φ) has fields that go as e^{−jk_t·r} with
k_t = k₀ sin θ (cos φ, sin φ).

`sweep`, `pattern`, `coupling` and `tuning` are the entry points. Each asks `solvers` for a `model`
at some points of the `lattice`, from `mom` or from `fem`. A sweep gives a `response`, with its
`blindness` and `match`, from which come its `figures` and `surface` impedance.
"""

from apab.spec.cell_figures import BlindAngle, CellFigures
from apab.unitcell.coupling import ArrayCoupling, array_coupling
from apab.unitcell.figures import summarize
from apab.unitcell.model import TOLERANCE
from apab.unitcell.pattern import EmbeddedPattern
from apab.unitcell.response import CellResponse
from apab.unitcell.sweep import solve_sweep

__all__ = [
    "TOLERANCE",
    "ArrayCoupling",
    "BlindAngle",
    "CellFigures",
    "CellResponse",
    "EmbeddedPattern",
    "array_coupling",
    "solve_sweep",
    "summarize",
]
