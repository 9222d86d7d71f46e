"""Results that sum up many values of each figure: over a sweep, or over random trials."""

from collections.abc import Mapping

from apab.spec.requirement import Requirement


def worse_for(
    requirement: Requirement, ends: list[float | None], null_means: Mapping[str, float]
) -> tuple[int, float | None]:
    """Which of a figure's extreme values is worst for a requirement, and that value."""
    values = [null_means.get(requirement.field) if end is None else end for end in ends]
    rooms = [-float("inf") if value is None else requirement.room(value) for value in values]
    index = rooms.index(min(rooms))
    return index, values[index]
