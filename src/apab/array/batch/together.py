"""The figures of many small arrays, found in one search.

For a small array, most of the cost of a figure is that of starting each step, and not its
arithmetic. Flat grids of one element and of like size can share those steps.
"""

import math
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from itertools import chain
from typing import cast

import numpy as np

from apab.array.batch.stacked_factor import StackedFactor
from apab.array.batch.stacked_field import StackedField
from apab.array.directions import scan_angles_deg
from apab.array.lobes.beamwidth import half_power_widths_deg
from apab.array.lobes.search import LobeSearch, as_lobes
from apab.array.pattern import LEAST_BEAM_POWER, ArrayPattern
from apab.array.radiation.array_factor import GridFactor
from apab.array.radiation.field import Radiation
from apab.array.radiation.planar import PlanarField
from apab.blas import one_thread
from apab.numeric import no_progress

POINTS_PER_JOB = 64
"""Enough patterns of one small array to share their steps well."""
LARGE_ARRAY = 10_000
"""With more elements than this, each pattern is a job of its own."""

_MAX_CELLS = 4096
# Past 2^this wavelengths, the survey of visible space is best taken in strips, as a lone one is.
_MAX_OCTAVE = 6
_CELLS_AT_ONCE = 1 << 17
_LEAST_STACK = 3
# Lower sidelobes are so narrow that they need the finer search of a lone pattern.
_LEAST_SIDELOBE = 10 ** (-50 / 10)


def found_together(
    cases: Iterable[Sequence[ArrayPattern]], figures: Collection[str]
) -> Iterator[Sequence[ArrayPattern]]:
    """The same cases, with their patterns' gains found, and the slow ones of the named `FIGURES`.

    A pattern that cannot join others finds its own when it is asked. Few are held at a time.
    """
    held: list[Sequence[ArrayPattern]] = []
    cells = 0
    for case in cases:
        held.append(case)
        cells += sum(pattern.n_elements for pattern in case)
        if cells > _CELLS_AT_ONCE:
            _sort_and_find(chain(*held), figures)
            yield from held
            held, cells = [], 0
    _sort_and_find(chain(*held), figures)
    yield from held


@one_thread()
def _sort_and_find(patterns: Iterable[ArrayPattern], figures: Collection[str]) -> None:
    alike = defaultdict(list)
    for pattern in patterns:
        alike[_likeness(pattern)].append(pattern)
    alike.pop(None, None)
    for group in alike.values():
        if len(group) >= _LEAST_STACK:
            _find(group, figures)


def _likeness(pattern: ArrayPattern) -> Hashable | None:
    """Equal for patterns that can be searched together."""
    grid, element = pattern.layout.grid, pattern.element
    if not grid or math.prod(grid.shape) > _MAX_CELLS or not element.smooth:
        return None
    # So few may lie in a line, whose fan beam has no one peak.
    if np.count_nonzero(pattern.weights) <= 2 * max(grid.shape):
        return None
    if len(pattern.aims) > 1 or pattern.coverage is not None:
        return None
    field = pattern.field
    if not (isinstance(field, PlanarField) and isinstance(field.factor, GridFactor)):
        return None
    (layers, *counts), mixing = field.factor.weights.shape, field.radiator.mixing
    lengths = (count * pitch for count, pitch in zip(counts, field.factor.pitch, strict=True))
    octaves = tuple(math.ceil(math.log2(length)) for length in lengths)
    return (
        (element, mixing.tobytes(), octaves)
        if layers == 1 and max(octaves) <= _MAX_OCTAVE
        else None
    )


def _find(patterns: Sequence[ArrayPattern], figures: Collection[str]) -> None:
    fields = [cast(PlanarField, pattern.field) for pattern in patterns]
    factor = StackedFactor([cast(GridFactor, field.factor) for field in fields])
    stack = StackedField(factor, fields[0].radiator)
    search = LobeSearch(stack, np.array([pattern.aims for pattern in patterns]))
    means, peak_power = stack.radiation(no_progress).mean_intensity, search.peak_power[:, 0]
    commanded = stack.power(np.array([pattern.commanded for pattern in patterns]))
    beams = as_lobes(search.peaks[:, 0], peak_power)
    for index, pattern in enumerate(patterns):
        if beams[index].power > LEAST_BEAM_POWER:
            radiation = Radiation(means[index, None], pattern.field)
            pattern.know(radiation, beams=[beams[index]], commanded_power=commanded[index])

    if any(name.endswith("sidelobe_level_db") for name in figures):
        lobes = as_lobes(*search.highest_sidelobes(stack, _LEAST_SIDELOBE / 10))
        for pattern, lobe, beam in zip(patterns, lobes, beams, strict=True):
            if lobe.power > _LEAST_SIDELOBE * beam.power:
                pattern.know(sidelobe=lobe)
    if any(name.startswith("hpbw") for name in figures):
        theta, phi = np.array(
            [scan_angles_deg(b.direction, p.design) for b, p in zip(beams, patterns, strict=True)]
        ).T
        widths = half_power_widths_deg(stack, theta, phi, peak_power)
        for pattern, pair in zip(patterns, widths, strict=True):
            if np.isfinite(pair).all():
                pattern.know(beamwidths_deg=tuple(pair.tolist()))
