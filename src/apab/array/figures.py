"""A pattern's figures by name, as tools and sweeps report them."""

from collections.abc import Callable

from apab.array.pattern import ArrayPattern

FIGURES: dict[str, Callable[[ArrayPattern], float | None]] = {
    "directivity_dbi": lambda p: p.directivity_dbi,
    "realized_gain_dbi": lambda p: p.realized_gain_dbi,
    "peak_realized_gain_dbi": lambda p: p.peak_realized_gain_dbi,
    "sidelobe_level_db": lambda p: p.sidelobe_level_db,
    "peak_theta_deg": lambda p: p.main_beam.angles_deg[0],
    "peak_phi_deg": lambda p: p.main_beam.angles_deg[1],
    "pointing_error_deg": lambda p: p.pointing_error_deg,
    "hpbw_scan_plane_deg": lambda p: p.beamwidths_deg[0],
    "hpbw_cross_plane_deg": lambda p: p.beamwidths_deg[1],
    "grating_lobes": lambda p: None if p.grating_lobes is None else len(p.grating_lobes),
    "instantaneous_bandwidth_hz": lambda p: p.instantaneous_bandwidth_hz,
    "null_depth_db": lambda p: p.null_depth_db,
    "active_reflection_db": lambda p: p.match.reflected_db if p.match else None,
    "worst_active_vswr": lambda p: p.match.worst_vswr if p.match else None,
    "co_polar_gain_dbi": lambda p: (
        p.realized_gain_dbi - p.polarization.cross_polar_loss_db if p.polarization else None
    ),
    "cross_polar_db": lambda p: p.polarization.cross_polar_db if p.polarization else None,
    "axial_ratio_db": lambda p: (
        state.axial_ratio_db if (state := p.polarization) and not state.wrong_hand else None
    ),
}
