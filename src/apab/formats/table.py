"""The one reader of the tables that users bring."""

import itertools
import math
import re
import unicodedata
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from apab.errors import InputError
from apab.formats.rows import Rows, as_number, read_rows, split
from apab.formats.text import Span, Text
from apab.numeric import Reals

LENGTHS = {"m": 1.0, "cm": 1e-2, "mm": 1e-3, "um": 1e-6, "mil": 25.4e-6, "in": 25.4e-3}
ANGLES = {"deg": 1.0, "rad": 180 / math.pi}
FREQUENCIES = {"hz": 1.0, "khz": 1e3, "mhz": 1e6, "ghz": 1e9, "thz": 1e12}
_UNITS = {
    *LENGTHS,
    *ANGLES,
    *FREQUENCIES,
    "db",
    "dbi",
    "dbic",
    "dbd",
    "dbm",
    "s",
    "linear",
    "v",
    "mv",
}
_SPELLINGS = {
    **dict.fromkeys(("°", "degree", "degrees"), "deg"),
    **dict.fromkeys(("radian", "radians"), "rad"),
    **dict.fromkeys(("meter", "meters", "metre", "metres"), "m"),
    **dict.fromkeys(("inch", "inches"), "in"),
    "μm": "um",
    "mils": "mil",
    "lin": "linear",
    "-": "",
}
_REMARKS = {"", "comment", "description", "label", "name", "note", "remark"}

_HEADER_WITHIN_LINES = 200
_DELIMITERS = (";", "\t", ",")
# With no delimiter, a heading is a word and the brackets after it: Abs(Phi  )[dBi   ].
_HEADING = re.compile(
    r'"[^"]*"|(?i:reali[sz]ed )?[^\s(\["]+(?:\s*(?:\((?:[^()]|\([^()]*\))*\)|\[[^\]]*\]))*'
)
_LAST_PART = re.compile(r"(.*?)\s*(?:\[([^\[\]]*)\]|\(([^()]*)\)|[\s_/]([^\s_/()\[\]]+))")


@dataclass(frozen=True)
class Heading:
    """A column's heading, such as "X [mm]", "x (mm)" or "x_mm": all have name x and unit mm."""

    text: str
    name: str
    """In lower case, with nothing but its letters and digits."""
    unit: str

    @staticmethod
    @lru_cache(maxsize=1 << 15)
    def parse(text: str) -> "Heading":
        name, unit = unicodedata.normalize("NFKC", text).casefold(), ""
        if len(text) < 200 and (match := _LAST_PART.fullmatch(name)):
            last = _unit(match[2] or match[3] or match[4] or "")
            if match[2] is not None or last in _UNITS:
                name, unit = match[1], last
        return Heading(text, "index" if name == "#" else re.sub(r"[\W_]", "", name), unit)


@dataclass(frozen=True, eq=False)
class Table:
    text: Text
    header_line: int
    headings: dict[Heading, int]
    """Each with its column of `rows`."""
    rows: Rows

    def error(self, heading: Heading, cause: str) -> InputError:
        return self.text.error(self.header_line, f"the column {heading.text[:80]!r} {cause}")

    def column(self, heading: Heading) -> Reals:
        return self.rows.values[:, self.headings[heading]]

    def values(self, heading: Heading) -> Reals:
        """A column's numbers. They are finite, but for a null in decibels."""
        values = self.column(heading)
        if not (valid := np.isfinite(values)).all():
            valid |= (values == -np.inf) & ("db" in heading.text.lower())
            self.require(heading, valid, "give a finite number.")
        return values

    def in_units(self, heading: Heading, scales: Mapping[str, float]) -> Reals:
        return self.values(heading) * self.unit_size(heading, scales)

    def unit_size(self, heading: Heading, scales: Mapping[str, float]) -> float:
        if heading.unit not in scales:
            fault = f"has the unit {heading.unit!r}" if heading.unit else "names no unit"
            example = f"{heading.name}_{next(iter(scales))}"
            raise self.error(heading, f"{fault}; name one of {', '.join(scales)}, as in {example}.")
        return scales[heading.unit]

    def require(self, heading: Heading, valid: NDArray[np.bool_], remedy: str) -> None:
        """Refuse the first row that is not `valid`."""
        if not valid.all():
            row = int(np.argmin(valid))
            value = self.column(heading)[row]
            raise self.text.error(self.rows.lines[row], f"{heading.text} is {value:g}; {remedy}")


@dataclass(frozen=True)
class Header:
    line: int
    cells: list[str]
    delimiter: str | None
    below: Span


# Each adapter that is asked about a file looks for the same header.
@lru_cache(maxsize=1)
def find_header(text: Text, known: Callable[[Heading], bool]) -> Header | None:
    """Of the lines above the numbers, the one that names the most `known` columns."""
    best, most = None, (1, 0)
    for number, line, below in itertools.islice(text.lines(text.whole), _HEADER_WITHIN_LINES):
        if _is_numbers(line):
            break
        present = [delimiter for delimiter in _DELIMITERS if delimiter in line]
        for delimiter in (*present, None):
            # Where a delimiter parts the headings, a space is inside one: Gain Theta (dB).
            if delimiter is None and most[0] > 1 and most[1] == number:
                break
            cells = _header_cells(line, delimiter)
            # Of equals the lower line wins, as a title may name the columns too.
            score = (sum(known(Heading.parse(cell)) for cell in cells), number)
            if score > most:
                best, most = Header(number, cells, delimiter, below), score
    return best


def read_table(text: Text, known: Callable[[Heading], bool], example: str) -> Table:
    """The numbers under a header that names some `known` columns, as `example` does.

    A title, blank rows, comments, a row of units, repeats of the header and columns of remarks are
    passed over. Every other column is returned, for the caller to use or refuse.
    """
    header = find_header(text, known)
    if header is None:
        first = next(text.lines(text.whole))[0]
        raise text.error(
            first, f"no header names the columns; put one above them, as in {example}."
        )
    cells, below = header.cells, header.below
    _, line, rest = next(text.lines(below), (0, "", below))
    units = [_unit(cell.strip("[]()")) for cell in split(line, header.delimiter)]
    if _UNITS.issuperset(filter(None, units)) and len(units) == len(cells):
        cells = [
            f"{cell} [{unit}]" if unit and Heading.parse(cell).unit != unit else cell
            for cell, unit in zip(cells, units, strict=True)
        ]
        below = rest
    width = max(column for column, cell in enumerate(cells) if cell) + 1
    headings = {
        column: heading
        for column, heading in enumerate(map(Heading.parse, cells))
        if heading.name.removesuffix("s") not in _REMARKS
    }
    rows = read_rows(
        text,
        below,
        width,
        header.delimiter,
        list(headings),
        skip=lambda found: found == header.cells or " ".join(found) == " ".join(cells),
    )
    table = Table(text, header.line, {h: i for i, h in enumerate(headings.values())}, rows)
    if not len(rows.lines):
        raise text.error(header.line, "no rows of numbers follow this header; export it again.")
    seen = set()
    for heading in headings.values():
        if heading.text.casefold() in seen:
            raise table.error(heading, "is there twice; keep one.")
        seen.add(heading.text.casefold())
    return table


def _unit(text: str) -> str:
    unit = "".join(text.casefold().split()).strip(".")
    return _SPELLINGS.get(unit, unit)


def _is_numbers(line: str) -> bool:
    cells = re.findall(r'[^\s,;"]+', line)
    return len(cells) > 1 and all(as_number(cell) is not None for cell in cells)


def _header_cells(line: str, delimiter: str | None) -> list[str]:
    # NumPy and MATLAB write the header as a comment; a lone # heads a column of indices.
    line = re.sub(r"^(#(?![,;\t])|%|!|//) *", "", line)
    if delimiter is None:
        return [cell.strip('"') for cell in _HEADING.findall(line)]
    return split(line, delimiter)
