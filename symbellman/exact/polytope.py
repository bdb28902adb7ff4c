"""Linear conditions on the parameters, decided exactly by Fourier-Motzkin elimination."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import product
from typing import NamedTuple

from symbellman.exact import numbers
from symbellman.exact.bernstein import Bound
from symbellman.exact.field import (
    ZERO,
    Exact,
    Rational,
    RationalFunction,
    coefficients,
    denominator,
    parameters_of,
    substituted,
)
from symbellman.exact.inequalities import Condition, names_of, needed
from symbellman.limits import Limit

LINEAR_CONDITIONS = Limit("LINEAR_CONDITIONS", 5_000, "inequalities")


def is_linear(condition: Condition) -> bool:
    value = condition.value
    if not isinstance(value, RationalFunction) or condition.relation == "≠":
        return False
    return not parameters_of(denominator(value)) and all(
        len(parts := coefficients(value, name)) == 2 and not parameters_of(parts[1])
        for name in parameters_of(value)
    )


class Projection(NamedTuple):
    """The bounds on one parameter, and what they leave for the others."""

    lower: list[Bound]
    upper: list[Bound]
    rest: Polytope


class Polytope:
    def __init__(self, conditions: Iterable[Condition]) -> None:
        """Each is linear. One with no parameter is kept only if it fails."""
        self.conditions = tuple(conditions)
        self._projections: dict[str, Projection] = {}

    @cached_property
    def names(self) -> list[str]:
        return names_of(self.conditions)

    def project(self, name: str) -> Projection:
        if name not in self._projections:
            lower: list[Bound] = []
            upper: list[Bound] = []
            rest = []
            for condition in self.conditions:
                if name not in parameters_of(condition.value):
                    rest.append(condition)
                    continue
                offset, slope = coefficients(condition.value, name)
                bound = Bound(-offset / slope, condition.relation == ">")
                (lower if numbers.sign(slope) > 0 else upper).append(bound)
            lower, upper = _tightest(lower, 1), _tightest(upper, -1)
            subject = "combining the linear conditions on the parameters"
            LINEAR_CONDITIONS.check(len(lower) * len(upper), subject, "Assume less")
            rest += needed(
                Condition(high.value - low.value, ">" if low.strict or high.strict else "≥")
                for low, high in product(lower, upper)
            )
            self._projections[name] = Projection(lower, upper, Polytope(dict.fromkeys(rest)))
        return self._projections[name]

    def _without(self, names: Sequence[str]) -> Polytope:
        left = self
        for name in reversed(names):
            left = left.project(name).rest
        return left

    def is_empty(self) -> bool:
        return bool(self._without(self.names).conditions)

    def interval(self, name: str) -> tuple[Bound | None, Bound | None]:
        lower, upper, _ = self._without([n for n in self.names if n != name]).project(name)
        return lower[0] if lower else None, upper[0] if upper else None

    def points(self, names: Sequence[str], count: int) -> Iterator[dict[str, Exact]]:
        """Spread out and the same each time, the most central first. `names` has all its own."""
        layers, left = [], self
        for name in reversed(names):
            lower, upper, left = left.project(name)
            layers.append((name, lower, upper))
        for attempt in range(count):
            point: dict[str, Exact] = {}
            for index, (name, lower, upper) in enumerate(reversed(layers)):
                share = Rational((50 + attempt * (37 + 24 * index) + index) % 100 + 1, 101)
                lows = [substituted(bound.value, point) for bound in lower]
                highs = [substituted(bound.value, point) for bound in upper]
                point[name] = _between(lows, highs, share)
            yield point


def _tightest(bounds: list[Bound], direction: int) -> list[Bound]:
    """Drop each bound that another beats by a constant."""
    if len(bounds) < 2:
        return bounds
    kept: dict[Exact, Bound] = {}
    for bound in bounds:
        at_zero = substituted(bound.value, dict.fromkeys(parameters_of(bound.value), ZERO))
        other = kept.setdefault(varying := bound.value - at_zero, bound)
        lead = direction * numbers.sign(bound.value - other.value)
        if lead > 0 or (lead == 0 and bound.strict):
            kept[varying] = bound
    return list(kept.values())


def _between(lows: list[Exact], highs: list[Exact], share: Rational) -> Exact:
    if lows and highs:
        low = numbers.largest(lows)
        return low + (numbers.smallest(highs) - low) * share
    reach = share / (1 - share)
    if lows or highs:
        return numbers.largest(lows) + reach if lows else numbers.smallest(highs) - reach
    return reach - 1 / (2 * reach)
