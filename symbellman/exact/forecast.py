"""Refusing an answer that will be too large, long before it is."""

from __future__ import annotations

from collections.abc import Mapping

from symbellman.exact import sizes
from symbellman.exact.elements import CONSTANT, Row
from symbellman.exact.graphs import reaching
from symbellman.limits import Limit

DETERMINANT = Limit("DETERMINANT_KILOBYTES", 350, "kilobytes")


class Forecast:
    """Watches one solve. A value is seldom smaller than one that it depends on."""

    def __init__(self, edges: Mapping[int, list[int]]) -> None:
        self._edges = edges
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
                # Work on a wide row costs as much as on a larger determinant with a narrow one.
                effort = size * max(1, others / 8)
                DETERMINANT.check(effort / 1e3, "The determinant of the equations", sizes.ADVICE)
            self._expect(2 * size, list(component))

    def add(self, members: list[int], size: float) -> None:
        """Count the values of a component, each of about this many bytes."""
        self._expect(size, members)
        self._held += size * len(members)
        sizes.check_answer(size / 2, self._held)

    def _expect(self, size: float, members: list[int]) -> None:
        if size > self._worth_a_look and size * len(self._edges) > sizes.ANSWER.value * 1e5:
            self._worth_a_look = 1.2 * size
            sizes.check_answer(size / 2, self._held + size * len(reaching(self._edges, members)))
