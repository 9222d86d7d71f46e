"""Values and verdicts in the words and to the precision that an engineer would quote."""

import math
from typing import Any

from apab.spec.requirement import Place, Requirement, Verdict
from apab.spec.units import unit_suffix, unit_symbol

VERDICT_HEADINGS = ("Requirement", "Value", "Margin", "Verdict")

_PREFIXES = {
    "hz": ((1e9, "GHz"), (1e6, "MHz"), (1e3, "kHz"), (1.0, "Hz")),
    "m": ((1e3, "km"), (1.0, "m"), (1e-3, "mm")),
    "s": ((1.0, "s"), (1e-3, "ms"), (1e-6, "µs"), (1e-9, "ns"), (1e-12, "ps")),
    "bps": ((1e9, "Gbit/s"), (1e6, "Mbit/s"), (1e3, "kbit/s"), (1.0, "bit/s")),
}
_MOST_ITEMS = 100
# Their entries are named after figures, but hold a share of a variance, or a place.
_ABOUT_FIGURES = ("sensitivity", "worst_at")


def verdict_row(verdict: Verdict) -> tuple[str, str, str, str]:
    """Requirement, value, margin and verdict."""
    if verdict.not_evaluated:
        return verdict.requirement, verdict.not_evaluated, "", "NOT EVALUATED"
    field = Requirement.parse(verdict.requirement).field
    # A difference of two levels is in plain decibels.
    margin_field = "margin_db" if unit_symbol(field).startswith("dB") else field
    where = f"; worst at {verdict.worst_at}" if verdict.worst_at else ""
    return (
        verdict.requirement,
        format_value(field, verdict.value),
        format_value(margin_field, verdict.margin),
        ("met" if verdict.met else "NOT MET") + where,
    )


def format_value(name: str, value: Any) -> str:
    """A field's value with its unit."""
    match value:
        case None | [] | "":
            return "none"
        case bool():
            return "yes" if value else "no"
        case [theta_deg, phi_deg, freq_hz] if name == "worst_at":
            return str(Place(theta_deg=theta_deg, phi_deg=phi_deg, freq_hz=freq_hz))
        case [*items] if len(items) > _MOST_ITEMS:
            return f"{format_value(name, items[:_MOST_ITEMS])} and {len(items) - _MOST_ITEMS} more"
        case [[*_], *_]:
            return ", ".join(f"({format_value(name, item)})" for item in value)
        case [first, *_]:
            separator = "; " if isinstance(first, dict) else ", "
            return separator.join(format_value(name, item) for item in value)
        case dict() if is_place(value):
            return str(Place(**value))
        case dict():
            entries = (f"{k} {format_value(unit_giver(name, k), v)}" for k, v in value.items())
            return ", ".join(entries) or "none"
        case float() if math.isnan(value):
            return "none"
        case float():
            return _format_number(name, value)
    return str(value)


def is_place(value: dict[str, Any]) -> bool:
    return value.keys() == Place.model_fields.keys()


def unit_giver(field: str, entry: str) -> str:
    """Of a field and one of its entries, the name that ends in the entry's unit."""
    return field if unit_suffix(field) or field in _ABOUT_FIGURES else entry


def _format_number(name: str, value: float) -> str:
    symbol = unit_symbol(name)
    if symbol == "deg":
        return f"{value:z.2f}°"
    if symbol.startswith("dB"):
        return f"{value:z.2f} {symbol}"
    if value and (prefixes := _PREFIXES.get(unit_suffix(name) or "")):
        scale, symbol = next((p for p in prefixes if abs(value) >= p[0]), prefixes[-1])
        value /= scale
    digits = f"{value:,.0f}" if 1e5 <= abs(value) < 1e15 else f"{value:z.5g}"
    return f"{digits} {symbol}".rstrip()
