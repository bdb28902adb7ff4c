"""Progress on standard error, for work that has lasted over a second."""

from __future__ import annotations

import sys
import time
from typing import Any, Self

_DELAY = 1.0
_SECONDS_BETWEEN_LINES = 5.0


class DelayedBar:
    def __init__(self) -> None:
        self._next = time.monotonic() + _DELAY
        self._bar: Any = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.clear()

    def clear(self) -> None:
        """Take the bar off the screen before results are printed."""
        if self._bar is not None:
            self._bar.stop()
        self._bar, self._next = None, time.monotonic() + _DELAY

    def update(self, task: str, done: int, total: int | None) -> None:
        if (now := time.monotonic()) < self._next:
            return
        if not sys.stderr.isatty():
            self._next = now + _SECONDS_BETWEEN_LINES
            print(f"{task}: {done:,}" + (f" of {total:,}" if total else ""), file=sys.stderr)
            return
        self._next = now + 0.1
        if self._bar is None:
            from rich.console import Console
            from rich.progress import BarColumn, MofNCompleteColumn, Progress

            columns = ("{task.description}", BarColumn(), MofNCompleteColumn())
            self._bar = Progress(*columns, console=Console(stderr=True), transient=True)
            self._bar.add_task(task)
            self._bar.start()
        self._bar.tasks[0].total = total
        self._bar.update(self._bar.task_ids[0], description=task, completed=done)
