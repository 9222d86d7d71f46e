"""Which of a run's results describe one and the same design."""

from collections.abc import Sequence

from apab.runs.store import Store, kind_of
from apab.spec.array import ArrayDesign
from apab.spec.cell import UnitCell
from apab.tools.designs import element_cell
from apab.tools.result import DesignResult


def last_design(results: Sequence[DesignResult], store: Store) -> list[DesignResult]:
    """The last result and the earlier ones that agree with it, in their order.

    A link's EIRP must not be judged together with the sidelobes of some other array.
    """
    kept: list[DesignResult] = []
    array: ArrayDesign | None = None
    cell: UnitCell | None = None
    for result in reversed(results):
        fields = store.get("design", result.id)
        its_array = None if kind_of(result.id) == "cell" else ArrayDesign.restore(fields)
        its_cell = element_cell(its_array, store) if its_array else UnitCell.restore(fields)
        if _agree(array, its_array) and _agree(cell, its_cell):
            array, cell = array or its_array, cell or its_cell
            kept.append(result)
    return kept[::-1]


def _agree(one: object, other: object) -> bool:
    return one is None or other is None or one == other
