"""Long loops report here; whoever wants to show progress installs a listener."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Listener = Callable[[str, int, int | None], None]

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


def report(task: str, done: int, total: int | None = None) -> None:
    if listener := _listener.get():
        listener(task, done, total)


@contextmanager
def listening(listener: Listener | None) -> Iterator[None]:
    """None silences the parts of a job that reports its own progress."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)
