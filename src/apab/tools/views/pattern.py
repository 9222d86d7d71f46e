"""Pictures of an imported pattern."""

from apab.plots.far_field import draw_far_field
from apab.tools.patterns import get_pattern
from apab.tools.picture import Drawing
from apab.tools.tool import Call


def _far_field(pattern_id: str, call: Call) -> Drawing:
    pattern = get_pattern(call.run.store, "design", pattern_id)
    return lambda figure: draw_far_field(figure, pattern)


VIEWS = {"pattern": _far_field}
