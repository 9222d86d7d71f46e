"""What a design names by an id or a file."""

from collections.abc import Callable
from dataclasses import dataclass

from apab.array.beamforming.weights import Weights
from apab.array.elements.element import Element
from apab.array.elements.ideal import ideal_element
from apab.array.geometry.layout import Layout, Sites
from apab.errors import InputError
from apab.network import Network
from apab.spec.array import ArrayDesign
from apab.spec.cell import UnitCell
from apab.spec.element import IDEAL_ELEMENTS


@dataclass(frozen=True)
class Parts:
    element: UnitCell | Callable[[float, Layout], Element] | None = None
    """A unit cell, or a function from a frequency and the layout to any element."""
    sites: Sites | None = None
    weights: Weights | None = None
    network: Network | None = None

    @property
    def cell(self) -> UnitCell | None:
        return self.element if isinstance(self.element, UnitCell) else None

    def element_of(self, design: ArrayDesign, layout: Layout) -> Element:
        if design.coupling and self.network is None:
            raise InputError("coupling", design.coupling, "pass the network in `parts` too.")
        if self.element is None:
            if design.element not in IDEAL_ELEMENTS:
                raise InputError("element", design.element, "pass the element in `parts` too.")
            return ideal_element(design)
        if design.element in IDEAL_ELEMENTS and design.element != "cosine":
            raise InputError("element", design.element, "has no effect beside another; remove one.")
        if design.cosine_exponent is not None:
            remedy = "has no effect on this element; remove it."
            raise InputError("cosine_exponent", design.cosine_exponent, remedy)
        if not isinstance(self.element, UnitCell):
            return self.element(design.freq_hz, layout)
        # Imported here so that an array of ideal elements does not pay for loading the solver.
        from apab.array.elements.embedded import embedded_element

        return embedded_element(self.element, design.freq_hz)
