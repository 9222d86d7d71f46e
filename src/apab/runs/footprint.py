"""What a tool call touches. The store and the workspace note it, so that no tool has to."""

import hashlib
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from stat import S_ISREG
from typing import Any, NamedTuple

from apab.runs.records import Maker

_SETTLED_NS = 3e9
"""Longer than the tick of any file system's clock, within which an edit leaves no mark."""


class Stamp(NamedTuple):
    """Changes when a file does."""

    inode: int
    size: int
    modified_ns: int
    changed_ns: int

    @property
    def settled(self) -> bool:
        """Whether it is old enough that any edit from now on would change it."""
        return time.time_ns() - max(self.modified_ns, self.changed_ns) > _SETTLED_NS


@dataclass
class Footprint:
    used: set[str] = field(default_factory=set)
    stored: dict[str, tuple[dict[str, Any], bytes | None]] = field(default_factory=dict)
    makers: dict[str, Maker[bytes] | None] = field(default_factory=dict)
    read: dict[tuple[str, Path], Stamp | None] = field(default_factory=dict)
    """By the path as it was given and as it was resolved: the file's stamp before the call."""
    written: dict[tuple[str, Path], Stamp | None] = field(default_factory=dict)
    artifacts: list[Path] = field(default_factory=list)
    named_a_path: bool = False
    """True even if the path was refused."""
    consulted_run: bool = False
    """Whether the result may depend on the project file, or on this or another run."""


_watched: ContextVar[Footprint] = ContextVar("footprint")


@contextmanager
def watching(footprint: Footprint) -> Iterator[None]:
    token = _watched.set(footprint)
    try:
        yield
    finally:
        _watched.reset(token)


def current() -> Footprint:
    """The running call's footprint or, outside a call, one that nobody will read."""
    return _watched.get(None) or Footprint()


def stamp(path: Path) -> Stamp | None:
    """None unless `path` is an ordinary file."""
    try:
        status = path.stat()
    except OSError:
        return None
    if not S_ISREG(status.st_mode):
        return None
    return Stamp(status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def current_digest(path: Path) -> str | None:
    """As `file_digest`, but a file that stays as it is is read once. None if there is no file."""
    if (now := stamp(path)) is None:
        return None
    return _settled_digest(path, now) if now.settled else file_digest(path)


@lru_cache(maxsize=256)
def _settled_digest(path: Path, _: Stamp) -> str:
    return file_digest(path)
