"""Refusing an answer that will be too large, long before it is."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping
from functools import cached_property, partial

from flint import fmpz

from symbellman.exact import sizes
from symbellman.exact.elements import CONSTANT, Element, Row
from symbellman.exact.field import Polynomial
from symbellman.exact.graphs import reaching
from symbellman.limits import Limit

DETERMINANT = Limit("DETERMINANT_KILOBYTES", 350, "kilobytes")

# How many times its present degree a value is trusted to go on growing as it has so far.
_FURTHEST_FORESEEN = 4

Veto = Callable[[float], None]
"""A caller's stricter limit. It is told the bytes foreseen for all the values, and may refuse."""


class Forecast:
    """Watches one solve. A value's degree grows with the loops on its way to the end."""

    def __init__(
        self, edges: Mapping[int, list[int]], groups: list[list[int]], veto: Veto | None
    ) -> None:
        """`groups` are the components, each after those that it leads to."""
        self._edges, self.groups, self._veto = edges, groups, veto
        self._held = 0.0
        self._worth_a_look = float(sizes.SMALL)

    @cached_property
    def _depths(self) -> dict[int, int]:
        """For each state, the most states in loops on one way from it. Others add little."""
        depths: dict[int, int] = {}
        for members in self.groups:
            below = max((depths.get(j, 1) for i in members for j in self._edges[i]), default=1)
            depths |= dict.fromkeys(members, below + len(members) * (len(members) > 1))
        return depths

    def meet_pivot(self, i: int, row: Row, component: Mapping[int, Row]) -> None:
        """The pivots grow towards the determinant, whose degree is about that of all the rows."""
        if sizes.size_of(row[i]) > sizes.SMALL / 3:
            matrix = ([e for j, e in r.items() if j != CONSTANT] for r in component.values())
            degree = sum(max(map(sizes.degree_of, entries)) for entries in matrix)
            size = sizes.size_at_degree(row[i], degree)
            # Along a chain a large pivot meets only small entries. Elsewhere the time explodes.
            if (others := len(row.keys() - {i, CONSTANT})) > 1:
                # A wide row costs as much as a larger determinant. One variable costs far less.
                weight = max(1, others / 8) if isinstance(row[i], Polynomial) else others / 32
                effort = size * weight
                DETERMINANT.check(effort / 1e3, "The determinant of the equations", sizes.ADVICE)
            # The values also have the degrees of all that the component leads to.
            degree = degree * self._depths[i] // len(component)
            bottom = sizes.size_at_degree(row[i], degree)
            top = bottom * (1 + _symbols_beyond(row[i], row[CONSTANT]))
            self._expect(row[i], degree, top, bottom, list(component))

    def add(self, members: list[int], top: Element, bottom: Element) -> None:
        """Count a component's values, of which this is one."""
        above, below = sizes.size_of(top), sizes.size_of(bottom)
        self._expect(top, sizes.degree_of(top), above, below, members)
        self._held += _each(top, above, below) * len(members) + below
        sizes.check_answer(max(above, below), self._held)

    def _expect(
        self, like: Element, degree: int, top: float, bottom: float, members: list[int]
    ) -> None:
        """These values will have so many bytes at this degree. Those before them grow as `like`."""
        if (size := _each(like, top, bottom)) > self._worth_a_look:
            self._worth_a_look = 1.2 * size
            own = self._depths[members[0]]
            ahead = reaching(self._edges, members)
            depths = Counter(min(self._depths[i], _FURTHEST_FORESEEN * own) for i in ahead)
            size_at = partial(sizes.size_at_degree, like)
            grown = sum(count * size_at(degree * depth // own) for depth, count in depths.items())
            total = self._held + size * grown / size_at(degree)
            if self._veto:
                self._veto(total)
            sizes.check_answer(max(top, bottom), total)


def _symbols_beyond(pivot: Element, constant: Element) -> int:
    """Each symbol that only the rewards have adds a whole polynomial to a numerator."""
    if not isinstance(pivot, Polynomial):
        return 0
    return sum(a <= 0 < b for a, b in zip(pivot.degrees(), constant.degrees(), strict=True))


def _each(like: Element, top: float, bottom: float) -> float:
    """The bytes of one value. Most formulas share their denominator with others."""
    return top + (bottom if isinstance(like, fmpz) else bottom / 4)
