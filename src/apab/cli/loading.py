"""Imports make little garbage, yet a quarter of their time goes on looking for it."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def loading() -> Iterator[None]:
    """For a block, or a function, that imports much and computes little."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
