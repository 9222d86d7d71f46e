"""The transmit link budget: SNR = P G_t G_r (λ/4πR)² / (k T B), less each named loss."""

import math
from dataclasses import dataclass

from apab.array import ArrayPattern
from apab.constants import BOLTZMANN, REFERENCE_TEMP_K
from apab.errors import InputError
from apab.numeric import decibels
from apab.spec.array import ArrayDesign
from apab.spec.figures import BudgetLine
from apab.spec.link import Link


@dataclass(frozen=True)
class LinkBudget:
    tx_power_w: float
    eirp_dbw: float
    path_loss_db: float
    rx_power_dbw: float
    system_temp_k: float
    snr_db: float
    margin_db: float | None
    """None without a required SNR."""
    lines: tuple[BudgetLine, ...]


class _Ledger:
    """A running sum in decibels. The figures reported are its subtotals, so they cannot differ."""

    def __init__(self) -> None:
        self.lines: list[BudgetLine] = []
        self._sum = 0.0

    def add(self, item: str, value: float, unit: str = "dB") -> None:
        self._sum += value
        self.lines.append(BudgetLine(item=item, value=value + 0.0, unit=unit, subtotal=False))

    def subtotal(self, item: str, unit: str) -> float:
        self.lines.append(BudgetLine(item=item, value=self._sum, unit=unit, subtotal=True))
        return self._sum


def link_budget(pattern: ArrayPattern, link: Link) -> LinkBudget:
    """The budget towards a receiver in the commanded direction, at the design's frequency."""
    design = pattern.design
    check_link(design, link)
    count = design.nx * design.ny
    path_loss_db = free_space_loss_db(link.range_m, design.wavelength_m)
    receiver_temp_k = REFERENCE_TEMP_K * (10 ** (link.noise_figure_db / 10) - 1)
    system_temp_k = link.antenna_temp_k + receiver_temp_k
    if pattern.realized_gain_dbi + link.rx_gain_dbi > path_loss_db:
        remedy = "more power would arrive than was sent; check it and rx_gain_dbi."
        raise InputError("range_m", link.range_m, remedy)

    ledger = _Ledger()
    ledger.add("Power per element", _db(link.tx_power_w_per_elem), "dBW")
    ledger.add("Number of elements", _db(count))
    ledger.add("Taper and failed elements", _db(pattern.factor.total_drive / count))
    ledger.subtotal("Transmit power", "dBW")
    ledger.add("Transmit loss", -link.tx_loss_db)
    ledger.add("Realised gain", pattern.realized_gain_dbi, "dBi")
    eirp_dbw = ledger.subtotal("EIRP", "dBW")
    ledger.add("Free-space path loss", -path_loss_db)
    ledger.add("Atmospheric loss", -link.atmospheric_loss_db)
    ledger.add("Polarisation loss", -link.polarization_loss_db)
    ledger.add("Pointing loss", -link.pointing_loss_db)
    ledger.add("Receive gain", link.rx_gain_dbi, "dBi")
    rx_power_dbw = ledger.subtotal("Received power", "dBW")
    ledger.add("1 / noise density (kT)", -_db(BOLTZMANN * system_temp_k), "dB(Hz/W)")
    ledger.add("1 / bandwidth", -_db(link.bandwidth_hz), "dB(1/Hz)")
    ledger.add("Implementation loss", -link.implementation_loss_db)
    snr_db = ledger.subtotal("SNR", "dB")
    margin_db = None
    if link.required_snr_db is not None:
        ledger.add("Required SNR", -link.required_snr_db)
        margin_db = ledger.subtotal("Margin", "dB")
    return LinkBudget(
        tx_power_w=link.tx_power_w_per_elem * pattern.factor.total_drive,
        eirp_dbw=eirp_dbw,
        path_loss_db=path_loss_db,
        rx_power_dbw=rx_power_dbw,
        system_temp_k=system_temp_k,
        snr_db=snr_db,
        margin_db=margin_db,
        lines=tuple(ledger.lines),
    )


def free_space_loss_db(range_m: float, wavelength_m: float) -> float:
    return 2 * _db(4 * math.pi * range_m / wavelength_m)


def far_field_distance_m(design: ArrayDesign) -> float:
    """2D²/λ, with D the aperture's diagonal."""
    pitch_x, pitch_y = design.pitch_wavelengths
    return 2 * math.hypot(design.nx * pitch_x, design.ny * pitch_y) ** 2 * design.wavelength_m


def check_link(design: ArrayDesign, link: Link) -> None:
    """Refuse a link that this array's far-field gain at one frequency cannot describe."""
    if link.bandwidth_hz > design.freq_hz:
        remedy = f"exceeds the carrier, freq_hz = {design.freq_hz:g}; check both units."
        raise InputError("bandwidth_hz", link.bandwidth_hz, remedy)
    # At a quarter of the far-field distance, the gain on axis is up to 1 dB short.
    nearest_m = max(far_field_distance_m(design) / 4, design.wavelength_m)
    if link.range_m < nearest_m:
        remedy = (
            "is in the array's near field, where its gain does not apply; "
            f"the least range is {nearest_m:.3g} m."
        )
        raise InputError("range_m", link.range_m, remedy)


def _db(ratio: float) -> float:
    return float(decibels(ratio))
