"""pattern_plot_cuts, pattern_plot_3d and plot_quicklook."""

from collections.abc import Callable
from pathlib import PurePath
from typing import TYPE_CHECKING

from pydantic import Field, field_validator

from apab.runs.store import kind_of
from apab.runs.workspace import write_atomically
from apab.spec.array import ArrayDesign
from apab.spec.base import Spec
from apab.spec.link import Link
from apab.tools.designs import pattern_of
from apab.tools.result import Result
from apab.tools.tool import Call, FromDesign, tool

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Picture(Spec):
    output_path: str | None = Field(
        None, description="A .png, .svg or .pdf in the workspace. Default: with the run"
    )

    @field_validator("output_path")
    @classmethod
    def _check_format(cls, path: str | None) -> str | None:
        if path is not None and PurePath(path).suffix.lower() not in (".png", ".svg", ".pdf"):
            raise ValueError("must end in .png, .svg or .pdf.")
        return path


class PatternPlotArguments(Picture, ArrayDesign, FromDesign):
    pass


class QuicklookArguments(Picture):
    design: str = Field(description="The id of a unit cell, an array or a link")


class PlotResult(Result):
    output_path: str = Field(description="From the project folder")


@tool("Pattern cuts", starts_from=("array", "link"), writes=("output_path",), overwrites=True)
def pattern_plot_cuts(arguments: PatternPlotArguments, call: Call) -> PlotResult:
    """Plot an array's gain through its beam, in the scan plane and across it."""
    from apab.plots.pattern import draw_cuts

    pattern = pattern_of(arguments, call)
    return _save(call, "cuts", lambda figure: draw_cuts(figure, pattern))


@tool("Pattern in 3-D", starts_from=("array", "link"), writes=("output_path",), overwrites=True)
def pattern_plot_3d(arguments: PatternPlotArguments, call: Call) -> PlotResult:
    """Plot an array's gain as a surface in three dimensions."""
    from apab.plots.pattern import draw_surface

    pattern = pattern_of(arguments, call)
    return _save(call, "pattern-3d", lambda figure: draw_surface(figure, pattern))


@tool("Quick look", starts_from=("cell", "array", "link"), writes=("output_path",), overwrites=True)
def plot_quicklook(arguments: QuicklookArguments, call: Call) -> PlotResult:
    """Plot an earlier result by its id: a unit cell's match over frequency and scan, an array's
    pattern map and weights, or a link's budget.
    """
    from apab.formats.hdf5 import read_arrays
    from apab.plots.budget import draw_budget
    from apab.plots.cell import draw_cell_response
    from apab.plots.pattern import draw_overview
    from apab.system import link_budget

    store, kind = call.run.store, kind_of(arguments.design)
    if kind == "cell":
        arrays = read_arrays(store.data_path(arguments.design))
        return _save(call, "cell", lambda figure: draw_cell_response(figure, arrays))
    fields = store.get("design", arguments.design)
    pattern = pattern_of(ArrayDesign.restore(fields), call)
    if kind == "array":
        return _save(call, "array", lambda figure: draw_overview(figure, pattern))
    budget = link_budget(pattern, Link.restore(fields))
    return _save(call, "budget", lambda figure: draw_budget(figure, budget.lines))


def _save(call: Call, stem: str, draw: Callable[["Figure"], None]) -> PlotResult:
    """The run always keeps a PNG, so that a later plot to the same path loses nothing."""
    from apab.plots.canvas import render

    target = call.paths.get("output_path")
    image_format = target.suffix[1:].lower() if target else "png"
    images = render(draw, {"png", image_format})
    call.png = images["png"]
    kept = call.save_artifact(stem, ".png", call.png)
    if target is None:
        return PlotResult(output_path=kept)
    target.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(target, images[image_format])
    return PlotResult(output_path=call.run.workspace.relative(target))
