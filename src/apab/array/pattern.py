"""The far-field pattern of a design: the one engine behind every gain that APAB reports."""

import math
from typing import Any

import numpy as np

from apab.array.cached import cached
from apab.array.directions import scan_angles_deg, separation_deg
from apab.array.driven import DrivenArray
from apab.array.elements.element import Radiator
from apab.array.elements.polarization import PolarizationState
from apab.array.geometry.reciprocal_lattice import beam_images
from apab.array.lobes.beamwidth import half_power_widths_deg
from apab.array.lobes.search import EXACT, Lobe, LobeSearch, as_lobes
from apab.array.radiation.field import Candidates, Field, Radiation
from apab.array.radiation.spatial import SpatialField
from apab.blas import one_thread
from apab.errors import InputError
from apab.numeric import Complexes, Progress, Reals, decibels, no_progress
from apab.spec.sheet import Displayed, Sheet

LEAST_BEAM_POWER = 1e-100
"""An array with less radiates nothing, and is refused."""
MAX_GRATING_LOBES = 8
_SUBARRAY_LOBE = 10 ** (-20 / 10)


class ArrayPattern(DrivenArray, Displayed):
    """An array's pattern. Each figure is computed when it is first asked for."""

    _integrated: Radiation | None = None

    @property
    def sketch_radiator(self) -> Radiator:
        """The element, or a table of its gain if it is costly."""
        return self.integrate().sketch.radiator if self.element.costly else self.feeding.radiator

    @cached
    def field(self) -> Field:
        return self.field_of(self.weights)

    def realized_gain(self, directions: Reals, *, sketch: bool = False) -> Reals:
        """Linear realised gain towards unit vectors [..., 3], over both polarisations.

        With `sketch`, a solved element is read from a table: quicker, and good enough to draw.
        """
        field = self.integrate().sketch if sketch else self.field
        return field.power(directions) / self.incident_power

    def far_field(self, directions: Reals) -> Complexes:
        """[..., axis]: Ex, Ey and Ez, or one scalar if unpolarised, with |E|² the realised gain.

        Phase is referred to the centre of the array's bounding box.
        """
        return self._spatial.vectors(directions) / math.sqrt(self.incident_power)

    @cached
    def incident_power(self) -> float:
        """The mean of the pattern over the sphere, if all the power sent were radiated."""
        return float(self.feeding.incident_power(self.weights, self.integrate().mean_intensity)[0])

    @cached
    def realized_gain_dbi(self) -> float:
        """In the commanded direction, over both polarisations."""
        return float(decibels(self.commanded_power / self.incident_power))

    @cached
    def commanded_power(self) -> float:
        return float(self.field.power(self.commanded[None])[0])

    @property
    def peak_realized_gain_dbi(self) -> float:
        return self.gain_dbi(self.main_beam)

    @property
    def directivity_dbi(self) -> float:
        """At the main beam's peak."""
        return float(decibels(self.main_beam.power / self.integrate().mean_intensity[0]))

    @property
    def directivity_error_db(self) -> float:
        """The estimated error of the integral behind `directivity_dbi`."""
        return float(decibels(1 + self.integrate().relative_error))

    @cached
    def beams(self) -> list[Lobe]:
        """The peak of each beam that the weights form. The first is the main beam."""
        return as_lobes(self.search.peaks[0], self.search.peak_power[0])

    @property
    def main_beam(self) -> Lobe:
        return self.beams[0]

    @property
    def pointing_error_deg(self) -> float:
        """From the commanded direction to the main beam's peak."""
        return float(separation_deg(self.main_beam.direction, self.commanded))

    @cached
    @one_thread()
    def sidelobe(self) -> Lobe | None:
        (lobe,) = as_lobes(*self.search.highest_sidelobes(self.integrate().sketch))
        return lobe if lobe.power else None

    @property
    def sidelobe_level_db(self) -> float | None:
        """None when the main beam is the only lobe."""
        return self.level_db(self.sidelobe) if self.sidelobe else None

    @cached
    @one_thread()
    def grating_lobes(self) -> list[Lobe] | None:
        """The highest images of the beam in visible space. A curved array has none: None."""
        if not self.layout.planar:
            return None
        wavelength_m, beam = self.design.wavelength_m, self.aims[0]
        images = beam_images(self.phase_centres, wavelength_m, beam)
        if self.phase_centres is not self.layout:
            # A subarray's own pattern has nulls on its lattice's images, until the beam is scanned.
            power = self.field_of(self.weights, self.bare_radiator).power(np.vstack((beam, images)))
            images = images[power[1:] > _SUBARRAY_LOBE * power[0]]
        if not len(images):
            return []
        candidates = Candidates(
            images, self.integrate().sketch.power(images), np.zeros(len(images), np.intp)
        )
        candidates = candidates.ranked().where(slice(MAX_GRATING_LOBES))
        directions, power, _ = self.search.sidelobes_from(candidates, EXACT.direction).ranked()
        return as_lobes(directions, power)

    def level_db(self, lobe: Lobe) -> float:
        """The height of a lobe relative to the main beam."""
        return float(decibels(lobe.power / self.main_beam.power))

    def gain_dbi(self, lobe: Lobe) -> float:
        return float(decibels(lobe.power / self.incident_power))

    @property
    def scan_angles_deg(self) -> tuple[float, float]:
        return scan_angles_deg(self.main_beam.direction, self.design)

    @cached
    @one_thread()
    def beamwidths_deg(self) -> tuple[float | None, float | None]:
        """Half-power widths in the scan plane and across it."""
        theta, phi = np.array(self.scan_angles_deg)[:, None]
        (widths,) = half_power_widths_deg(self.field, theta, phi, np.array([self.main_beam.power]))
        scan, cross = (None if np.isnan(width) else float(width) for width in widths)
        return scan, cross

    @cached
    def polarization(self) -> PolarizationState | None:
        """In the commanded direction. None if the elements are unpolarised."""
        if reference := self.feeding.reference:
            return reference.state(self.far_field(self.commanded), self.commanded)
        return None

    def sheet(self) -> Sheet:
        from apab.array.figures import FIGURES

        return Sheet.of("Array pattern", {name: figure(self) for name, figure in FIGURES.items()})

    def integrate(self, progress: Progress = no_progress) -> Radiation:
        """Find the radiated power now, to watch or stop the one step that can be slow."""
        if self._integrated is None:
            with one_thread():
                self._integrated = self.field.radiation(progress)
        return self._integrated

    def know(self, radiation: Radiation | None = None, **attributes: Any) -> None:
        """Take what a search over many patterns has found, in place of finding it again."""
        self._integrated = self._integrated or radiation
        vars(self).update(attributes | vars(self))

    @cached
    def null_depth_db(self) -> float | None:
        """The highest level in any of the `nulls`, relative to the main beam."""
        return self.highest_level_db(self.nulls) if len(self.nulls) else None

    def highest_level_db(self, directions: Reals) -> float:
        """Relative to the main beam."""
        return float(decibels(self.field.power(directions).max() / self.main_beam.power))

    @cached
    @one_thread()
    def search(self) -> LobeSearch:
        search = LobeSearch(self.field, self.aims, self.coverage)
        if search.peak_power[0, 0] < LEAST_BEAM_POWER:
            remedy = "the array radiates nothing that way; steer where its elements face."
            raise InputError("steer_theta_deg", self.design.steer_theta_deg, remedy)
        return search

    @cached
    def _spatial(self) -> SpatialField:
        feeding, wavelength_m = self.feeding, self.design.wavelength_m
        return SpatialField(
            feeding.layout, wavelength_m, feeding.radiator, feeding.layers(self.weights[None])
        )
