"""Phased-array design from unit cell to link budget.

`apab.call` calls a tool, `apab.describe` lists its arguments, `apab.run` runs a project file, and
an `apab.Session` records many calls together. The physics alone is in `apab.unitcell`,
`apab.array` and `apab.system`.

Quantities are SI, with the unit in the name. Time goes as e^{+jωt}. The array lies in the xy
plane; θ is measured from +z and φ from +x.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.1.0"
__all__ = ["Session", "call", "describe", "run"]

if TYPE_CHECKING:
    from apab.session import Session, call, describe, run
else:

    def __getattr__(name):
        """Loaded at first use, so that neither the command nor the physics waits for them."""
        if name not in __all__:
            raise AttributeError(f"module 'apab' has no attribute {name!r}")
        return getattr(import_module("apab.session"), name)

    def __dir__():
        return [*globals(), *__all__]
