"""The base of every description, its field types, and the wording of its errors."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Annotated, Any, Self, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    ValidationError,
    ValidationInfo,
    model_validator,
)
from pydantic_core import ErrorDetails

from apab.errors import MISSING, InputError, Problem, suggest
from apab.spec.sheet import Displayed, Sheet
from apab.spec.units import parse_quantity

MIN_FREQ_HZ = 1e6
MAX_FREQ_HZ = 3e12
BOUNDS = {"gt": "exclusiveMinimum", "ge": "minimum", "lt": "exclusiveMaximum", "le": "maximum"}
"""In JSON Schema's words. Pydantic leaves them untranslated on a field that has a validator."""
_MAX_PROBLEMS = 10

_T = TypeVar("_T")


def _read_number(value: object, info: ValidationInfo) -> object:
    if isinstance(value, bool):
        raise ValueError("give a number, not true or false.")
    return parse_quantity(value, info.field_name or "") if isinstance(value, str) else value


def _check_frequency(freq_hz: float) -> float:
    if not MIN_FREQ_HZ <= freq_hz <= MAX_FREQ_HZ:
        raise ValueError('must be between 1 MHz and 3 THz. The unit is Hz: write 28e9 or "28 GHz".')
    return freq_hz


def _check_sidelobe_level(level_db: float) -> float:
    if not 10 <= abs(level_db) <= 100:
        raise ValueError("must be 10 to 100 dB below the beam, with either sign.")
    return abs(level_db)


def _fold_case(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


def _as_sequence(value: object) -> object:
    if value is None:
        return ()
    return (value,) if isinstance(value, str | int | float) else value


Quantity = Annotated[float, BeforeValidator(_read_number)]
"""A finite number in the unit that the field's name ends in, or text with another unit."""
Count = Annotated[int, BeforeValidator(_read_number)]
Frequency = Annotated[Quantity, AfterValidator(_check_frequency)]
SidelobeLevel = Annotated[Quantity, AfterValidator(_check_sidelobe_level)]
"""Decibels below the beam, typed with either sign and kept positive."""
Switch = Annotated[bool | None, AfterValidator(lambda on: on or None)]
"""True or None, so that a switch that is off is the same as one left out."""
Choice = Annotated[_T, BeforeValidator(_fold_case)]
"""A name in any letter case: `Choice[Literal["te", "tm"]]`."""
Several = Annotated[tuple[_T, ...], BeforeValidator(_as_sequence)]
"""A list, for which a single value may stand."""


class Spec(Displayed, BaseModel):
    """A frozen description, checked when it is made. Bad input raises `InputError`."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    def __init__(self, /, **fields: Any) -> None:
        with _as_input_error():
            super().__init__(**fields)

    # Keeps Pydantic from calling __init__ on nested models, which would lose their location.
    __init__.__pydantic_base_init__ = True  # type: ignore[attr-defined]

    @classmethod
    def parse(cls, fields: object) -> Self:
        """Validate data from a file or a tool call."""
        with _as_input_error():
            return cls.model_validate(fields)

    @classmethod
    def within(cls, wider: "Spec") -> Self:
        """The fields of this class, out of a description that has more."""
        given = wider.model_fields_set & cls.model_fields.keys()
        return cls.parse({name: getattr(wider, name) for name in given})

    def stored_fields(self) -> dict[str, Any]:
        """Plain data with the defaults written out, so that it means the same in any release."""
        return self.model_dump(mode="json", exclude_none=True)

    def sheet(self) -> Sheet:
        given = self.model_dump(mode="json", exclude_unset=True, exclude_none=True)
        return Sheet.of(type(self).__name__, given or {"fields": "all at their defaults"})

    def files(self) -> dict[str, str]:
        """Of the fields that take either an id or a file to read, those that name a file."""
        return {}

    @classmethod
    def restore(cls, stored: Mapping[str, Any]) -> Self:
        """This class's share of a stored design."""
        return cls.parse(cls.inherit(stored, {}))

    @classmethod
    def inherit(cls, earlier: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
        """The fields of an earlier design that apply here, overridden by `changes`."""
        return {**{k: v for k, v in earlier.items() if k in cls.model_fields}, **changes}

    @model_validator(mode="before")
    @classmethod
    def _check_names(cls, fields: Any) -> Any:
        return cls.known_fields(fields) if isinstance(fields, Mapping) else fields

    @classmethod
    def known_fields(cls, fields: Mapping[Any, Any]) -> dict[str, Any]:
        """`fields` under their lower-case names. An unknown name is an error."""
        names = cls.model_fields
        known: dict[str, Any] = {}
        problems = []
        for key, value in fields.items():
            name = str(key).strip().lower()
            if name not in names:
                # The value is left out: it may be a secret under a name such as api_key.
                field, colon, _ = str(key).partition(":")
                hint = "put a space after its colon." if colon else suggest(name, names)
                problems.append(Problem(field[:100], MISSING, f"unknown field; {hint}"))
            elif name in known:
                problems.append(Problem(name, value, "is given twice; keep one."))
            known[name] = value
            if len(problems) == _MAX_PROBLEMS:
                break
        if problems:
            raise InputError.of(problems)
        return known


@contextmanager
def _as_input_error() -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        details = error.errors(include_url=False)[:_MAX_PROBLEMS]
        # A list whose only items are wrong is also reported as too short, which it is not.
        details = [d for d in details if not (d["type"] == "too_short" and d["input"])] or details
        raise InputError.of([p for detail in details for p in _explain(detail)]) from None


_REMEDIES = {
    "missing": "is required; add it.",
    "greater_than": "must be more than {gt:g}.",
    "greater_than_equal": "must be at least {ge:g}.",
    "less_than": "must be less than {lt:g}.",
    "less_than_equal": "must be at most {le:g}.",
    "bool_parsing": "must be true or false.",
    "bool_type": "must be true or false.",
    "finite_number": "must be a finite number.",
    "float_type": "must be a number.",
    "int_type": "must be a whole number.",
    "int_from_float": "must be a whole number.",
    "literal_error": "must be {expected}.",
    "model_type": "must be a set of named fields, as in {{name: value}}.",
    "string_too_long": "may have at most {max_length} characters.",
    "string_too_short": "is empty; give it some text.",
    "string_unicode": "is not UTF-8; type it again.",
    "string_type": "must be text; put it in quotes.",
    "tuple_type": "must be a list.",
    "too_short": "needs at least {min_length} item(s).",
    "too_long": "may have at most {max_length} items.",
}


def _explain(detail: ErrorDetails) -> list[Problem]:
    place = "".join(f"[{p}]" if isinstance(p, int) else f".{p}" for p in detail["loc"]).lstrip(".")
    context = detail.get("ctx", {})
    cause = context.get("error")
    if isinstance(cause, InputError):
        return [problem.inside(place) for problem in cause.problems]
    template = _REMEDIES.get(detail["type"])
    remedy = template.format(**context) if template else str(cause or detail["msg"])
    value = MISSING if detail["type"] == "missing" else detail["input"]
    if value is None:
        value, remedy = MISSING, "is empty; give it a value, or leave it out to take any default."
    return [Problem(place or "input", value, remedy)]
