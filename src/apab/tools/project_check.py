"""Checks across the sections of a project file, which no section can make alone."""

from apab.errors import in_section
from apab.spec.cell import check_electrical_size
from apab.spec.project import ProjectConfig
from apab.tools.builtin.pattern import PatternResult
from apab.tools.builtin.system import SystemResult, check_margin_is_known
from apab.tools.builtin.unit_cell import CellResult
from apab.tools.result import check_requirements


def check_project(config: ProjectConfig) -> list[str]:
    """Refuse sections that do not fit together, before anything is solved. Returns warnings."""
    from apab.system.link import check_link

    cell, sweep, array, link = config.unit_cell, config.sweep, config.array, config.system
    warnings = []
    if cell and sweep:
        with in_section("unit_cell"):
            check_electrical_size(cell, *sweep.band_hz)
    if cell and sweep and array and config.array_uses_cell:
        with in_section("array"):
            array = array.resolved(cell)
        if not sweep.band_hz[0] <= array.freq_hz <= sweep.band_hz[1]:
            warnings.append("array.freq_hz is outside the sweep, so the cell's figures miss it.")
        if abs(array.steer_theta_deg) > max(map(abs, sweep.theta_deg)):
            warnings.append(
                "array.steer_theta_deg is past the sweep, so the cell's figures miss it."
            )
    elif cell and array:
        warnings.append(f"The array's element is {array.element}, not this file's unit cell.")
    if array and link:
        with in_section("system"):
            check_link(array, link)
            check_margin_is_known(link, config.requirements)
    steps = ((cell, CellResult), (array, PatternResult), (link, SystemResult))
    check_requirements(config.requirements, [result for section, result in steps if section])
    return warnings
