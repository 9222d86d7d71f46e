"""A link from the array to a distant receiver."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from apab.spec.base import Choice, Quantity, Spec


def _check_loss(loss_db: float) -> float:
    if not 0 <= loss_db <= 500:
        raise ValueError("must be 0 to 500 dB; give a loss as a positive number.")
    return loss_db


Loss = Annotated[Quantity, AfterValidator(_check_loss)]


class Link(Spec):
    """The array transmits; the far end lies in the commanded direction."""

    scenario_type: Choice[Literal["comms"]] = "comms"
    range_m: Quantity = Field(gt=0, le=1e14, description="Distance to the receiver, m")
    bandwidth_hz: Quantity = Field(ge=1e-3, description="Noise bandwidth, Hz")
    tx_power_w_per_elem: Quantity = Field(
        ge=1e-15, le=1e7, description='Power of the most strongly driven element, W (or "10 dBm")'
    )
    rx_gain_dbi: Quantity = Field(ge=-100, le=120, description="Receiving antenna's gain, dBi")
    noise_figure_db: Loss = Field(0.0, description="Receiver noise figure, dB")
    antenna_temp_k: Quantity = Field(
        290.0, gt=0, le=1e9, description="Receiving antenna's noise temperature, K"
    )
    required_snr_db: Quantity | None = Field(
        None, ge=-100, le=200, description="SNR that the link needs, dB. Needed for margin_db"
    )
    tx_loss_db: Loss = Field(0.0, description="Loss between amplifiers and elements, dB")
    atmospheric_loss_db: Loss = Field(0.0, description="Gas and rain over the whole path, dB")
    polarization_loss_db: Loss = Field(0.0, description="Polarisation mismatch, dB")
    pointing_loss_db: Loss = Field(0.0, description="Mispointing at either end, dB")
    implementation_loss_db: Loss = Field(0.0, description="Modem loss, dB")
