"""Long rational functions in Python syntax, printed by FLINT with no tree in between."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache

from flint import fmpz_mpoly_ctx

from symbellman.exact import sizes
from symbellman.exact.field import Polynomial, Rational, RationalFunction, Ring
from symbellman.limits import Limit

PRINTED = Limit("PRINTED_MEGABYTES", 1_000, "megabytes")

_DIGITS_IN_A_BYTE = 2.4


def check_printable(values: Iterable[object]) -> None:
    """Text takes more room than the values do, and cannot share their denominators."""
    size = 0.0
    for value in values:
        if isinstance(value, RationalFunction):
            size += sizes.size_of(value.top) + sizes.size_of(value.bottom)
        elif isinstance(value, Rational):
            size += value.height_bits() / 4
    PRINTED.check(size * _DIGITS_IN_A_BYTE / 1e6, "The text of the exact answer", sizes.ADVICE)


def expanded_text(value: RationalFunction) -> str:
    """Expanded above and below, in falling powers."""
    side = -1 if value.bottom.coefficient(len(value.bottom) - 1) < 0 else 1
    top, bottom = (_text(part * side, value.ring) for part in (value.top, value.bottom))
    return top if value.bottom.is_one() else f"({top})/({bottom})"


def _text(polynomial: Polynomial, ring: Ring) -> str:
    context, places = _with_blanks(len(ring.names))
    text = str(polynomial.project_to_context(context, places))
    return text.replace("^", "**").format(*ring.names)


@cache
def _with_blanks(count: int) -> tuple[fmpz_mpoly_ctx, dict[str | int, str | int]]:
    """FLINT takes only ASCII names, so it prints {0}, {1}, ... in their place."""
    places = range(count)
    return fmpz_mpoly_ctx.get([f"{{{i}}}" for i in places], "lex"), {i: i for i in places}
