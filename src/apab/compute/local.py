"""Jobs on this machine: in this process, or in as many others as `workers` says."""

import atexit
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import TypeVar

from apab.compute.waiting import as_finished
from apab.errors import ApabError, InputError
from apab.numeric import Progress, in_turn
from apab.spec.compute import ComputeSettings

_Job = TypeVar("_Job")
_Answer = TypeVar("_Answer")

_MOST_WORKERS_ON_WINDOWS = 61


class LocalBackend:
    def __init__(self, settings: ComputeSettings) -> None:
        self._workers = settings.workers or 1
        if sys.platform == "win32" and self._workers > _MOST_WORKERS_ON_WINDOWS:
            remedy = f"Windows allows {_MOST_WORKERS_ON_WINDOWS}; use that many, or backend: dask."
            raise InputError("compute.workers", self._workers, remedy)
        # Each call has a pool to itself, so that stopping one call does not stop another.
        self._idle: list[_Pool] = []

    def __call__(
        self, function: Callable[[_Job], _Answer], jobs: Sequence[_Job], progress: Progress, /
    ) -> list[_Answer]:
        if self._workers == 1 or len(jobs) < 2:
            return in_turn(function, jobs, progress)
        try:
            pool = self._idle.pop()
        except IndexError:
            pool = _Pool(self._workers)
        try:
            answers = pool.map(function, jobs, progress)
        except BaseException as error:
            pool.stop()
            if isinstance(error, BrokenExecutor):
                remedy = "if it ran out of memory, lower compute.workers."
                raise ApabError(f"A worker process ended unexpectedly; {remedy}") from error
            raise
        self._idle.append(pool)
        return answers


class _Pool:
    def __init__(self, workers: int) -> None:
        # Forking is unsafe in a process with threads, such as the MCP server.
        context = multiprocessing.get_context("spawn")
        theirs, self._lifeline = context.Pipe(duplex=False)
        self._executor = ProcessPoolExecutor(workers, context, _end_with, (theirs,))
        # Left to the garbage collector at exit, an idle pool prints a traceback.
        atexit.register(self._executor.shutdown)

    def map(
        self, function: Callable[[_Job], _Answer], jobs: Sequence[_Job], progress: Progress
    ) -> list[_Answer]:
        futures = [self._executor.submit(function, job) for job in jobs]
        for future in filter(None, as_finished(futures, progress)):
            future.result()
        return [future.result() for future in futures]

    def stop(self) -> None:
        self._lifeline.close()
        self._executor.shutdown()


def _end_with(lifeline: Connection) -> None:
    """Make this worker exit, even in the middle of a job, once its parent stops it or dies."""

    def watch() -> None:
        with suppress(EOFError):
            lifeline.recv()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
