"""Comparing a high power with a target, without logarithms and without forming the power."""

from __future__ import annotations

from symbellman.exact.field import Exact, Rational, digits_in
from symbellman.exact.numbers import floor, magnitude, sign

_FORMED_DIGITS = 2000


def _scaled_power(base: int, exponent: int, unit: int, upward: bool) -> int:
    """(base/unit)^exponent in units of 1/unit, with every product rounded the same way."""
    side, result = -1 if upward else 1, unit
    while exponent:
        if exponent % 2:
            result = side * (side * result * base // unit)
        base, exponent = side * (side * base * base // unit), exponent // 2
    return result


def compare_power(base: Exact, exponent: int, target: Exact) -> int:
    """The sign of base^exponent - target, for 0 ≤ base ≤ 1 and a positive target."""
    places = 40 + len(str(exponent)) - min(magnitude(target), 0)
    while digits_in(base) * exponent > max(places, _FORMED_DIGITS):
        unit = 10**places
        low = int(floor(base * unit))
        if sign(Rational(_scaled_power(low, exponent, unit, False), unit) - target) > 0:
            return 1
        if (
            sign(Rational(_scaled_power(min(low + 1, unit), exponent, unit, True), unit) - target)
            < 0
        ):
            return -1
        places *= 4
    return sign(base**exponent - target)


def least_power(base: Exact, target: Exact) -> int:
    """The least k with base^k ≤ target, for 0 ≤ base < 1 and a positive target."""
    too_few, enough = -1, 1
    while compare_power(base, enough, target) > 0:
        too_few, enough = enough, 2 * enough
    while enough - too_few > 1:
        middle = (too_few + enough) // 2
        if compare_power(base, middle, target) > 0:
            too_few = middle
        else:
            enough = middle
    return enough
