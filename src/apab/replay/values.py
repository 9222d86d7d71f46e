"""Differences between figures, to a tolerance."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

TOLERANCE = 1e-6
ABSENT = "(absent)"

_ROUNDING_NOISE = 1e-12
_SCALE_OF_DELAYS_S = 1e-9
_NULL_DB = -150.0
"""Below this a null's depth is rounding noise."""
_SCALE_OF_DECIBELS_AND_DEGREES = 100.0
"""Their zero is arbitrary, so a value near it is not held to a finer tolerance."""


@dataclass(frozen=True)
class Difference:
    place: str
    before: Any
    after: Any
    detail: str = ""


def value_differences(
    place: str, before: Any, after: Any, tolerance: float
) -> Iterator[Difference]:
    """Of plain data. Whole numbers and text must be equal."""
    if before == after:
        return
    if isinstance(before, dict) and isinstance(after, dict):
        for name in before | after:
            inner = f"{place}.{name}" if place else name
            one, other = before.get(name, ABSENT), after.get(name, ABSENT)
            yield from value_differences(inner, one, other, tolerance)
    elif isinstance(before, list) and isinstance(after, list) and len(before) == len(after):
        for index, (one, other) in enumerate(zip(before, after, strict=True)):
            yield from value_differences(f"{place}[{index}]", one, other, tolerance)
    elif not (
        tolerance
        and {type(before), type(after)} in ({float}, {int, float})
        and not excess(place, before, after, tolerance).any()
    ):
        yield Difference(place, before, after)


def excess(place: str, before: ArrayLike, after: ArrayLike, tolerance: float) -> NDArray[Any]:
    """How far each entry is apart where that is too far, and zero elsewhere.

    The tolerance is relative to the largest entry. `place` ends in the unit.
    """
    one, other = np.asarray(before), np.asarray(after)
    unit = re.sub(r"\[\d+\]", "", place).rpartition("_")[2]
    if unit in ("db", "dbi"):
        one, other = np.maximum(one, _NULL_DB), np.maximum(other, _NULL_DB)
    scale = max(np.abs(each[np.isfinite(each)]).max(initial=0.0) for each in (one, other))
    if unit == "deg" or unit.startswith("db"):
        scale = max(scale, _SCALE_OF_DECIBELS_AND_DEGREES)
    # In seconds, a picosecond is no rounding noise: it is 10° at 28 GHz.
    noise = _ROUNDING_NOISE * (_SCALE_OF_DELAYS_S if unit == "s" else 1.0)
    allowed = max(tolerance * scale, noise if tolerance else 0.0)
    close = np.isclose(one, other, rtol=0, atol=allowed, equal_nan=True)
    with np.errstate(invalid="ignore"):
        return np.where(close, 0.0, np.nan_to_num(np.abs(one - other), nan=np.inf))
