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
from itertools import takewhile
from typing import Any, TypeVar

from symbellman import progress

T = TypeVar("T")
_JOBS_EACH = 4
"""Fewer jobs than this do not repay starting a process."""
_WORTH_A_HEAD_START = 60
Prepare = Callable[[int], None]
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


@contextmanager
def _pool(job: Callable[[int], Any], workers: int) -> Iterator[ProcessPoolExecutor]:
    # A forked process inherits the variants, which cannot be pickled. Forking is safe on Linux.
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("fork"), _adopt, (job,))
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)


def _head_start(job: Callable[[int], T], count: int, workers: int, prepare: Prepare) -> list[T]:
    """The first jobs, as many as the other cores can do while this one prepares the rest."""
    prepare(ready := count // 6)
    with _pool(job, workers - 1) as pool:
        futures = [pool.submit(_run, index) for index in range(ready)]
        prepare(count)
    return [future.result() for future in takewhile(lambda f: not f.cancelled(), futures)]


def _results(job: Callable[[int], T], count: int, prepare: Prepare | None) -> Iterator[T]:
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else 1
    workers = min(cores, count // _JOBS_EACH)
    alone = workers < 2 or multiprocessing.current_process().daemon
    early: list[T] = []
    if prepare and not alone and count >= _WORTH_A_HEAD_START:
        early = _head_start(job, count, workers, prepare)
    elif prepare:
        prepare(count)
    if alone:
        for index in range(count):
            with quietly():
                result = job(index)
            yield result
        return
    yield from early
    with _pool(job, workers) as pool:
        yield from pool.map(_run, range(len(early), count))


def for_each(
    job: Callable[[int], T], count: int, task: str, prepare: Prepare | None = None
) -> list[T]:
    """The results of job(0) to job(count - 1), in order. `prepare(n)` readies the first n."""
    found = []
    for result in _results(job, count, prepare):
        found.append(result)
        progress.report(task, len(found), count)
    return found
