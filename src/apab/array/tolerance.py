"""An array's figures under random errors: in one direction, or over a scan volume and a band."""

import itertools
from dataclasses import replace
from functools import partial

import numpy as np

from apab.array.ensemble import Ensemble
from apab.array.parts import Parts
from apab.array.pattern import ArrayPattern
from apab.array.sweep import at_frequency
from apab.numeric import Mapper, Progress, Reals, blocks, in_turn, no_progress
from apab.spec.array import ArrayDesign
from apab.spec.figures import HIGHER_IS_BETTER
from apab.spec.tolerance import Tolerances, ToleranceStudy

_BATCHES_PER_JOB = 8
_Point = tuple[float, tuple[float, float]]
"""A frequency, and θ and φ."""


def run_trials(
    pattern: ArrayPattern,
    errors: Tolerances,
    beamwidths: bool = False,
    progress: Progress = no_progress,
    mapper: Mapper = in_turn,
) -> dict[str, Reals]:
    """[trial] for each figure, by name. `beamwidths` are left out unless asked for."""
    ensemble = Ensemble.of(pattern, errors)
    return _joined(
        mapper(partial(ensemble.figures, beamwidths), range(ensemble.n_batches), progress)
    )


def extremes_of_trials(
    pattern: ArrayPattern,
    study: ToleranceStudy,
    beamwidths: bool = False,
    progress: Progress = no_progress,
    mapper: Mapper = in_turn,
) -> tuple[dict[str, Reals], dict[str, Reals]]:
    """As `run_trials`, with each trial's worst and its best over a scan volume and a band.

    A trial is one built array, so it has the same errors at every point.
    """
    design, points = pattern.design, study.points(pattern.design)
    # Errors are drawn by the batch, so all points take the batches that suit the most demanding.
    highest = Ensemble.of(at_frequency(pattern, study, max(points)[0]), study)
    batches = range(highest.n_batches)
    lots = [batches[block] for block in blocks(len(batches), 1, _BATCHES_PER_JOB)]
    work = partial(_trials_at, design, pattern.parts, study, highest.batch, beamwidths)
    found = mapper(work, list(itertools.product(points, lots)), progress)
    worst, best = {}, {}
    # Steering may move a null out of sight, and its depth with it.
    for name in (name for name in found[0] if all(name in part for part in found)):
        values = np.concatenate([part[name] for part in found]).reshape(len(points), -1)
        ends = values.min(axis=0), values.max(axis=0)
        worst[name], best[name] = ends if name in HIGHER_IS_BETTER else ends[::-1]
    return worst, best


def _trials_at(
    design: ArrayDesign,
    parts: Parts,
    study: ToleranceStudy,
    batch: int,
    beamwidths: bool,
    job: tuple[_Point, range],
) -> dict[str, Reals]:
    (freq_hz, angles), batches = job
    pattern = at_frequency(ArrayPattern(design, parts), study, freq_hz).steered(*angles)
    ensemble = replace(Ensemble.of(pattern, study), batch=batch)
    return _joined([ensemble.figures(beamwidths, index) for index in batches])


def _joined(batches: list[dict[str, Reals]]) -> dict[str, Reals]:
    return {name: np.concatenate([batch[name] for batch in batches]) for name in batches[0]}
