"""The inner loop of every direct sum."""

import math

import numpy as np

from apab.numeric import Samples


def phasors(turns: Samples, single: bool = False) -> Samples:
    """e^{j2π turns}. In `single` precision it is five times as quick, and good to 2e-7."""
    if turns.dtype != np.float32:
        turns = (turns - np.rint(turns)).astype(np.float32 if single else np.float64, copy=False)
    angles = turns * (2 * math.pi)
    values = np.empty(angles.shape, np.complex64 if single else np.complex128)
    values.real, values.imag = np.cos(angles), np.sin(angles)
    return values
