"""Writing files whole or not at all."""

import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from apab.errors import InputError

_PAUSES_S = (0.001, 0.01, 0.03, 0.1, 0.3, 1.0)


def write_atomically(path: Path, content: bytes) -> None:
    """Readers see the old file or the new one, never a part; a link at `path` is not followed."""
    draft = path.with_name(f".{secrets.token_hex(8)}.part")
    try:
        draft.write_bytes(content)
        move(draft, path)
    except BaseException:
        draft.unlink(missing_ok=True)
        raise


def move(source: Path, target: Path) -> None:
    """Rename, waiting a little: Windows refuses while a reader or a virus scanner has a file."""
    for pause_s in _PAUSES_S:
        with suppress(PermissionError):
            source.replace(target)
            return
        time.sleep(pause_s)
    raise PermissionError(f"{target} is read-only, or open in another program; close it there.")


@contextmanager
def create_new(field: str, path: Path) -> Iterator[BinaryIO]:
    """A file that replaces none, and that is removed if it cannot be finished."""
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        file = path.open("xb")
    except FileExistsError:
        remedy = "already exists and was left as it is; remove it, or choose another name."
        raise InputError(field, str(path), remedy) from None
    try:
        with file:
            yield file
    except BaseException:
        path.unlink()
        raise
