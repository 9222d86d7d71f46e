"""Phased-array design from unit cell to link budget.

Quantities are SI, with the unit in the name. Time goes as e^{+jωt}. The array lies in the xy
plane; θ is measured from +z and φ from +x.
"""

__version__ = "0.1.0"
