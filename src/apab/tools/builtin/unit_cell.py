"""edgefem_run_unit_cell."""

import math
from typing import ClassVar

from pydantic import Field

from apab.spec.cell import UnitCell
from apab.spec.cell_figures import MATCH_DB, CellFigures
from apab.spec.sweep import Sweep
from apab.tools.result import DesignResult
from apab.tools.tool import Call, FromDesign, WithRequirements, tool

_ARRAYS = ("freq_hz", "scan_deg", "S", "S_cross", "Z_active", "Gamma_active", "element_gain")


class CellArguments(WithRequirements, Sweep, UnitCell, FromDesign):
    pass


class CellResult(CellFigures, DesignResult):
    convergence_error: float = Field(description="The estimated worst error in any entry of S")
    data: str = Field(description=f"HDF5 file with {', '.join(_ARRAYS)}")

    null_means: ClassVar = {"grating_onset_deg": math.inf}


@tool("Unit cell", starts_from=("cell",))
def edgefem_run_unit_cell(arguments: CellArguments, call: Call) -> CellResult:
    """Full-wave solution of one element in an infinite array (patches or dipoles on a dielectric
    stack) over frequency and scan: match bandwidth, scan volume and blind angles. Pass the
    result's id as element to pattern_compute.
    """
    from apab.formats.hdf5 import encode_arrays
    from apab.unitcell import solve_sweep, summarize

    cell, sweep = UnitCell.within(arguments), Sweep.within(arguments)
    response = solve_sweep(cell, sweep, call.progress)
    figures = summarize(cell, response)
    data = encode_arrays({name: getattr(response, name) for name in _ARRAYS})
    design_id = call.run.store.put("cell", cell.stored_fields() | sweep.stored_fields(), data)

    warnings = convergence_warnings(response.convergence_error)
    if figures.best_match_db is not None and figures.best_match_db > MATCH_DB:
        warnings.append(
            f"The feed is nowhere matched to {MATCH_DB:g} dB at the scan nearest broadside."
        )
    elif figures.scan_volume_hz and figures.scan_volume_deg is None:
        warnings.append(
            "There is no scan volume: it needs theta_deg = 0 in the sweep, and a match there at "
            f"the middle frequency, {figures.scan_volume_hz / 1e9:g} GHz."
        )
    return CellResult(
        id=design_id,
        convergence_error=response.convergence_error,
        data=call.save_artifact(design_id, ".h5", data),
        warnings=warnings,
        assumptions=_assumptions(cell, sweep),
        **dict(figures),
    )


def convergence_warnings(error: float) -> list[str]:
    from apab.unitcell import TOLERANCE

    if error <= TOLERANCE:
        return []
    return [f"The unit cell's solution may be off by {error:.2g} in reflection coefficient."]


def _assumptions(cell: UnitCell, sweep: Sweep) -> list[str]:
    notes = ["The cell's array is infinite, and its metal is perfect and has no thickness."]
    if not any(layer.tan_delta for layer in cell.layers):
        notes.append("The dielectrics are lossless; set tan_delta for real ones.")
    if cell.feeds:
        notes.append(f"Feeds are referred to {cell.z0_ohm:g} ohm.")
    notes += [
        f"feeds[{index}] has an air-filled coax of radius {pin.coax_radius_m:.4g} m."
        for index, pin in cell.pins.items()
        if cell.feeds[index].coax_radius_m is None
    ]
    if cell.feeds and len(set(sweep.theta_deg)) == 1:
        notes.append("One theta_deg was solved; give several for scan volume and blind angles.")
    return notes
