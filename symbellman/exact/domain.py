"""The set of parameter values that a model allows, and the signs that hold throughout it.

Linear conditions are handled exactly, by Fourier-Motzkin elimination. A polynomial in one
parameter is signed by isolating its roots; one in several, by its Bernstein coefficients. A sign
that is reported always holds. One that cannot be proved is reported as unknown.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import product
from math import comb
from typing import NamedTuple

from symbellman.exact import numbers, roots
from symbellman.exact.field import (
    ONE,
    ZERO,
    Exact,
    Rational,
    RationalFunction,
    coefficients,
    factored,
    numerator,
    parameters_of,
    substituted,
    symbol,
)

Signs = frozenset[int]
ANY_SIGN: Signs = frozenset((-1, 0, 1))
_ALLOWED = {">": frozenset((1,)), "≥": frozenset((0, 1)), "≠": frozenset((-1, 1))}
_PROOF_STEPS = 400


class Condition(NamedTuple):
    """`value > 0`, `value ≥ 0` or `value ≠ 0`."""

    value: Exact
    relation: str

    def holds_at(self, point: dict[str, Exact]) -> bool:
        try:
            return numbers.sign(substituted(self.value, point)) in _ALLOWED[self.relation]
        except ZeroDivisionError:
            return False


class Bound(NamedTuple):
    value: Exact
    strict: bool


_OPEN: list[Bound | None] = [None]


def _is_linear(condition: Condition) -> bool:
    value = condition.value
    if not isinstance(value, RationalFunction) or condition.relation == "≠":
        return False
    names = parameters_of(value)
    return not parameters_of(value.ring.fraction(value.bottom)) and all(
        len(parts := coefficients(value, name)) == 2 and not parameters_of(parts[1])
        for name in names
    )


class Domain:
    def __init__(self, conditions: Iterable[Condition] = ()) -> None:
        self.conditions = tuple(
            condition
            for condition in dict.fromkeys(conditions)
            if parameters_of(condition.value) or not condition.holds_at({})
        )
        self._signs: dict[Exact, Signs] = {}
        self._projections: dict[str, tuple[list[Bound], list[Bound], Domain]] = {}

    def where(self, *conditions: Condition) -> Domain:
        return Domain((*self.conditions, *conditions))

    @cached_property
    def names(self) -> list[str]:
        return list(dict.fromkeys(n for c in self.conditions for n in parameters_of(c.value)))

    @cached_property
    def _linear(self) -> list[Condition]:
        return [c for c in self.conditions if not parameters_of(c.value) or _is_linear(c)]

    def _project(self, name: str) -> tuple[list[Bound], list[Bound], Domain]:
        """The lower and upper bounds on one parameter, and what they leave for the others."""
        if name not in self._projections:
            lower: list[Bound] = []
            upper: list[Bound] = []
            rest = []
            for condition in self._linear:
                offset, *slope = coefficients(condition.value, name)
                if not slope:
                    rest.append(condition)
                    continue
                bound = Bound(-offset / slope[0], condition.relation == ">")
                (lower if numbers.sign(slope[0]) > 0 else upper).append(bound)
            lower, upper = _tightest(lower, 1), _tightest(upper, -1)
            rest += [
                Condition(high.value - low.value, ">" if low.strict or high.strict else "≥")
                for low, high in product(lower, upper)
            ]
            self._projections[name] = lower, upper, Domain(rest)
        return self._projections[name]

    def interval(self, name: str) -> tuple[Bound | None, Bound | None]:
        """The range that the linear conditions leave for one parameter."""
        domain = self._around([name])
        while others := [other for other in domain.names if other != name]:
            domain = domain._project(others[-1])[2]
        lower, upper, _ = domain._project(name)
        return lower[0] if lower else None, upper[0] if upper else None

    def _around(self, names: Iterable[str]) -> Domain:
        """Only the conditions that bear on these parameters."""
        reached, size = set(names), -1
        linked = [(c, set(parameters_of(c.value))) for c in self.conditions]
        while size != len(reached):
            size = len(reached)
            reached.update(*(used for _, used in linked if used & reached))
        kept = [condition for condition, used in linked if used & reached]
        return self if len(kept) == len(self.conditions) else Domain(kept)

    def is_empty(self) -> bool:
        """True only if it is proved that no point meets the conditions."""
        domain = Domain(self._linear)
        while domain.names:
            domain = domain._project(domain.names[-1])[2]
        if domain.conditions:
            return True
        curved = [c for c in self.conditions if c not in self._linear]
        linear = Domain(self._linear)
        return any(not linear.signs(c.value) & _ALLOWED[c.relation] for c in curved)

    def points(self, names: Iterable[str], count: int = 40) -> Iterator[dict[str, Exact]]:
        """Some points of the domain, spread out and the same each time, the most central first."""
        order = list(dict.fromkeys([*names, *self.names]))
        layers, domain = [], self
        for name in reversed(order):
            lower, upper, domain = domain._project(name)
            layers.append((name, lower, upper))
        for attempt in range(count):
            point: dict[str, Exact] = {}
            for index, (name, lower, upper) in enumerate(reversed(layers)):
                share = Rational((50 + attempt * (37 + 24 * index) + index) % 100 + 1, 101)
                lows = [substituted(bound.value, point) for bound in lower]
                highs = [substituted(bound.value, point) for bound in upper]
                point[name] = _between(lows, highs, share)
            if all(condition.holds_at(point) for condition in self.conditions):
                yield point

    @cached_property
    def _centre(self) -> dict[str, Exact]:
        return next(self.points(()), {})

    def usual_sign(self, value: Exact) -> int:
        """The sign at a central point, for choosing how to write a factor. It proves nothing."""
        point = dict.fromkeys(parameters_of(value), ONE) | self._centre
        return numbers.sign(substituted(numerator(value), point))

    def implies(self, condition: Condition) -> bool:
        return self.signs(condition.value) <= _ALLOWED[condition.relation]

    def sign(self, value: Exact) -> int:
        """The one sign that the value has throughout. Raises UndecidedError otherwise."""
        found = self.signs(value)
        if len(found) != 1:
            raise numbers.UndecidedError(value)
        return next(iter(found))

    def signs(self, value: Exact) -> Signs:
        """Every sign that the value may take where it is defined."""
        return self._signs_within(value, [_PROOF_STEPS])

    def _signs_within(self, value: Exact, budget: list[int]) -> Signs:
        if not parameters_of(value):
            return frozenset((numbers.sign(value),))
        if value not in self._signs:
            scale, factors = factored(value)
            found = frozenset((numbers.sign(scale),))
            for factor, power in factors:
                own = self._factor_signs(factor, budget) - ({0} if power < 0 else set())
                found = frozenset(a * b ** abs(power) for a in found for b in own)
            self._signs[value] = found & self._stated_signs(value)
        return self._signs[value]

    def _stated_signs(self, value: Exact) -> Signs:
        found = ANY_SIGN
        for condition in self.conditions:
            if isinstance(ratio := condition.value / value, Rational):
                found &= {numbers.sign(ratio) * s for s in _ALLOWED[condition.relation]}
        return found

    def _factor_signs(self, factor: RationalFunction, budget: list[int]) -> Signs:
        names = parameters_of(factor)
        if not names:
            return frozenset((numbers.sign(factor),))
        domain = self._around(names)
        stated = domain._stated_signs(factor)
        if len(factor.generators) == 1:
            low, high = domain.interval(names[0])
            if all(end is None or isinstance(end.value, Rational) for end in (low, high)):
                return stated & _interval_signs(factor, low, high)
        name = names[-1]
        lower, upper, rest = domain._project(name)
        for low, high in product([*lower] or _OPEN, [*upper] or _OPEN):
            if len(stated) > 1 and budget[0] > 0 and (low or high):
                budget[0] -= 1
                stated &= rest._bernstein_signs(coefficients(factor, name), low, high, budget)
        return stated

    def _bernstein_signs(
        self, parts: list[Exact], low: Bound | None, high: Bound | None, budget: list[int]
    ) -> Signs:
        """The signs of Σ parts[k] x^k between the bounds, from weights that are never negative."""
        start, end = (low, high) if low else (high, None)
        assert start is not None
        step = end.value - start.value if end else ONE if low else -ONE
        t, shifted = symbol("#"), ZERO
        for part in reversed(parts):
            shifted = shifted * (start.value + step * t) + part
        weights = coefficients(shifted, "#")
        if end:
            degree = len(weights) - 1
            weights = [
                sum((weights[j] * comb(degree - j, k - j) for j in range(k + 1)), ZERO)
                for k in range(degree + 1)
            ]
        each = []
        for weight in weights:
            each.append(self._signs_within(weight, budget))
            if {-1, 1} <= frozenset().union(*each):
                return ANY_SIGN
        vanishes = (
            all(0 in signs for signs in each)
            or (not start.strict and 0 in each[0])
            or (end is not None and not end.strict and 0 in each[-1])
        )
        return frozenset().union(*each) - (set() if vanishes else {0})

    def essential(self) -> list[Condition]:
        """The conditions, less those that the others imply."""
        kept = list(self.conditions)
        for condition in reversed(self.conditions):
            others = [other for other in kept if other != condition]
            if Domain(others).implies(condition):
                kept = others
        return kept


def _tightest(bounds: list[Bound], direction: int) -> list[Bound]:
    """Drop each bound that another beats by a constant."""
    kept: list[Bound] = []
    for bound in bounds:
        for index, other in enumerate(kept):
            if not parameters_of(gap := bound.value - other.value):
                lead = direction * numbers.sign(gap)
                if lead > 0 or (lead == 0 and bound.strict):
                    kept[index] = bound
                break
        else:
            kept.append(bound)
    return kept


def _between(lows: list[Exact], highs: list[Exact], share: Rational) -> Exact:
    if lows and highs:
        low = numbers.largest(lows)
        return low + (numbers.smallest(highs) - low) * share
    reach = share / (1 - share)
    if lows or highs:
        return numbers.largest(lows) + reach if lows else numbers.smallest(highs) - reach
    return reach - 1 / (2 * reach)


def _interval_signs(factor: RationalFunction, low: Bound | None, high: Bound | None) -> Signs:
    polynomial = roots.univariate(factor.top)
    given = [end.value for end in (low, high) if end and isinstance(end.value, Rational)]
    far = roots.root_bound(polynomial) + sum(map(abs, given), Rational(0))
    left, right = given[0] if low else -far, given[-1] if high else far
    if roots.isolate(polynomial, left, right):
        return ANY_SIGN
    closed = [x for x, end in ((left, low), (right, high)) if end and not end.strict]
    return frozenset(numbers.sign(polynomial(x)) for x in ((left + right) / 2, *closed))
