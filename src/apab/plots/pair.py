"""What the pictures of two things, one over the other, have in common."""

from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from apab.plots.canvas import BLUE, VERMILION

PAIR_STYLES = ((BLUE, "-"), (VERMILION, "--"))


def name_pair(figure: Figure, axes: Axes, names: Sequence[str]) -> None:
    labels = [f"{which}: {name}" for which, name in zip(("First", "Second"), names, strict=True)]
    figure.legend(axes.lines, labels, loc="outside lower center", ncols=2)
