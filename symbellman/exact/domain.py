"""The set of parameter values that a model allows, and the signs that hold throughout it.

Linear conditions are handled exactly, by Fourier-Motzkin elimination. A polynomial in one
parameter is signed by isolating its roots; one in several, by its Bernstein coefficients, and
failing that by a sample from each piece of its domain. A sign that is reported always holds. One
that cannot be proved is reported as unknown.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain, product
from typing import NamedTuple

from symbellman.exact import algebraic, numbers, roots, sampling
from symbellman.exact.bernstein import ANY_SIGN as ANY_SIGN
from symbellman.exact.bernstein import Bound as Bound
from symbellman.exact.bernstein import Signs as Signs
from symbellman.exact.bernstein import bernstein_signs
from symbellman.exact.field import (
    ONE,
    Exact,
    Rational,
    RationalFunction,
    coefficients,
    common_ring,
    denominator,
    factored,
    numerator,
    parameters_of,
    substituted,
)

_ALLOWED = {">": frozenset((1,)), "≥": frozenset((0, 1)), "≠": frozenset((-1, 1))}
_PROOF_STEPS = 400
_SAMPLED_NAMES, _SAMPLED_TERMS = 5, 60


class Condition(NamedTuple):
    """`value > 0`, `value ≥ 0` or `value ≠ 0`."""

    value: Exact
    relation: str

    def holds_at(self, point: dict[str, Exact]) -> bool:
        try:
            return numbers.sign(substituted(self.value, point)) in _ALLOWED[self.relation]
        except ZeroDivisionError:
            return False

    def holds_near(self, point: algebraic.Real | None, side: int) -> bool:
        """For a condition on one parameter: whether it holds below, at or above a point."""
        return algebraic.sign_near(self.value, point, side) in _ALLOWED[self.relation]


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
    def __init__(self, conditions: Iterable[Condition] = (), wider: Domain | None = None) -> None:
        """`wider` contains this domain, so the signs proved there need no second proof."""
        self._wider = wider
        self.conditions = tuple(
            condition
            for condition in dict.fromkeys(conditions)
            if parameters_of(condition.value) or not condition.holds_at({})
        )
        self._signs: dict[Exact, Signs] = {}
        self._refined: dict[Exact, Signs] = {}
        self._projections: dict[str, tuple[list[Bound], list[Bound], Domain]] = {}

    def where(self, *conditions: Condition) -> Domain:
        return Domain((*self.conditions, *conditions), self)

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
        domain = self.around([name])
        while others := [other for other in domain.names if other != name]:
            domain = domain._project(others[-1])[2]
        lower, upper, _ = domain._project(name)
        return lower[0] if lower else None, upper[0] if upper else None

    def around(self, names: Iterable[str]) -> Domain:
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

    def inner_point(self) -> dict[str, Exact] | None:
        """A point with room around it, or None if there is none. May raise TooHardError."""
        sides = [c.value for c in self.conditions if c.relation != "≠"]
        inner = Domain(Condition(value, ">") for value in sides)
        if inner.is_empty():
            return None
        try:
            return next(sampling.open_samples(sides, [c.value for c in self.conditions]), None)
        except sampling.TooHardError:
            if (found := next(inner.points((), 100), None)) is None:
                raise
            return found

    @cached_property
    def is_solid(self) -> bool:
        """True only if every point of the domain is a limit of inner points."""
        if any(c.relation == "≥" and c not in self._linear for c in self.essential()):
            return False
        return not Domain(Condition(c.value, ">") for c in self._linear).is_empty()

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
        found = self._signs_within(value, [_PROOF_STEPS])
        if len(found) > 1 and value not in self._refined:
            self._refined[value] = found & self.around(parameters_of(value))._closer(value, found)
        return self._refined.get(value, found)

    def _closer(self, value: Exact, found: Signs) -> Signs:
        """A slower look at a value whose sign the quick methods left open."""
        assert isinstance(value, RationalFunction)
        names = {*self.names, *parameters_of(value)}
        if len(names) == 1:
            whole = [value, *(condition.value for condition in self.conditions)]
            if self._linear == list(self.conditions) and not common_ring(whole).has_constants:
                return found
            cuts = [x for part in whole for x in algebraic.zeros_and_poles(part, None, None)]
            return frozenset(
                algebraic.sign_near(value, *place)
                for place in [(None, 1), *product(cuts, (0, 1))]
                if all(condition.holds_near(*place) for condition in self.conditions)
            )
        small = len(names) <= _SAMPLED_NAMES and len(value.top) <= _SAMPLED_TERMS
        if not small or not {-1, 1} <= found:
            return found
        # The domain lies in the closure of this open set, so long as that is not empty.
        inner = [c.value for c in self.conditions if c in self._linear or c.relation == ">"]
        seen: set[int] = set()
        try:
            for point in chain(
                self.points(sorted(names), 8), sampling.open_samples(inner, [value])
            ):
                seen.add(numbers.sign(substituted(numerator(value) * denominator(value), point)))
                if {-1, 1} <= seen:
                    return found
            solid = next(sampling.open_samples(inner), None) is not None
        except sampling.TooHardError:
            return found
        return frozenset((*seen, 0)) if solid else found

    def _signs_within(self, value: Exact, budget: list[int]) -> Signs:
        if not parameters_of(value):
            return frozenset((numbers.sign(value),))
        if value not in self._signs:
            scale, factors = factored(value)
            found = self._product_signs(numbers.sign(scale), dict(factors), budget)
            for allowed, stated in self._products if len(found) > 1 else ():
                left = dict(factors)
                if all(abs(left.get(factor, 0)) >= power for factor, power in stated):
                    for factor, power in stated:
                        left[factor] = abs(left[factor]) - power
                    rest = self._product_signs(numbers.sign(scale), left, budget)
                    found &= {a * b for a in allowed for b in rest}
            self._signs[value] = found & self._stated_signs(value)
        return self._signs[value]

    def _product_signs(
        self, sign: int, powers: dict[RationalFunction, int], budget: list[int]
    ) -> Signs:
        found = frozenset((sign,))
        for factor, power in powers.items():
            if power:
                own = self._factor_signs(factor, budget) - ({0} if power < 0 else set())
                found = frozenset(a * b ** abs(power) for a in found for b in own)
        return found

    @cached_property
    def _products(self) -> list[tuple[set[int], list[tuple[RationalFunction, int]]]]:
        """Each condition on several factors together: the signs it allows, and the factors."""
        found = []
        for value, relation in set(self.conditions) - set(self._linear):
            scale, factors = factored(value)
            allowed = {numbers.sign(scale) * sign for sign in _ALLOWED[relation]}
            if [power for _, power in factors] != [1]:
                found.append((allowed, [(factor, abs(power)) for factor, power in factors]))
        return found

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
        domain = self.around(names)
        stated = domain._stated_signs(factor)
        if self._wider is not None:
            stated &= self._wider.signs(factor)
        if len(factor.generators) == 1:
            low, high = domain.interval(names[0])
            if all(end is None or isinstance(end.value, Rational) for end in (low, high)):
                return stated & _interval_signs(factor, low, high)
        name = names[-1]
        lower, upper, rest = domain._project(name)
        for low, high in product([*lower] or _OPEN, [*upper] or _OPEN):
            if len(stated) > 1 and budget[0] > 0 and (low or high):
                budget[0] -= 1
                stated &= bernstein_signs(
                    coefficients(factor, name), low, high, lambda w: rest._signs_within(w, budget)
                )
        return stated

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
