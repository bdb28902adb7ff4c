"""One job for each variant, on as many cores as are free."""

from __future__ import annotations

import gc
import multiprocessing
import os
import signal
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from typing import Any, TypeVar

from symbellman import progress

T = TypeVar("T")
_JOBS_EACH = 4
"""Fewer jobs than this do not repay starting a process."""
_inherited: list[Callable[[int], Any]] = []


def quietly() -> AbstractContextManager[None]:
    """The bar counts variants, and not the short loops within each."""
    return progress.listening(lambda *_: None)


@contextmanager
def collecting_rarely() -> Iterator[None]:
    """Variants live to the end, and the usual search for garbage would visit them many times."""
    usual = gc.get_threshold()
    gc.set_threshold(usual[0] and max(usual[0], 100_000), *usual[1:])
    try:
        yield
    finally:
        gc.set_threshold(*usual)


def _adopt(job: Callable[[int], Any]) -> None:
    _inherited.append(job)
    gc.freeze()  # Collecting would touch, and so copy, every inherited object.
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent stops the work.


def _run(index: int) -> Any:
    with quietly():
        return _inherited[0](index)


def _results(job: Callable[[int], T], count: int) -> Iterator[T]:
    # A forked process inherits the variants, which cannot be pickled. Forking is safe on Linux.
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else 1
    workers = min(cores, count // _JOBS_EACH)
    if workers < 2 or multiprocessing.current_process().daemon:
        for index in range(count):
            with quietly():
                result = job(index)
            yield result
        return
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("fork"), _adopt, (job,))
    try:
        yield from pool.map(_run, range(count))
    finally:
        pool.shutdown(cancel_futures=True)


def for_each(job: Callable[[int], T], count: int, task: str) -> list[T]:
    """The results of job(0) to job(count - 1), in order."""
    found = []
    for result in _results(job, count):
        found.append(result)
        progress.report(task, len(found), count)
    return found
