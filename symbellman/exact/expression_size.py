"""Refusing an expression whose value would be absurdly large, before it is formed."""

from __future__ import annotations

from math import comb
from typing import Any

from symbellman import limits
from symbellman.exact.field import Exact, Rational, RationalFunction, digits_in

_SHORT_BITS = 64


def shape_of(value: Exact) -> tuple[int, int, int]:
    """Terms, degree, and the digits of the longest coefficient."""
    if not isinstance(value, RationalFunction):
        return 1, 0, digits_in(value) // 2
    parts = (value.top, value.bottom)
    return (
        max(map(len, parts)),
        int(max(part.total_degree() for part in parts)),
        max(c.bit_length() for part in parts for c in part.coeffs()) * 3 // 10,
    )


def check_size(terms: int, degree: int, digits: float, subject: str) -> None:
    limits.EXPRESSION_DEGREE.check(degree, subject)
    limits.EXPRESSION_TERMS.check(terms, subject)
    limits.EXPRESSION_DIGITS.check(digits * max(1, terms // 100), subject)


def _is_short(value: object) -> bool:
    return isinstance(value, Rational) and value.height_bits() < _SHORT_BITS


def check_product(left: Any, right: Any) -> None:
    if _is_short(left) and _is_short(right):
        return
    if isinstance(left, Exact) and isinstance(right, Exact):
        (terms, degree, digits), (more, higher, longer) = shape_of(left), shape_of(right)
        count = len({*generators_of(left), *generators_of(right)})
        terms = min(terms * more, comb(degree + higher + count, count))
        check_size(terms, degree + higher, digits + longer, "the expression")


def generators_of(value: Exact) -> list[str]:
    return value.generators if isinstance(value, RationalFunction) else []
