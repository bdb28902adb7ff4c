"""Long fractions over one denominator.

Adding long fractions in lowest terms costs a greatest common divisor each time. Their numerators
over a shared denominator add in linear time, and a fraction is only reduced when it is read.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import reduce
from typing import Any

from flint import fmpq, fmpz

from symbellman.exact.coprime import Coprime
from symbellman.exact.field import ONE, Exact, Rational, digits_in


def whole_multiples(values: Mapping[str, Any]) -> tuple[dict[str, Any], Exact]:
    """The values times the least common denominator of the fractions among them, and that."""
    fractions = {key: v for key, v in values.items() if isinstance(v, Rational | Coprime)}
    common = reduce(fmpz.lcm, (value.q for value in fractions.values()), fmpz(1))
    if common == 1 and Coprime not in map(type, fractions.values()):
        return dict(values), ONE
    tops = {key: fmpq(value.p * (common // value.q)) for key, value in fractions.items()}
    return {**values, **tops}, fmpq(common)


class Scaled(Mapping[str, Exact]):
    """`values[state] / scale`, for rational values and a whole scale."""

    def __init__(self, values: Mapping[str, Any], scale: Any = ONE) -> None:
        tops, extra = whole_multiples(values)
        common = bottom = (scale * extra).p
        for top in tops.values():
            if (common := common.gcd(top.p)) == 1:
                break
        self.numerators = tops if common == 1 else {k: fmpq(t.p // common) for k, t in tops.items()}
        self.denominator = fmpq(bottom // common)

    def __getitem__(self, key: str) -> Exact:
        value: Exact = self.numerators[key] / self.denominator
        return value

    def __iter__(self) -> Iterator[str]:
        return iter(self.numerators)

    def __len__(self) -> int:
        return len(self.numerators)

    def __contains__(self, key: object) -> bool:
        return key in self.numerators

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Scaled):
            return (self.denominator, self.numerators) == (other.denominator, other.numerators)
        if not isinstance(other, Mapping) or self.keys() != other.keys():
            return False
        return all(self[key] == value for key, value in other.items())


def over_common(values: Mapping[Any, Exact]) -> tuple[Mapping[Any, Exact], Exact]:
    """The values times some positive scale, and that scale."""
    return (values.numerators, values.denominator) if isinstance(values, Scaled) else (values, ONE)


def are_rational(values: Mapping[Any, Any]) -> bool:
    return isinstance(values, Scaled) or all(isinstance(v, Rational) for v in values.values())


def digits_kept(values: Mapping[Any, Exact]) -> int:
    if isinstance(values, Scaled):
        return sum(map(digits_in, (*values.numerators.values(), values.denominator))) // 2
    return sum(map(digits_in, values.values()))
