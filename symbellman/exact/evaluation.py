"""The exact value of written mathematics."""

from __future__ import annotations

import operator
from collections.abc import Mapping
from functools import reduce
from math import comb
from typing import Any

from flint import fmpq

from symbellman import limits
from symbellman.errors import InputError, excerpt
from symbellman.exact import numbers
from symbellman.exact.field import (
    ONE,
    ZERO,
    Exact,
    Rational,
    RationalFunction,
    digits_in,
    parameters_of,
    symbol,
)
from symbellman.syntax.text import TextPrinter
from symbellman.syntax.tree import (
    Call,
    Expr,
    Group,
    Name,
    Negation,
    Number,
    Power,
    Product,
    Quotient,
    Sum,
)

_FACTORABLE_BITS = 128
_SHORT_BITS = 64
_LONG_SUM = 32


class NeedsValueError(InputError):
    """A parameter stands in an exponent or a function, where only a number keeps things exact."""

    def __init__(self, names: list[str]) -> None:
        self.names = names
        super().__init__(
            f"'{names[0]}' is in an exponent or a function, so it needs a value. "
            f"Give it one under 'parameters', or with --set {names[0]}=VALUE"
        )


class Evaluator:
    """Names take their value from `values`, or stay symbols.

    A subclass gives meaning to more kinds of node through `other`, and may return any type that
    has arithmetic with exact values.
    """

    def __init__(self, values: Mapping[str, Exact] | None = None) -> None:
        self.values = values or {}

    def __call__(self, expr: Expr) -> Any:
        match expr:
            case Number():
                return self.number(expr)
            case Name(text):
                return self.name(text)
            case Group(inner):
                return self(inner)
            case Negation(operand):
                return -self(operand)
            case Sum(terms):
                return self._sum(terms)
            case Product(factors):
                return reduce(self.multiply, map(self, factors))
            case Quotient(top, bottom):
                return self.divide(self(top), self(bottom))
            case Power(base, exponent):
                return self.power(self(base), self(exponent))
            case Call(function, args):
                return self.call(function, args)
        return self.other(expr)

    def _sum(self, terms: tuple[Expr, ...]) -> Any:
        """A long sum goes by halves, since each addition copies all the terms so far."""
        if (half := len(terms) // 2) < _LONG_SUM // 2:
            return reduce(self.add, map(self, terms))
        return self.add(self._sum(terms[:half]), self._sum(terms[half:]))

    def number(self, literal: Number) -> Any:
        return fmpq(*literal.ratio)

    def name(self, text: str) -> Any:
        return self.values[text] if text in self.values else symbol(text)

    def add(self, left: Any, right: Any) -> Any:
        return operator.add(left, right)

    def multiply(self, left: Any, right: Any) -> Any:
        return operator.mul(left, right)

    def divide(self, top: Any, bottom: Any) -> Any:
        if not bottom:
            raise InputError("this divides by zero")
        return self.multiply(top, ONE / bottom)

    def power(self, base: Any, exponent: Any) -> Any:
        return power(base, exponent)

    def call(self, function: str, args: tuple[Expr, ...]) -> Any:
        if function == "tuple":
            raise InputError("a comma is out of place. Write decimals with a point")
        values = [self(arg) for arg in args]
        if function in ("max", "min"):
            return (numbers.largest if function == "max" else numbers.smallest)(_numbers(values))
        if function not in _FUNCTIONS or len(values) != 1:
            raise InputError(f"{function} takes one number")
        return _FUNCTIONS[function](_numbers(values)[0])

    def other(self, expr: Expr) -> Any:
        raise InputError(f"'{excerpt(TextPrinter()(expr))}' is not a value")


class BoundedEvaluator(Evaluator):
    """For text from outside: refuses a result that would be absurdly large, before forming it."""

    def add(self, left: Any, right: Any) -> Any:
        if not (_is_polynomial(left) and _is_polynomial(right)):
            _check_product(left, right)  # the denominators multiply
        return left + right

    def multiply(self, left: Any, right: Any) -> Any:
        _check_product(left, right)
        return left * right

    def divide(self, top: Any, bottom: Any) -> Any:
        if isinstance(bottom, RationalFunction) and len(bottom.top) > 1:
            # Clearing each root from below takes a product of two sums that double in length.
            roots = sum(name.startswith("sqrt(") for name in bottom.generators)
            limits.EXPRESSION_TERMS.check(min(4, len(bottom.top)) ** roots / 16, "the expression")
        return super().divide(top, bottom)


def value_of(expr: Expr, values: Mapping[str, Exact] | None = None) -> Exact:
    value: Exact = BoundedEvaluator(values)(expr)
    return value


def _is_polynomial(value: object) -> bool:
    return isinstance(value, RationalFunction) and value.bottom.is_constant()


def _shape(value: Exact) -> tuple[int, int, int]:
    """Terms, degree, and the digits of the longest coefficient."""
    if not isinstance(value, RationalFunction):
        return 1, 0, digits_in(value) // 2
    parts = (value.top, value.bottom)
    return (
        max(map(len, parts)),
        int(max(part.total_degree() for part in parts)),
        max(c.bit_length() for part in parts for c in part.coeffs()) * 3 // 10,
    )


def _check_size(terms: int, degree: int, digits: float, subject: str) -> None:
    limits.EXPRESSION_DEGREE.check(degree, subject)
    limits.EXPRESSION_TERMS.check(terms, subject)
    limits.EXPRESSION_DIGITS.check(digits * max(1, terms // 100), subject)


def _is_short(value: object) -> bool:
    return isinstance(value, Rational) and value.height_bits() < _SHORT_BITS


def _check_product(left: Any, right: Any) -> None:
    if _is_short(left) and _is_short(right):
        return
    if isinstance(left, Exact) and isinstance(right, Exact):
        (terms, degree, digits), (more, higher, longer) = _shape(left), _shape(right)
        count = len({*_generators(left), *_generators(right)})
        terms = min(terms * more, comb(degree + higher + count, count))
        _check_size(terms, degree + higher, digits + longer, "the expression")


def _generators(value: Exact) -> list[str]:
    return value.generators if isinstance(value, RationalFunction) else []


def _numbers(values: list[Exact]) -> list[Exact]:
    if names := [name for value in values for name in parameters_of(value)]:
        raise NeedsValueError(names)
    return values


def _rational(value: Exact, role: str) -> Rational:
    if isinstance(_numbers([value])[0], RationalFunction):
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
    terms, degree, digits = _shape(base)
    _check_size(1, degree * count, max(digits, 0.3) * count, "the power")
    width = len(_generators(base))
    spread = min(comb(count + terms - 1, terms - 1), comb(degree * count + width, width))
    _check_size(spread, 0, max(digits, 0.3) * count, "the power")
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


_FUNCTIONS = {"sqrt": _square_root, "log": _logarithm, "exp": _exponential, "abs": numbers.absolute}
