"""The explicit inverse, formed only when it is to be shown. Solving never needs it."""

from __future__ import annotations

from collections.abc import Sequence

from symbellman import progress
from symbellman.exact.field import ONE, ZERO, Exact

Rows = Sequence[Sequence[Exact]]


def invert(matrix: Rows) -> tuple[Exact, list[list[Exact]] | None]:
    """The determinant and the inverse, which is None if the matrix is singular."""
    size = len(matrix)
    rows = [[*row, *(ONE if j == i else ZERO for j in range(size))] for i, row in enumerate(matrix)]
    determinant = ONE
    for i in range(size):
        progress.report("Inverting", i, size)
        chosen = next((j for j in range(i, size) if rows[j][i]), None)
        if chosen is None:
            return ZERO, None
        rows[i], rows[chosen] = rows[chosen], rows[i]
        pivot = rows[i][i]
        determinant *= pivot if chosen == i else -pivot
        rows[i] = [entry / pivot for entry in rows[i]]
        for j, row in enumerate(rows):
            if j != i and (weight := row[i]):
                rows[j] = [a - weight * b if b else a for a, b in zip(row, rows[i], strict=True)]
    return determinant, [row[size:] for row in rows]
