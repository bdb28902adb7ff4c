"""Powers, roots, logarithms and exponentials of exact values."""

from __future__ import annotations

from math import comb

from flint import fmpq

from symbellman import limits
from symbellman.errors import InputError
from symbellman.exact import numbers
from symbellman.exact.expression_size import check_size, generators_of, shape_of
from symbellman.exact.field import (
    ONE,
    ZERO,
    Exact,
    Rational,
    RationalFunction,
    parameters_of,
    symbol,
)

_FACTORABLE_BITS = 128


class NeedsValueError(InputError):
    """A parameter stands in an exponent or a function, where only a number keeps things exact."""

    def __init__(self, names: list[str]) -> None:
        self.names = names
        super().__init__(
            f"'{names[0]}' is in an exponent or a function, so it needs a value. "
            f"Give it one under 'parameters', or with --set {names[0]}=VALUE"
        )


def require_numbers(values: list[Exact]) -> list[Exact]:
    if names := [name for value in values for name in parameters_of(value)]:
        raise NeedsValueError(names)
    return values


def _rational(value: Exact, role: str) -> Rational:
    if isinstance(require_numbers([value])[0], RationalFunction):
        raise InputError(f"{role} must be a rational number")
    assert isinstance(value, Rational)
    return value


def power(base: Exact, exponent: Exact) -> Exact:
    exponent = _rational(exponent, "an exponent")
    if exponent.q == 2:
        base, exponent = _square_root(base), exponent * 2
    if exponent.q != 1:
        raise InputError("an exponent must be a whole number or a half")
    if not base and exponent < 0:
        raise InputError("this divides by zero")
    if base in (0, 1, -1):
        return ONE if not exponent or (base and exponent.p % 2 == 0) else base
    count = min(abs(int(exponent.p)), 10**12)
    terms, degree, digits = shape_of(base)
    check_size(1, degree * count, max(digits, 0.3) * count, "the power")
    width = len(generators_of(base))
    spread = min(comb(count + terms - 1, terms - 1), comb(degree * count + width, width))
    check_size(spread, 0, max(digits, 0.3) * count, "the power")
    return base ** int(exponent.p)


def _prime_powers(value: Exact, function: str) -> list[tuple[int, int]]:
    number = _rational(value, f"the argument of {function}")
    if number <= 0:
        raise InputError(f"{function} needs a positive number")
    if number.height_bits() > _FACTORABLE_BITS:
        raise InputError(f"the argument of {function} has too many digits")
    above, below = number.p.factor(), number.q.factor()
    return [(int(p), n) for p, n in above] + [(int(p), -n) for p, n in below]


def _square_root(value: Exact) -> Exact:
    root = ONE if value else ZERO
    for prime, count in _prime_powers(value, "sqrt") if value else ():
        root *= fmpq(prime) ** (count // 2) * symbol(f"sqrt({prime})") ** (count % 2)
    return root


def _logarithm(value: Exact) -> Exact:
    return sum((symbol(f"log({p})") * n for p, n in _prime_powers(value, "log")), ZERO)


def _exponential(value: Exact) -> Exact:
    number = _rational(value, "the argument of exp")
    limits.EXPRESSION_DEGREE.check(int(number.q), "the power of e")
    return power(symbol(f"exp({1 / fmpq(number.q)})"), fmpq(number.p))


FUNCTIONS = {"sqrt": _square_root, "log": _logarithm, "exp": _exponential, "abs": numbers.absolute}
