"""Pictures of an array."""

from collections.abc import Callable

from matplotlib.figure import Figure

from apab.array import ArrayPattern
from apab.plots.aperture import draw_weights
from apab.plots.pattern import draw_cuts
from apab.plots.sky import draw_grating_diagram, draw_overview
from apab.plots.solid import draw_solid
from apab.tools.designs import stored_pattern
from apab.tools.picture import Drawing
from apab.tools.tool import Call
from apab.tools.views import View


def _of_pattern(draw: Callable[[Figure, ArrayPattern], None]) -> View:
    def view(design_id: str, call: Call) -> Drawing:
        pattern = stored_pattern(design_id, call)
        return lambda figure: draw(figure, pattern)

    return view


VIEWS = {
    "array": _of_pattern(draw_overview),
    "cuts": _of_pattern(draw_cuts),
    "3d": _of_pattern(draw_solid),
    "grating": _of_pattern(draw_grating_diagram),
    "weights": _of_pattern(draw_weights),
}
