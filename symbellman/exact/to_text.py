"""Long values in Python syntax, printed by FLINT with no tree in between."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, partial
from typing import Any

from flint import fmpz_mpoly_ctx

from symbellman import progress
from symbellman.exact import sizes
from symbellman.exact.coprime import as_held, bytes_in
from symbellman.exact.field import Polynomial, RationalFunction, Ring
from symbellman.limits import Limit

PRINTED = Limit("PRINTED_MEGABYTES", 1_000, "megabytes")

Writer = Callable[[Callable[[], Any]], Any]

_DIGITS_IN_A_BYTE = 2.4
_WORTH_DEFERRING = 10**7

_deferring: ContextVar[bool] = ContextVar("deferring", default=False)
_recent: deque[tuple[RationalFunction, str]] = deque(maxlen=6)


@contextmanager
def deferring() -> Iterator[None]:
    """For a writer that streams: a large answer comes as functions that write its pieces."""
    token = _deferring.set(True)
    try:
        yield
    finally:
        _deferring.reset(token)


def writer_for(value_bytes: float) -> Writer:
    """What makes each piece of the values' text at once, or leaves it to a writer that streams.

    Text takes more room than the values do, and cannot share their denominators.
    """
    length = value_bytes * _DIGITS_IN_A_BYTE
    if length > _WORTH_DEFERRING:
        if _deferring.get():
            return lambda piece: piece
        PRINTED.check(length / 1e6, "The text of the exact answer", sizes.ADVICE)
    return lambda piece: piece()


def texts_of(values: Mapping[str, Any], write: Callable[[Any], str]) -> dict[str, Any]:
    held = as_held(values)
    writer = writer_for(bytes_in(held))

    def text(done: int, value: Any) -> str:
        progress.report("Writing the values", done, len(held))
        return write(value)

    return {key: writer(partial(text, n, value)) for n, (key, value) in enumerate(held.items())}


def expanded_text(value: RationalFunction) -> str:
    """Expanded above and below, in falling powers."""
    top = _text(value.top * value.side, value.ring)
    return top if value.bottom.is_one() else f"({top})/({_denominator_text(value)})"


def _denominator_text(value: RationalFunction) -> str:
    """Neighbouring states mostly have the same one."""
    for other, text in tuple(_recent):
        if other.ring is value.ring and other.bottom == value.bottom:
            return text
    _recent.append((value, text := _text(value.bottom * value.side, value.ring)))
    return text


def _text(polynomial: Polynomial, ring: Ring) -> str:
    context, places = _with_blanks(len(ring.names))
    text = str(polynomial.project_to_context(context, places))
    return text.replace("^", "**").format(*ring.names)


@cache
def _with_blanks(count: int) -> tuple[fmpz_mpoly_ctx, dict[str | int, str | int]]:
    """FLINT takes only ASCII names, so it prints {0}, {1}, ... in their place."""
    places = range(count)
    return fmpz_mpoly_ctx.get([f"{{{i}}}" for i in places], "lex"), {i: i for i in places}
