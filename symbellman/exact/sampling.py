"""A rational point in every open piece into which polynomials cut the space of their parameters.

This is the full-dimensional part of a cylindrical decomposition: over a stretch where no leading
coefficient, discriminant or resultant vanishes, the roots in the next parameter keep their order.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import combinations, pairwise
from typing import Any

from flint import fmpq_poly, fmpz_poly

from symbellman.exact.algebraic import distinct, rational_between, roots_between
from symbellman.exact.field import (
    Exact,
    RationalFunction,
    coefficients,
    common_ring,
    factored,
    parameters_of,
    substituted,
)
from symbellman.exact.numbers import sign

Point = dict[str, Exact]
_MOST_FACTORS, _MOST_WORK, _MOST_POINTS = 40, 320, 500


class TooHardError(Exception):
    """The decomposition would take too long, so the question stays open."""


def sign_at(value: Exact, point: Mapping[str, Exact]) -> int:
    """At a point that gives each of its parameters a number. At a pole it is 0."""
    try:
        return sign(substituted(value, point))
    except ZeroDivisionError:
        return 0


def _on_line(factor: RationalFunction, point: Mapping[str, Any]) -> fmpz_poly:
    """With all its parameters but one put in."""
    whole, names = factor.ring.over_rationals(factor.top), factor.ring.names
    line = whole.subs({i: point[name] for i, name in enumerate(names) if name in point})
    terms = {int(sum(powers)): c for powers, c in line.terms()}
    return fmpq_poly([terms.get(n, 0) for n in range(max(terms) + 1)]).numer()


def _factors(values: Iterable[Exact]) -> list[RationalFunction]:
    found = {factor: None for value in values for factor, _ in factored(value)[1]}
    if any(factor.generators != parameters_of(factor) for factor in found):
        raise TooHardError
    return list(found)


def _degree(polynomial: Exact, name: str) -> int:
    return len(coefficients(polynomial, name)) - 1


def _projected(factors: list[RationalFunction], name: str) -> list[RationalFunction]:
    moving = [factor for factor in factors if name in factor.generators]
    heaviest = max((len(f.top) * _degree(f, name) for f in moving), default=0)
    if len(moving) > _MOST_FACTORS or heaviest * len(moving) > _MOST_WORK:
        raise TooHardError
    ring = common_ring(moving)
    tops = [ring.pair(factor)[0] for factor in moving]
    index = ring.names.index(name) if moving else 0
    found: list[Exact] = [factor for factor in factors if factor not in moving]
    found += [coefficients(factor, name)[-1] for factor in moving]
    found += [ring.fraction(top.discriminant(index)) for top in tops if top.degrees()[index] > 1]
    found += [ring.fraction(a.resultant(b, index)) for a, b in combinations(tops, 2)]
    return _factors(found)


def open_samples(positive: Sequence[Exact], others: Sequence[Exact] = ()) -> Iterator[Point]:
    """Points where all of `positive` are, one for each way that `others` can be signed there.

    Sets with no interior are passed over. Raises TooHardError, possibly after some points.
    """
    factors = _factors([*positive, *others])
    remaining = list(dict.fromkeys(name for f in factors for name in f.generators))
    levels = []
    while remaining:
        name = min(remaining, key=lambda n: sum(_degree(f, n) ** 2 * len(f.top) for f in factors))
        remaining.remove(name)
        levels.append((name, [factor for factor in factors if name in factor.generators]))
        factors = _projected(factors, name) if remaining else []
    pending: list[Point] = [{}] if all(parameters_of(v) or sign(v) > 0 for v in positive) else []
    for _ in range(_MOST_POINTS):
        if not pending:
            return
        if len(point := pending.pop()) == len(levels):
            yield point
            continue
        name, cutting = levels[-1 - len(point)]
        known = {*point, name}
        decided = [v for v in positive if name in (own := parameters_of(v)) and known >= {*own}]
        cuts = [x for f in cutting for x in roots_between(_on_line(f, point), None, None)]
        for low, high in pairwise([None, *distinct(cuts), None]):
            longer: Point = {**point, name: rational_between(low, high)}
            if all(sign_at(value, longer) > 0 for value in decided):
                pending.append(longer)
    raise TooHardError
