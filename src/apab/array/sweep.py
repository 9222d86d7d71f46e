"""An array's figures over a scan volume and a band."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from apab.array.batch.together import LARGE_ARRAY, POINTS_PER_JOB, found_together
from apab.array.directions import separation_deg
from apab.array.figures import FIGURES
from apab.array.parts import Parts
from apab.array.pattern import ArrayPattern
from apab.blas import one_thread
from apab.numeric import Mapper, Progress, Reals, Samples, blocks, in_turn, no_progress
from apab.spec.array import ArrayDesign
from apab.spec.scan import ScanVolume

_Angles = tuple[float, float]


@dataclass(frozen=True, eq=False)
class ScanTable:
    scan_deg: Reals
    """[scan, 2]: θ and φ."""
    freq_hz: Reals
    figures: dict[str, Reals]
    """Each of `FIGURES`, and `squint_deg`, as [f, scan]. NaN stands for None."""

    def columns(self) -> dict[str, Reals]:
        """One row for each point."""
        theta_deg, phi_deg = np.tile(self.scan_deg, (len(self.freq_hz), 1)).T
        freq_hz = np.repeat(self.freq_hz, len(self.scan_deg))
        places = {"theta_deg": theta_deg, "phi_deg": phi_deg, "freq_hz": freq_hz}
        return places | {name: values.ravel() for name, values in self.figures.items()}


def at_frequency(pattern: ArrayPattern, volume: ScanVolume, freq_hz: float) -> ArrayPattern:
    if volume.retune:
        return pattern.varied(freq_hz=freq_hz, steer_freq_hz=None)
    return pattern if freq_hz == pattern.design.freq_hz else pattern.detuned(freq_hz)


def across_band(pattern: ArrayPattern, volume: ScanVolume) -> Iterator[ArrayPattern]:
    """The pattern at each of the volume's frequencies."""
    return (at_frequency(pattern, volume, f) for f in volume.frequencies(pattern.design))


def beam_table(pattern: ArrayPattern, scan_deg: Reals) -> dict[str, Samples]:
    """[scan, element]: each beam's weights and hardware settings, at the design's frequency."""
    beams = [pattern.steered(*angles).excitation for angles in scan_deg.tolist()]
    names = ("weights", "phase_codes", "attenuator_codes", "delays_s")
    return {
        name: np.array([getattr(beam, name) for beam in beams])
        for name in names
        if getattr(pattern.excitation, name) is not None
    }


def sweep(
    pattern: ArrayPattern,
    volume: ScanVolume,
    progress: Progress = no_progress,
    mapper: Mapper = in_turn,
) -> ScanTable:
    """Every point is a whole `ArrayPattern`, so its figures are those of `pattern_compute`."""
    volume.check_size(pattern.design)
    angles = volume.directions(pattern.design)
    # The widest scan is the likeliest to be refused, and should be before any work is done.
    pattern.steered(*max(angles, key=lambda pair: abs(pair[0])))
    frequencies = volume.frequencies(pattern.design)
    slow = pattern.element.costly or not pattern.layout.planar or pattern.n_elements > LARGE_ARRAY
    groups = [angles[block] for block in blocks(len(angles), 1, 1 if slow else POINTS_PER_JOB)]
    jobs = list(itertools.product(frequencies, groups))
    rows = mapper(partial(_figures_at, pattern.design, pattern.parts, volume), jobs, progress)
    table = np.concatenate(rows).reshape(len(frequencies), len(angles), -1)
    figures = dict(zip(FIGURES, np.moveaxis(table[..., 3:], -1, 0), strict=True))
    if pattern.design.freq_hz in frequencies:
        peaks = table[frequencies.index(pattern.design.freq_hz), :, :3]
    else:
        peaks = np.array([pattern.steered(*pair).main_beam.direction for pair in angles])
    figures["squint_deg"] = separation_deg(table[..., :3], peaks)
    return ScanTable(np.array(angles), np.array(frequencies), figures)


@one_thread()
def _figures_at(
    design: ArrayDesign, parts: Parts, volume: ScanVolume, job: tuple[float, list[_Angles]]
) -> Reals:
    """[scan, column]: the direction of the peak, and then `FIGURES`."""
    freq_hz, angles = job
    pattern = at_frequency(ArrayPattern(design, parts), volume, freq_hz)
    points = found_together(([pattern.steered(*pair)] for pair in angles), FIGURES)
    rows = [
        [*p.main_beam.direction, *(figure(p) for figure in FIGURES.values())] for (p,) in points
    ]
    return np.array(rows, dtype=float)
