"""Refusing an answer that will be too large, long before it is."""

from __future__ import annotations

from collections.abc import Mapping

from symbellman.exact import sizes
from symbellman.exact.elements import CONSTANT, Row
from symbellman.exact.field import Polynomial
from symbellman.exact.graphs import reaching
from symbellman.limits import Limit

DETERMINANT = Limit("DETERMINANT_KILOBYTES", 350, "kilobytes")


class Forecast:
    """Watches one solve. A value is seldom smaller than one that it depends on."""

    def __init__(self, edges: Mapping[int, list[int]], shared: bool) -> None:
        """`shared` says that most values will have no denominator of their own."""
        self._edges, self._shared = edges, shared
        self._held = 0.0
        self._worth_a_look = float(sizes.SMALL)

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
            self._expect(size, size, list(component))

    def add(self, members: list[int], top: float, bottom: float) -> None:
        """Count a component's values, whose two parts have about so many bytes."""
        self._expect(top, bottom, members)
        self._held += self._each(top, bottom) * len(members) + bottom
        sizes.check_answer(max(top, bottom), self._held)

    def _each(self, top: float, bottom: float) -> float:
        return top + (bottom / 4 if self._shared else bottom)

    def _expect(self, top: float, bottom: float, members: list[int]) -> None:
        if (size := self._each(top, bottom)) > self._worth_a_look:
            self._worth_a_look = 1.2 * size
            ahead = len(reaching(self._edges, members))
            sizes.check_answer(max(top, bottom), self._held + size * ahead)
