"""Fields as people name them."""

import re

from apab.spec.units import unit_suffix, unit_symbol

_NAMES = {
    "az_deg": "Scan azimuth",
    "band_cut_off": "Band reaches the end of the sweep",
    "band_high_hz": "Top of the −10 dB band",
    "band_low_hz": "Bottom of the −10 dB band",
    "best_axial_ratio_hz": "Frequency of the best axial ratio",
    "best_match_hz": "Frequency of the best match",
    "cn0_db_hz": "C/N₀",
    "co_polar_gain_dbi": "Co-polar gain",
    "conductivity_siemens_per_m": "Conductivity (S/m)",
    "cross_polar_db": "Cross-polar level",
    "dx_m": "Pitch in x",
    "dy_m": "Pitch in y",
    "ebn0_db": "Eb/N₀",
    "el_deg": "Scan elevation",
    "freq_start_hz": "Lowest frequency",
    "freq_stop_hz": "Highest frequency",
    "hpbw_cross_plane_deg": "Beamwidth, cross plane",
    "hpbw_scan_plane_deg": "Beamwidth, scan plane",
    "n_blind_angles": "Number of blind angles",
    "n_freq": "Frequencies",
    "n_meeting": "Designs that meet each requirement",
    "n_pareto": "On the Pareto front",
    "n_total": "Designs",
    "nbar": "Taylor n̄",
    "nx": "Elements in x",
    "ny": "Elements in y",
    "pareto": "Best designs",
    "pd": "Probability of detection",
    "pd_required": "Required probability of detection",
    "pfa": "Probability of false alarm",
    "rx_power_dbw": "Received power",
    "scan_directions": "Scan (θ, φ), degrees",
    "scan_volume_cut_off": "Scan volume reaches the end of the sweep",
    "scan_volume_hz": "Frequency of the scan volume",
    "sensitivity": "Share of variance due to each variable",
    "sidelobe": "Highest sidelobe",
    "sidelobe_db": "Design sidelobe level",
    "tan_delta": "tan δ",
    "te_ohm": "TE (R, X)",
    "tm_ohm": "TM (R, X)",
    "worst_reflection_hz": "Frequency of the worst reflection",
    "worst_reflection_scan_deg": "Scan (θ, φ) of the worst reflection",
    "reference_scan_deg": "Reference scan (θ, φ)",
    "z0_ohm": "Reference impedance",
}
_ACRONYMS = (
    "cfar",
    "dc",
    "eirp",
    "iip3",
    "pa",
    "prf",
    "rcs",
    "rms",
    "sinr",
    "snr",
    "te",
    "tm",
    "vswr",
)
_WORDS = {word: word.upper() for word in _ACRONYMS} | {
    "az": "azimuth",
    "ebn0": "Eb/N₀",
    "el": "elevation",
    "elem": "element",
    "freq": "frequency",
    "phi": "φ",
    "polarization": "polarisation",
    "realized": "realised",
    "rx": "receive",
    "temp": "temperature",
    "theta": "θ",
    "tx": "transmit",
}
_PHRASES = {"g_over_t": "G/T", "eps_r": "εr"}


def name_of(field: str) -> str:
    """Without its unit: "Transmit power per element" for `tx_power_w_per_elem`."""
    if field in _NAMES:
        return _NAMES[field]
    quantity, per, basis = field.removeprefix("n_").partition("_per_")
    if suffix := unit_suffix(field):
        quantity = quantity.removesuffix(f"_{suffix}")
    for phrase, written in _PHRASES.items():
        quantity = quantity.replace(phrase, written)
    first, *others = (_WORDS.get(word, word) for word in (quantity + per + basis).split("_"))
    is_word = first.isascii() and first.isalpha() and len(first) > 1
    return " ".join([first[0].upper() + first[1:] if is_word else first, *others])


def axis_label(field: str) -> str:
    symbol = unit_symbol(field)
    return name_of(field) + (f" ({'degrees' if symbol == 'deg' else symbol})" if symbol else "")


def minus(text: str) -> str:
    """With a true minus sign before each negative number."""
    return re.sub(r"(?<![\w.])-(?=\d)", "−", text)
