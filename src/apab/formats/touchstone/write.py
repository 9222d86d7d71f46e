"""Writing Touchstone, in the oldest form that holds the network, which most programs read."""

import re
from collections.abc import Iterable

import numpy as np

from apab.formats.digits import encode_rows
from apab.network import Network
from apab.numeric import Complexes

_NUMBERS_PER_LINE = 8
# Comments that readers take for HFSS's data.
_DIRECTIVE = re.compile(r"(gamma|port impedance)", re.IGNORECASE)


def encode_touchstone(network: Network, comments: Iterable[str] = ()) -> bytes:
    """The bytes of a .sNp file, with every digit of `network`.

    Version 1 serves one real reference impedance, and version 2 one for each port. The standard
    has no place for complex or changing ones, so those go in comments, as HFSS writes them.
    """
    ports, z0 = network.S.shape[1], network.z0
    fixed = bool(np.all(z0 == z0[0].real))
    version_2 = fixed and bool(np.any(z0 != z0[0, 0]))
    lines = [
        f"! {'(note) ' if _DIRECTIVE.match(line) else ''}{line}"
        for comment in ([comments] if isinstance(comments, str) else comments)
        for line in comment.splitlines()
    ]
    if version_2:
        lines += [
            "[Version] 2.0",
            "# Hz S RI",
            f"[Number of Ports] {ports}",
            *(["[Two-Port Data Order] 21_12"] if ports == 2 else []),
            f"[Number of Frequencies] {len(network.freq_hz)}",
            f"[Reference] {' '.join(map(repr, z0[0].real.tolist()))}",
            "[Network Data]",
        ]
    elif fixed:
        lines.append(f"# Hz S RI R {float(z0[0, 0].real)!r}")
    else:
        lines += ["! Data is not renormalized: each point has its own port impedances", "# Hz S RI"]
    parts = ["\n".join(lines).encode("ascii", errors="backslashreplace")]
    for freq_hz, matrix, impedances in zip(network.freq_hz.tolist(), network.S, z0, strict=True):
        # A two-port alone is written by columns, on one line: S11, S21, S12, S22.
        first, *rest = _in_lines(matrix.T.reshape(1, -1) if ports == 2 else matrix)
        parts.append(encode_rows([[freq_hz, *first], *rest], b" ", b"\n  "))
        if not fixed:
            parts.append(b"! Port Impedance " + encode_rows(_in_pairs(impedances[None]), b" "))
    return b"\n".join([*parts, b"[End]\n" if version_2 else b""])


def _in_lines(matrix: Complexes) -> list[list[float]]:
    """Each row starts a line."""
    starts = range(0, 2 * matrix.shape[1], _NUMBERS_PER_LINE)
    return [row[start : start + _NUMBERS_PER_LINE] for row in _in_pairs(matrix) for start in starts]


def _in_pairs(matrix: Complexes) -> list[list[float]]:
    return list(np.ascontiguousarray(matrix, dtype=complex).view(float).tolist())
