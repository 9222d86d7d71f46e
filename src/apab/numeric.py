"""Array types and decibel conversion, shared by the physics."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Reals: TypeAlias = NDArray[np.float64]
Complexes: TypeAlias = NDArray[np.complex128]

Progress: TypeAlias = Callable[[int, int], None]
"""Called with the work done and the work in all. It may raise to stop the job."""

FLOOR_DB = -300.0
"""What an exact null reads as, since JSON has no infinity."""


def no_progress(done: int, total: int) -> None:
    """For a job that nobody watches."""


def decibels(power_ratio: ArrayLike) -> Reals:
    """10 log10 of a power ratio, with exact nulls at `FLOOR_DB`."""
    ratio = np.maximum(np.asarray(power_ratio, dtype=float), 10 ** (FLOOR_DB / 10))
    return np.asarray(10 * np.log10(ratio))
