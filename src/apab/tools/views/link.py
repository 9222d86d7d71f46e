"""Pictures of a link."""

from apab.array import ArrayPattern
from apab.plots.budget import draw_budget
from apab.plots.reach import draw_reach
from apab.spec.envelope import Envelope
from apab.spec.link import Link
from apab.spec.radar import Radar
from apab.spec.system import restore_scenario
from apab.spec.system_figures import SystemFigures
from apab.system.beam import beam_of
from apab.system.budget import receive_pattern
from apab.system.reach import link_against_elevation, link_against_range, radar_against_range
from apab.tools.designs import stored_pattern
from apab.tools.picture import Drawing
from apab.tools.systems import at_weakest
from apab.tools.tool import Call


def _budget(design_id: str, call: Call) -> Drawing:
    scenario, _, figures, where = _stored(design_id, call)
    title = f"{type(scenario).__name__} budget{where}"
    return lambda figure: draw_budget(figure, figures.budget, title)


def _range(design_id: str, call: Call) -> Drawing:
    scenario, pattern, figures, where = _stored(design_id, call)
    tx = beam_of(pattern, scenario)
    marks_m = {"This design": scenario.range_m or figures.range_m}
    if isinstance(scenario, Radar):
        rx = beam_of(receive_pattern(pattern, scenario), scenario)
        curves = radar_against_range(scenario, tx, rx, figures.detection_range_m or 0)
        marks_m |= {"Detection range": figures.detection_range_m, "Horizon": figures.horizon_m}
        title = f"Detection against range{where}"
    elif scenario.orbit_altitude_m and scenario.lies_flat(pattern.design.steer_theta_deg):
        curves = link_against_elevation(scenario, pattern)
        title = f"The link as elevation falls, and the flat array scans after it{where}"
    else:
        curves = link_against_range(scenario, tx)
        cause = "elevation falls, with the array's gain held" if figures.range_m else "range grows"
        title = f"The link as {cause}{where}"
    range_m = curves["range_m"]
    shown = {label: at for label, at in marks_m.items() if at and at <= range_m.max()}
    return lambda figure: draw_reach(figure, range_m, curves, shown, title)


def _stored(design_id: str, call: Call) -> tuple[Link | Radar, ArrayPattern, SystemFigures, str]:
    fields = call.run.store.get("design", design_id)
    scenario, own = restore_scenario(fields), stored_pattern(design_id, call)
    pattern, figures, worst = at_weakest(own, scenario, Envelope.restore(fields), call)
    return scenario, pattern, figures, f"\nat its weakest: {worst['weakest_at']}" if worst else ""


VIEWS = {"budget": _budget, "range": _range}
