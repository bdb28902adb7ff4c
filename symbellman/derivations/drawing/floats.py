"""Ranges and conditions in floating point, for drawing. They prove nothing."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from math import inf

from symbellman.exact.domain import Domain
from symbellman.exact.field import ONE, Exact, coefficients, denominator, numerator, parameters_of
from symbellman.exact.inequalities import Condition
from symbellman.exact.numbers import absolute, approximate, largest

_Table = list[list[float]]


def window(low: float, high: float, marks: Sequence[float]) -> tuple[float, float]:
    """A finite range, with some room beyond the outermost marks where it has no end."""
    known = [x for x in (low, *marks, high) if abs(x) != inf] or [0.0]
    margin = (max(known) - min(known)) / 2 or max(abs(known[0]), 1)
    return (
        min(known) - margin if low == -inf else low,
        max(known) + margin if high == inf else high,
    )


def range_of(domain: Domain, name: str, marks: Sequence[float] = ()) -> tuple[float, float]:
    low, high = (
        approximate(bound.value) if bound and not parameters_of(bound.value) else far
        for bound, far in zip(domain.interval(name), (-inf, inf), strict=True)
    )
    return window(low, high, marks)


def _table(polynomial: Exact, x: str, y: str) -> _Table:
    """Its coefficients from the highest powers down, scaled so that a float can hold them."""
    rows = [coefficients(row, y) for row in coefficients(polynomial, x)]
    scale = largest([absolute(c) for row in rows for c in row]) or ONE
    return [[approximate(c / scale) for c in reversed(row)] for row in reversed(rows)]


def _at(table: _Table, x: float, y: float) -> float:
    total = 0.0
    for row in table:
        coefficient = 0.0
        for entry in row:
            coefficient = coefficient * y + entry
        total = total * x + coefficient
    return total


def float_test(conditions: Iterable[Condition], x: str, y: str) -> Callable[[float, float], bool]:
    """Whether a point meets those of the conditions that bound an area in x and y."""
    fractions = [
        (_table(numerator(value), x, y), _table(denominator(value), x, y))
        for value, relation in dict.fromkeys(conditions)
        if relation != "≠" and {*parameters_of(value)} <= {x, y}
    ]

    def holds(a: float, b: float) -> bool:
        for index, (top, bottom) in enumerate(fractions):
            if _at(top, a, b) * _at(bottom, a, b) < 0:
                # The next point is near this one, and will likely fail the same way.
                fractions.insert(0, fractions.pop(index))
                return False
        return True

    return holds
