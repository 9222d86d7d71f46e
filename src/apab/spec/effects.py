"""Fields that have an effect only beside certain others."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, TypeAlias

from apab.errors import InputError

Fields: TypeAlias = Mapping[str, Any]


class Condition(NamedTuple):
    holds: Callable[[Fields], bool]
    wording: str


def given(*names: str) -> Condition:
    """Any of these fields has a value."""

    def holds(fields: Fields) -> bool:
        # A plain loop: a study asks this of every design, and `any` costs three times as much.
        for name in names:  # noqa: SIM110
            if fields.get(name) is not None:
                return True
        return False

    return Condition(holds, " or ".join(names))


def among(name: str, *choices: str) -> Condition:
    return Condition(
        lambda fields: str(fields.get(name)).strip().lower() in choices,
        f"{name}: {' or '.join(choices)}",
    )


def both(one: Condition, other: Condition) -> Condition:
    return Condition(
        lambda fields: one.holds(fields) and other.holds(fields),
        f"{one.wording} and {other.wording}",
    )


def either(one: Condition, other: Condition) -> Condition:
    return Condition(
        lambda fields: one.holds(fields) or other.holds(fields),
        f"{one.wording} or {other.wording}",
    )


class Effects(NamedTuple):
    needs: Mapping[str, Condition]
    """When each field has an effect."""
    rivals: tuple[tuple[str, str], ...]
    """Pairs of which only one may be given."""

    def check(self, fields: Fields) -> None:
        for one, other in self.rivals:
            if fields[one] is not None and fields[other] is not None:
                raise InputError(other, fields[other], f"has no effect beside {one}; remove one.")
        for name, condition in self.needs.items():
            if fields[name] is not None and not condition.holds(fields):
                remedy = f"has no effect without {condition.wording}; remove it, or add that."
                raise InputError(name, fields[name], remedy)

    def prune(self, fields: Fields, changes: Fields) -> dict[str, Any]:
        """`fields` without the inherited ones that `changes` leave with no effect."""
        kept = dict(fields)
        for pair in self.rivals:
            for new, old in pair, pair[::-1]:
                if changes.get(new) is not None and old not in changes:
                    kept.pop(old, None)
        for name, condition in self.needs.items():
            if name not in changes and not condition.holds(kept):
                kept.pop(name, None)
        return kept
