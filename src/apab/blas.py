"""Keeps BLAS on one thread where matrices are small.

Waking a second thread costs more than such a product, and tens of milliseconds on a busy machine.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

_controller = cache(ThreadpoolController)


@contextmanager
def one_thread() -> Iterator[None]:
    """For a `with` block, or as a decorator."""
    with _controller().limit(limits=1, user_api="blas"):
        yield
