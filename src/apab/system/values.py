"""Numbers that may be one design's, or many designs' at once."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from apab.errors import MISSING, InputError, Problem
from apab.numeric import Flags, Reals

Values: TypeAlias = float | NDArray[Any]
"""A number, or an array of them. The arguments of a function broadcast together."""

_HALVINGS = 42


class Refusal(InputError):
    """Bad input in some of many cases. Its own message is about the first of them."""

    def __init__(
        self, where: NDArray[Any], field: str, value: Reals, remedy: str, limit: Reals
    ) -> None:
        self.where, self._field, self._remedy = where, field, remedy
        self._numbers = (value, limit)
        first = self._problem(value[where][0], limit[where][0])
        super().__init__(field, first.value, first.remedy)

    def causes(self, shape: tuple[int, ...]) -> NDArray[np.object_]:
        """For cases that are [design, point]: the message for each design, or ""."""
        where, values, limits = (np.broadcast_to(a, shape) for a in (self.where, *self._numbers))
        causes = np.full(shape[0], "", dtype=object)
        for design in np.flatnonzero(where.any(axis=1)):
            case = design, where[design].argmax()
            causes[design] = str(self._problem(values[case], limits[case]))
        return causes

    def _problem(self, value: float, limit: float) -> Problem:
        shown = MISSING if np.isnan(value) else float(value)
        return Problem(self._field, shown, self._remedy.format(limit=limit))


def refuse(
    where: bool | NDArray[Any], field: str, value: Values, remedy: str, limit: Values = 0.0
) -> None:
    """Raise if `where` holds anywhere. `remedy` may quote `{limit}`, and NaN is no value."""
    where, value, limit = np.broadcast_arrays(where, value, limit)
    if where.any():
        raise Refusal(where, field, value, remedy, limit)


def ratio(level_db: Values) -> Reals:
    """The power ratio of a level in decibels."""
    return np.asarray(10 ** (np.asarray(level_db) / 10))


def boundary(
    holds: Callable[[Reals], Flags], inside: Values, outside: Values, bits: int = 1
) -> Reals:
    """Where a condition stops holding, between a point where it does and one where it does not.

    Each step cuts the interval in 2^`bits`, and gives `holds` the cuts along a new first axis.
    """
    good, width = np.broadcast_arrays(inside, np.subtract(outside, inside))
    cuts = np.arange(1, 2**bits).reshape(-1, *[1] * good.ndim)
    for _ in range(-(-_HALVINGS // bits)):
        width = width / 2**bits
        good = good + width * np.logical_and.accumulate(holds(good + width * cuts)).sum(axis=0)
    return np.asarray(good, dtype=float)


def once_each(function: Callable[..., Reals], *arguments: Values, block: int = 256) -> Reals:
    """A costly `function` of 1-D arrays, run in blocks on each distinct set of arguments once."""
    spread = np.broadcast_arrays(*arguments)
    rows = np.stack(spread, axis=-1).reshape(-1, len(arguments)).astype(float)
    keys = rows.view(np.dtype((np.void, rows[0].nbytes))).ravel()
    _, first, places = np.unique(keys, return_index=True, return_inverse=True)
    blocks = (rows[first[start : start + block]] for start in range(0, len(first), block))
    answers = np.concatenate([function(*part.T) for part in blocks])
    return answers[places].reshape(spread[0].shape + answers.shape[1:])
