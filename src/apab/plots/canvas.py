"""The look of every plot, and its rendering to bytes."""

import io
import threading
from collections.abc import Callable, Iterable

import matplotlib.style
from matplotlib.figure import Figure

# Okabe and Ito's palette, which stays distinct under colour blindness.
BLUE, ORANGE, VERMILION, GREY = "#0072B2", "#E69F00", "#D55E00", "#555555"
COLOUR_MAP = "viridis"

_STYLE = {
    "figure.figsize": (10, 4.2),
    "figure.constrained_layout.use": True,
    "figure.constrained_layout.wspace": 0.05,
    "savefig.dpi": 110,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 11,
    "grid.alpha": 0.3,
    "legend.fontsize": 9,
}
# Matplotlib's settings and font cache belong to the whole process.
_drawing = threading.Lock()


def render(draw: Callable[[Figure], None], formats: Iterable[str]) -> dict[str, bytes]:
    """The picture in each of `formats` (png, svg or pdf)."""
    with _drawing, matplotlib.style.context(["default", _STYLE]):
        figure = Figure()
        draw(figure)
        buffers = {name: io.BytesIO() for name in formats}
        for name, buffer in buffers.items():
            figure.savefig(buffer, format=name)
    return {name: buffer.getvalue() for name, buffer in buffers.items()}
