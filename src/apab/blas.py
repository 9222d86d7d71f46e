"""Keeps BLAS on one thread where matrices are small.

Waking a second thread costs more than such a product, and tens of milliseconds on a busy machine.
"""

import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

_LOAD_SCIPYS_BLAS = ("scipy.special", "scipy.linalg")
_lock, _limit, _users, _limited_scipy = threading.Lock(), ExitStack(), 0, False


@cache
def _controller(with_scipy: bool) -> ThreadpoolController:
    """It knows only the libraries loaded before it, and SciPy brings a BLAS of its own."""
    return ThreadpoolController()


@contextmanager
def one_thread() -> Iterator[None]:
    """For a `with` block, or as a decorator. The limit is the process's, so its users share it."""
    global _users, _limited_scipy
    with_scipy = not sys.modules.keys().isdisjoint(_LOAD_SCIPYS_BLAS)
    with _lock:
        if not _users or with_scipy > _limited_scipy:
            _limit.enter_context(_controller(with_scipy).limit(limits=1, user_api="blas"))
            _limited_scipy = with_scipy
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                _limit.close()
