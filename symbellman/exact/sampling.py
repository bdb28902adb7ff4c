"""A rational point in every open piece into which polynomials cut the space of their parameters.

This is the full-dimensional part of a cylindrical decomposition: over a stretch where no leading
coefficient, discriminant or resultant vanishes, the roots in the next parameter keep their order.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations, pairwise

from symbellman.exact.algebraic import distinct, rational_between, zeros_and_poles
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
_MOST_FACTORS, _MOST_WORK, _MOST_POINTS = 40, 20_000, 1500


class TooHardError(Exception):
    """The decomposition would take too long, so the question stays open."""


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
    if len(moving) > _MOST_FACTORS or (heaviest * len(moving)) ** 2 > 5 * _MOST_WORK:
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
    pending: list[tuple[Point, list[Exact]]] = [({}, list(positive))]
    for _ in range(_MOST_POINTS):
        if not pending:
            return
        point, needed = pending.pop()
        if any(not parameters_of(value) and sign(value) <= 0 for value in needed):
            continue
        if len(point) == len(levels):
            yield point
            continue
        name, cutting = levels[-1 - len(point)]
        cuts = [x for f in cutting for x in zeros_and_poles(substituted(f, point), None, None)]
        for low, high in pairwise([None, *distinct(cuts), None]):
            step: Point = {name: rational_between(low, high)}
            pending.append((point | step, [substituted(v, step) for v in needed]))
    raise TooHardError
