"""Differences between the files that two calls made, to a tolerance."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import zip_longest
from pathlib import PurePath
from typing import Any

import numpy as np
from numpy.typing import NDArray

from apab.replay.values import ABSENT, Difference, excess

_PICTURES = (".png", ".svg", ".pdf")
_NUMBER = re.compile(rb"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?")


def file_differences(
    name: str, before: bytes, after: bytes, tolerance: float
) -> Iterator[Difference]:
    """Pictures are passed over, since fonts differ between machines."""
    suffix = PurePath(name).suffix.lower()
    if before == after or suffix in _PICTURES:
        return
    old, new = _arrays(before, suffix), _arrays(after, suffix)
    if old is None or new is None:
        yield from _text_differences(name, before, after, tolerance)
        return
    for array in old | new:
        place = f"{name}:{array}"
        if array in old and array in new:
            yield from _array_differences(place, old[array], new[array], tolerance)
        else:
            yield Difference(place, _shape(old.get(array)), _shape(new.get(array)))


def _array_differences(
    place: str, before: NDArray[Any], after: NDArray[Any], tolerance: float
) -> Iterator[Difference]:
    if before.shape != after.shape:
        yield Difference(place, _shape(before), _shape(after))
        return
    rounded = {before.dtype.kind, after.dtype.kind} <= set("fc")
    apart = excess(place, before, after, tolerance) if rounded else np.asarray(before != after)
    if count := np.count_nonzero(apart):
        worst = tuple(map(int, np.unravel_index(apart.argmax(), apart.shape)))
        yield Difference(
            f"{place}{list(worst) or ''}",
            _plain(before[worst]),
            _plain(after[worst]),
            f"the worst of {count} in {before.size}",
        )


def _text_differences(
    name: str, before: bytes, after: bytes, tolerance: float
) -> Iterator[Difference]:
    """The first line whose words differ, or whose numbers differ by too much.

    The tolerance is also absolute, which suits S-parameters and fields in volts: of order one.
    """
    old, new = before.splitlines(), after.splitlines()
    for number, lines in enumerate(zip(old, new, strict=False), 1):
        if lines[0] == lines[1]:
            continue
        words = {_NUMBER.sub(b"0", line) for line in lines}
        one, other = (np.array(_NUMBER.findall(line), dtype=float) for line in lines)
        if len(words) > 1 or not np.allclose(one, other, rtol=tolerance, atol=tolerance):
            first, second = (line[:200].decode(errors="replace") for line in lines)
            yield Difference(f"{name}, line {number}", first, second)
            return
    if len(old) != len(new):
        yield Difference(name, f"{len(old)} lines", f"{len(new)} lines")


def _arrays(content: bytes, suffix: str) -> dict[str, NDArray[Any]] | None:
    """Those of an HDF5 or NPZ file, or the columns of a table. None for any other file."""
    if suffix == ".csv":
        rows = csv.reader(io.StringIO(content.decode(errors="backslashreplace"), newline=""))
        return {name: _column(cells) for name, *cells in zip_longest(*rows, fillvalue="")}
    if suffix == ".npz":
        return dict(np.load(io.BytesIO(content)))
    if not content.startswith(b"\x89HDF"):
        return None
    import h5py

    with h5py.File(io.BytesIO(content), "r") as file:
        names: list[str] = []
        file.visit(names.append)
        return {n: np.asarray(file[n][()]) for n in names if isinstance(file[n], h5py.Dataset)}


def _column(cells: Sequence[str]) -> NDArray[Any]:
    for kind in (np.int64, np.float64):
        with suppress(ValueError, OverflowError):
            return np.array([cell or "nan" for cell in cells], dtype=kind)
    return np.array(cells)


def _shape(array: NDArray[Any] | None) -> str:
    return ABSENT if array is None else f"shape {list(array.shape)}"


def _plain(entry: Any) -> object:
    value = entry.item() if isinstance(entry, np.generic) else entry
    return value if isinstance(value, int | float) else str(value)
