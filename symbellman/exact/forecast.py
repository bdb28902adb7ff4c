"""Refusing an answer that will be too large, long before it is."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from functools import cached_property

from flint import fmpz

from symbellman.exact import sizes
from symbellman.exact.elements import CONSTANT, Element, Row
from symbellman.exact.field import Polynomial
from symbellman.exact.graphs import reaching
from symbellman.limits import Limit

DETERMINANT = Limit("DETERMINANT_KILOBYTES", 350, "kilobytes")

# How many times its present degree a value is trusted to go on growing as it has so far.
_FURTHEST_FORESEEN = 2


class Forecast:
    """Watches one solve. A value's degree grows with the number of states on its way to the end."""

    def __init__(self, edges: Mapping[int, list[int]], groups: list[list[int]]) -> None:
        """`groups` are the components, each after those that it leads to."""
        self._edges, self.groups = edges, groups
        self._held = 0.0
        self._worth_a_look = float(sizes.SMALL)

    @cached_property
    def _depths(self) -> dict[int, int]:
        """For each state, the most states in a chain of components from its own."""
        depths: dict[int, int] = {}
        for members in self.groups:
            below = max((depths.get(j, 0) for i in members for j in self._edges[i]), default=0)
            depths |= dict.fromkeys(members, below + len(members))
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
            self._expect(row[i], degree, size, list(component))

    def add(self, members: list[int], top: Element, bottom: Element) -> None:
        """Count a component's values, of which this is one."""
        above, below = sizes.size_of(top), sizes.size_of(bottom)
        self._expect(top, sizes.degree_of(top), below, members)
        self._held += _each(top, above, below) * len(members) + below
        sizes.check_answer(max(above, below), self._held)

    def _expect(self, like: Element, degree: int, bottom: float, members: list[int]) -> None:
        """Their numerators will be like this one at that degree, and earlier states' larger."""
        top = sizes.size_at_degree(like, degree)
        if (size := _each(like, top, bottom)) > self._worth_a_look:
            self._worth_a_look = 1.2 * size
            own = self._depths[members[0]]
            ahead = reaching(self._edges, members)
            depths = Counter(min(self._depths[i], _FURTHEST_FORESEEN * own) for i in ahead)
            tops = sum(n * sizes.size_at_degree(like, degree * d // own) for d, n in depths.items())
            sizes.check_answer(max(top, bottom), self._held + tops * size / top)


def _each(like: Element, top: float, bottom: float) -> float:
    """The bytes of one value. Most formulas share their denominator with others."""
    return top + (bottom if isinstance(like, fmpz) else bottom / 4)
