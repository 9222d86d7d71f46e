"""Independent solves side by side. NumPy lets go of the interpreter while it works."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

_WORKERS = min(os.cpu_count() or 1, 4)

_Job = TypeVar("_Job")
_Answer = TypeVar("_Answer")


def side_by_side(
    function: Callable[[_Job], _Answer], jobs: Sequence[_Job], *, large: bool = True
) -> Iterator[_Answer]:
    """The answers in order. Jobs that are not `large` would only queue for the interpreter."""
    if not large or len(jobs) < 2:
        yield from map(function, jobs)
        return
    pool = ThreadPoolExecutor(_WORKERS)
    try:
        yield from pool.map(function, jobs)
    finally:
        pool.shutdown(cancel_futures=True)
