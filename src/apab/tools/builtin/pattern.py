"""pattern_compute."""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, ClassVar

from pydantic import Field

from apab.spec.array import ArrayDesign
from apab.spec.figures import Figures
from apab.tools.builtin.unit_cell import convergence_warnings
from apab.tools.designs import pattern_of
from apab.tools.result import DesignResult
from apab.tools.tool import Call, FromDesign, WithRequirements, tool

if TYPE_CHECKING:
    from apab.array import ArrayPattern, Lobe

_RIVAL_LOBE_DB = -6.0
_POOR_MATCH_DB = -6.0
_SHARP_ELEMENT_DB = 3.0
_EDGE_EFFECT_ELEMENTS = 8


class PatternArguments(WithRequirements, ArrayDesign, FromDesign):
    pass


class LobeFigures(Figures):
    theta_deg: float
    phi_deg: float
    level_db: float


class PatternFigures(DesignResult):
    directivity_dbi: float = Field(description="At the main beam's peak")
    realized_gain_dbi: float = Field(description="In the commanded direction; budgets use this")
    peak_realized_gain_dbi: float
    sidelobe_level_db: float | None = Field(description="Null if there is no other lobe")
    peak_theta_deg: float
    peak_phi_deg: float
    hpbw_scan_plane_deg: float | None = Field(description="Null if it never falls to half power")
    hpbw_cross_plane_deg: float | None
    grating_lobes: list[LobeFigures] = Field(description="The highest 8 in visible space")
    n_elements: int
    active_reflection_db: float | None = Field(description="Of a solved element, at this scan")
    co_polar_gain_dbi: float | None = Field(description="Of a solved element; Ludwig-3")
    cross_polar_db: float | None = Field(description="Relative to co-polar, at this scan")

    counted = ("grating_lobes",)
    null_means: ClassVar = {
        "sidelobe_level_db": -math.inf,
        "hpbw_scan_plane_deg": math.inf,
        "hpbw_cross_plane_deg": math.inf,
    }


class PatternResult(PatternFigures):
    sidelobe: LobeFigures | None = Field(description="Where the highest sidelobe is")
    data: str = Field(description="HDF5 file with weights and positions_m")


@tool("Array pattern", starts_from=("array", "link"))
def pattern_compute(arguments: PatternArguments, call: Call) -> PatternResult:
    """Directivity, realised gain, sidelobe level, beam direction, beamwidths and grating lobes of
    a rectangular array. Pass the result's id as design to system_evaluate or a plot tool.
    """
    from apab.formats.hdf5 import encode_arrays

    pattern = pattern_of(arguments, call)
    figures = pattern_figures(pattern, arguments)
    design_id = call.run.store.put("array", pattern.design.stored_fields())
    arrays = {"weights": pattern.weights, "positions_m": pattern.positions_m}
    return PatternResult(
        id=design_id,
        sidelobe=_lobe(pattern, pattern.sidelobe) if pattern.sidelobe else None,
        data=call.save_artifact(design_id, ".h5", encode_arrays(arrays)),
        **figures,
    )


def pattern_figures(pattern: "ArrayPattern", given: ArrayDesign) -> dict[str, Any]:
    """The fields of `PatternFigures`. `given` is the design before its defaults were filled in."""
    theta_deg, phi_deg = pattern.main_beam.angles_deg
    scan_width, cross_width = pattern.beamwidths_deg
    state = pattern.element_state
    return {
        "directivity_dbi": pattern.directivity_dbi,
        "realized_gain_dbi": pattern.realized_gain_dbi,
        "peak_realized_gain_dbi": pattern.peak_realized_gain_dbi,
        "sidelobe_level_db": pattern.sidelobe_level_db,
        "peak_theta_deg": theta_deg,
        "peak_phi_deg": phi_deg,
        "hpbw_scan_plane_deg": scan_width,
        "hpbw_cross_plane_deg": cross_width,
        "grating_lobes": [_lobe(pattern, lobe) for lobe in pattern.grating_lobes],
        "n_elements": given.nx * given.ny,
        "active_reflection_db": state and state.reflection_db,
        "co_polar_gain_dbi": state and pattern.realized_gain_dbi - state.cross_polar_loss_db,
        "cross_polar_db": state and state.cross_polar_db,
        "warnings": [*_beam_warnings(pattern), *_element_warnings(pattern)],
        "assumptions": _assumptions(pattern, given),
    }


def _lobe(pattern: "ArrayPattern", lobe: "Lobe") -> LobeFigures:
    theta_deg, phi_deg = lobe.angles_deg
    return LobeFigures(theta_deg=theta_deg, phi_deg=phi_deg, level_db=pattern.level_db(lobe))


def _beam_warnings(pattern: "ArrayPattern") -> Iterator[str]:
    design, sidelobe_db = pattern.design, pattern.sidelobe_level_db
    if pattern.grating_lobes:
        level_db = pattern.level_db(pattern.grating_lobes[0])
        yield f"A grating lobe is at {level_db:.1f} dB; reduce the pitch or the scan."
    elif sidelobe_db is not None and sidelobe_db > _RIVAL_LOBE_DB:
        yield f"A second lobe, at {sidelobe_db:.1f} dB, rivals the main beam."
    if (shortfall_db := pattern.peak_realized_gain_dbi - pattern.realized_gain_dbi) > 1:
        yield f"Gain in the commanded direction is {shortfall_db:.1f} dB below the peak."
    for axis, count, cosine in zip("xy", (design.nx, design.ny), pattern.commanded, strict=True):
        if count == 1 and abs(cosine) > 1e-9:
            yield f"With n{axis} = 1, the beam cannot be steered along {axis}."
    if design.taper != "uniform" and max(design.nx, design.ny) <= 2:
        yield "The taper has no effect: an axis needs three elements to be tapered."


def _element_warnings(pattern: "ArrayPattern") -> Iterator[str]:
    if not (pattern.embedded and (state := pattern.element_state)):
        return
    if state.reflection_db > _POOR_MATCH_DB:
        yield (
            f"The element reflects {10 ** (state.reflection_db / 10):.0%} of its power at this "
            "scan and frequency: it is mismatched, or near a blind angle."
        )
    if pattern.element_ripple_db > _SHARP_ELEMENT_DB:
        yield (
            f"The element's efficiency changes by {pattern.element_ripple_db:.0f} dB across the "
            "main beam, as near a blind angle or a grating lobe's onset. A finite array blurs "
            "that, so the beam's shape, its sidelobes and the depth of a null are only a guide."
        )
    if min(pattern.design.nx, pattern.design.ny) < _EDGE_EFFECT_ELEMENTS:
        yield (
            f"With under {_EDGE_EFFECT_ELEMENTS} elements along an axis, edge elements matter, "
            "and the unit cell's infinite-array model is only a guide."
        )
    if pattern.directivity_error_db > 0.01:
        yield f"The directivity may be off by {pattern.directivity_error_db:.2f} dB."
    yield from convergence_warnings(pattern.embedded.pattern.convergence_error)


def _assumptions(pattern: "ArrayPattern", given: ArrayDesign) -> list[str]:
    design = pattern.design
    if pattern.embedded:
        notes = [
            f"Every element has the infinite-array pattern of {design.element}, "
            f"solved at {design.freq_hz / 1e9:g} GHz; gain is over both polarisations."
        ]
    else:
        notes = [f"Ideal {design.element} elements: matched, lossless and uncoupled."]
    # Always stated: it may be a default, a cell's, or an earlier design's at another frequency.
    along_x, along_y = design.pitch_wavelengths
    notes.append(
        f"The pitch is {design.dx_m:.6g} m by {design.dy_m:.6g} m, "
        f"or {along_x:.3g} by {along_y:.3g} wavelengths."
    )
    notes += [
        f"{name} of the {design.taper} taper is {getattr(design, name):g}."
        for name in ("sidelobe_db", "nbar")
        if getattr(given, name) != getattr(design, name)
    ]
    if design.taper in ("hann", "blackman"):
        notes.append(f"The {design.taper} taper leaves the edge elements undriven.")
    if design.phase_bits is None and design.steer_theta_deg:
        notes.append("Phases are exact; set phase_bits for real phase shifters.")
    return notes
