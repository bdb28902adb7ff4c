"""Comparing a high power with a target, without forming the power."""

from __future__ import annotations

from flint import ctx

from symbellman.exact.field import Exact, digits_in
from symbellman.exact.numbers import ball_of, sign


def compare_power(base: Exact, exponent: int, target: Exact) -> int:
    """The sign of base^exponent - target, for 0 ≤ base ≤ 1 and a positive target."""
    bits = 200 + 2 * exponent.bit_length()
    while base not in (0, 1) and digits_in(base) * exponent > bits:
        with ctx.workprec(bits):
            difference = ball_of(base) ** exponent - ball_of(target)
        if difference > 0 or difference < 0:  # Each is true only of the whole ball.
            return 1 if difference > 0 else -1
        bits *= 4
    return sign(base ** (min(exponent, 1) if base in (0, 1) else exponent) - target)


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
