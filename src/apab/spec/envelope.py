"""The conditions over which a system is judged at its worst."""

from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from apab.spec.base import Count, Quantity
from apab.spec.effects import Effects, given
from apab.spec.scan import ScanVolume
from apab.spec.scenario import between

DEFAULT_FAILURE_DRAWS = 20

_EFFECTS = Effects(needs={"failure_draws": given("failure_rate")}, rivals=())


class Envelope(ScanVolume):
    """A scan volume, a band, and a share of the elements that may have failed."""

    failure_rate: Annotated[Quantity, between(0, 0.5, ", as a fraction")] | None = Field(
        None, description="Share of elements dead"
    )
    failure_draws: Annotated[Count, between(1, 10_000)] | None = None

    @property
    def varies(self) -> bool:
        """Whether it holds any point but the design's own."""
        return self.is_swept or bool(self.failure_rate)

    @classmethod
    def inherit(cls, earlier: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
        return _EFFECTS.prune(super().inherit(earlier, changes), changes)

    @model_validator(mode="after")
    def _check_envelope(self) -> Self:
        _EFFECTS.check(self.__dict__)
        return self
