"""The link budget: SNR = P G_t G_r (λ/4πR)² / (k T B), less each named loss."""

from collections.abc import Callable

import numpy as np

from apab.constants import BOLTZMANN, REFERENCE_TEMP_K
from apab.numeric import Reals, decibels
from apab.spec.link import Link
from apab.system import chain
from apab.system.beam import Beam
from apab.system.geometry import free_space_loss_db
from apab.system.ledger import Ledger
from apab.system.path import link_absorption, link_range_m
from apab.system.values import Values, ratio, refuse

_COSMIC_TEMP_K = 2.7


def link_ledger(link: Link, beam: Beam) -> Ledger:
    """Any number in `link` or `beam` may be an array."""
    chain.check_path(link, beam.span_m, beam.freq_hz)
    if not link.has_far_end:
        return _terminal_ledger(link, beam)
    range_m, absorption = link_range_m(link), link_absorption(link, beam.freq_hz)
    path_loss_db = free_space_loss_db(range_m, beam.freq_hz)
    remedy = "more power would arrive than was sent; check it and rx_gain_dbi."
    refuse(beam.gain_dbi + link.value("rx_gain_dbi") > path_loss_db, "range_m", range_m, remedy)

    ledger = Ledger()
    ledger.note(path_loss_db=path_loss_db, range_m=range_m if link.gives("range_m") else None)
    if link.transmits:
        chain.transmit(ledger, link, beam, _cross_polar_db(link, beam))
    else:
        ledger.add("Far end's EIRP", link.value("tx_eirp_dbw"), "dBW")
    ledger.lose("Free-space path loss", path_loss_db)
    chain.absorb(ledger, link, absorption)
    ledger.lose("Polarisation mismatch", _mismatch_db(link, beam))
    ledger.lose("Polarisation loss", link.value("polarization_loss_db"))
    ledger.lose("Pointing error", None if link.pointing_error_deg is None else beam.mispointing_db)
    ledger.lose("Pointing loss", link.value("pointing_loss_db"))
    g_over_t = _receive(ledger, link, beam, absorption)
    ledger.subtotal("C/N0", "dBHz", "cn0_db_hz")
    ledger.add("1 / bandwidth", -decibels(link.value("bandwidth_hz")), "dB(1/Hz)")
    ledger.lose("Implementation loss", link.value("implementation_loss_db"))
    _demodulate(ledger, link, ledger.subtotal("SNR", "dB", "snr_db"))
    if absorption.rain is not None:
        _rain_margins(ledger, absorption.rain, g_over_t)
    chain.account(ledger, link, beam)
    return ledger


def _terminal_ledger(link: Link, beam: Beam) -> Ledger:
    """With no far end. The lines lead to the EIRP, or to G/T if the array only receives."""
    ledger, absorption = Ledger(), chain.Absorption(None, None)
    if link.elevation_deg is not None:
        absorption = link_absorption(link, beam.freq_hz)
        ledger.note(gas_loss_db=absorption.gas, rain_loss_db=absorption.rain)
    if link.transmits:
        chain.transmit(ledger, link, beam, _cross_polar_db(link, beam))
    if link.gives("g_over_t_db_k"):
        temp_k, g_over_t = _noise(ledger, link, beam, absorption)
        if absorption.rain is not None:
            _rain_margins(ledger, absorption.rain, g_over_t)
        if not link.transmits:
            _add_gain(ledger, link, beam)
            ledger.add("1 / system temperature", -decibels(temp_k), "dB(1/K)")
            ledger.subtotal("G/T", "dB/K")
    chain.account(ledger, link, beam)
    return ledger


def polarization_mismatch_db(
    one_db: Values, other_db: Values, skew_deg: Values, hand: Values = 1.0
) -> Reals:
    """Between ellipses with these axial ratios and this angle between their axes.

    `hand` is -1 if they turn opposite ways.
    """
    a, b = hand * ratio(-one_db / 2), ratio(-other_db / 2)
    aligned = np.cos(np.radians(skew_deg)) ** 2
    match = aligned * (1 + a * b) ** 2 + (1 - aligned) * (a + b) ** 2
    return -decibels(match / ((1 + a**2) * (1 + b**2)))


def _cross_polar_db(link: Link, beam: Beam) -> Values | None:
    """What the stated polarisation misses of the array's gain, whatever the far end is."""
    own_db = getattr(link, link.axial_ratio_fields[0])
    if own_db is not None and np.all(beam.is_stated):
        return polarization_mismatch_db(own_db, beam.pure_axial_ratio_db, beam.tilt_deg, beam.hand)
    return beam.cross_polar_loss_db if np.any(beam.cross_polar_loss_db) else None


def _mismatch_db(link: Link, beam: Beam) -> Values | None:
    """Between the two ends' ellipses, less what `_cross_polar_db` has counted. It may be a gain."""
    if not link.has_mismatch:
        return None
    ours, theirs = link.axial_ratio_fields
    own_db = link.value(ours, beam.axial_ratio_db)
    far_db = link.value(theirs, beam.pure_axial_ratio_db)
    remedy = "is required between two linear polarisations; add it, or axial ratios under 20 dB."
    if link.polarization_skew_deg is None:
        refuse(np.minimum(own_db, far_db) > 20, "polarization_skew_deg", np.nan, remedy)
        skew_deg: Values = 90.0
    else:
        # The skew has no sign, so the field's own tilt is taken to add to it.
        skew_deg = link.polarization_skew_deg + beam.tilt_deg
    counted_db = _cross_polar_db(link, beam)
    whole_db = polarization_mismatch_db(own_db, far_db, skew_deg, beam.hand)
    return whole_db if counted_db is None else whole_db - counted_db


def _receive(
    ledger: Ledger, link: Link, beam: Beam, absorption: chain.Absorption
) -> Callable[[Values], Values]:
    """The lines from the incident wave to C/N0. Returns G/T as a function of the rain's fade."""
    if (given_db := link.rx_g_over_t_db_k) is not None:
        ledger.add("Receiver's G/T", given_db, "dB/K")
        ledger.add("1 / Boltzmann's constant", -decibels(BOLTZMANN), "dB(K Hz/W)")
        ledger.note(g_over_t_db_k=given_db)
        return lambda rain_db: given_db

    temp_k, g_over_t = _noise(ledger, link, None if link.transmits else beam, absorption)
    if link.transmits:
        ledger.add("Receive gain", link.value("rx_gain_dbi"), "dBi")
    else:
        _add_gain(ledger, link, beam)
    ledger.subtotal("Received power", "dBW", "rx_power_dbw")
    ledger.add("1 / noise density (kT)", -decibels(BOLTZMANN * temp_k), "dB(Hz/W)")
    return g_over_t


def _add_gain(ledger: Ledger, link: Link, beam: Beam) -> None:
    ledger.add("Realised gain", beam.gain_dbi, "dBi")
    ledger.lose(chain.CROSS_POLAR, _cross_polar_db(link, beam))


def _noise(
    ledger: Ledger, link: Link, beam: Beam | None, absorption: chain.Absorption
) -> tuple[Values, Callable[[Values], Values]]:
    """The system temperature, and G/T as a function of the rain's fade.

    They are the far end's if there is no `beam`.
    """
    efficiency: Values
    if beam is None:
        gain_dbi, efficiency = link.value("rx_gain_dbi"), 1.0
    else:
        crossed_db = _cross_polar_db(link, beam)
        gain_dbi = beam.gain_dbi - (0 if crossed_db is None else crossed_db)
        efficiency = beam.efficiency
    receiver_k = chain.receiver_temp_k(ledger, link)

    def system_k(rain_db: Values) -> Values:
        heard_k = _antenna_temp_k(link, absorption.gas, rain_db)
        return chain.at_terminals(heard_k, efficiency) + receiver_k

    temp_k = system_k(0.0 if absorption.rain is None else absorption.rain)
    ledger.note(system_temp_k=temp_k, g_over_t_db_k=gain_dbi - decibels(temp_k))
    if link.gives("antenna_temp_k"):
        ledger.note(antenna_temp_k=temp_k - receiver_k)
    return temp_k, lambda rain_db: gain_dbi - decibels(system_k(rain_db))


def _antenna_temp_k(link: Link, gas_db: Values | None, rain_db: Values) -> Values:
    if link.receiver_sees_sky and link.antenna_temp_k is None:
        loss_db = rain_db + link.value("atmospheric_loss_db") + (0 if gas_db is None else gas_db)
        temp_k: Values = chain.behind(_COSMIC_TEMP_K, loss_db) + link.value("ground_noise_k")
        return temp_k
    # A satellite's beam is filled by the Earth, of which one rain cell is a small part.
    seen = link.receiver_sees_sky or link.elevation_deg is None
    return chain.behind(link.value("antenna_temp_k", REFERENCE_TEMP_K), rain_db if seen else 0)


def _demodulate(ledger: Ledger, link: Link, snr_db: Values) -> None:
    """The lines from the SNR to the margin."""
    if link.bit_rate_bps is not None:
        spread_db = decibels(link.value("bandwidth_hz") / link.bit_rate_bps)
        ledger.note(ebn0_db=snr_db + spread_db)
    if link.required_ebn0_db is not None:
        ledger.add("Bandwidth / bit rate", spread_db)
        ledger.subtotal("Eb/N0", "dB")
        ledger.lose("Required Eb/N0", link.required_ebn0_db)
        ledger.note(required_snr_db=link.required_ebn0_db - spread_db)
    ledger.lose("Required SNR", link.required_snr_db)
    ledger.note(required_snr_db=link.required_snr_db)
    if link.gives("margin_db"):
        ledger.subtotal("Margin", "dB", "margin_db")


def _rain_margins(ledger: Ledger, rain_db: Values, g_over_t: Callable[[Values], Values]) -> None:
    clear_db = g_over_t(0.0)
    ledger.note(clear_sky_g_over_t_db_k=clear_db)
    if (margin_db := ledger.figures.get("margin_db")) is None:
        return
    clear_margin_db = margin_db + rain_db + clear_db - g_over_t(rain_db)
    # A fade that passes the share t raises the noise by the share rise × (1 - t).
    rise = ratio(clear_db - g_over_t(np.inf)) - 1
    survived_db = decibels((ratio(np.maximum(clear_margin_db, -300)) + rise) / (1 + rise))
    rain_margin_db = np.where(clear_margin_db > 0, survived_db, clear_margin_db)
    ledger.note(clear_sky_margin_db=clear_margin_db, rain_margin_db=rain_margin_db)
