"""JSON as it is hashed and as it is appended to a run's files."""

import json
import os
from pathlib import Path

from pydantic_core import to_json

FORMAT_VERSION = 1


def encode(value: object, indent: int | None = None) -> bytes:
    """Strict JSON, even of a rejected call's arguments: NaN becomes the string "NaN"."""
    return to_json(value, indent=indent, inf_nan_mode="strings", fallback=repr)


def canonical(value: object) -> bytes:
    """The same bytes for equal data, whatever the order of its keys."""
    return json.dumps(value, sort_keys=True, separators=(",", ":"), default=repr).encode()


def append_line(path: Path, record: object) -> None:
    with path.open("ab") as file:
        file.write(encode(record) + b"\n")


class JsonList:
    """A file that is a whole JSON list after every append, at a cost that does not grow."""

    _END = b"\n]\n"

    def __init__(self, path: Path) -> None:
        self._path = path
        self._separator = b"\n"
        path.write_bytes(b"[" + self._END)

    def append(self, record: object) -> None:
        with self._path.open("r+b") as file:
            file.seek(-len(self._END), os.SEEK_END)
            file.write(self._separator + encode(record) + self._END)
        self._separator = b",\n"
