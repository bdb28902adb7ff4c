"""General square matrices: an inverse to be shown, and the equations that a person typed."""

from __future__ import annotations

from collections.abc import Sequence
from operator import mul
from typing import Any

from flint import fmpq_mat

from symbellman import progress
from symbellman.exact import sizes
from symbellman.exact.elements import CONSTANT, Element, Elements, Row, elements_for
from symbellman.exact.elimination import substitute_back, without
from symbellman.exact.field import ONE, ZERO, Exact, Rational, common_ring
from symbellman.limits import Limit

INVERSE = Limit("INVERSE_MEGABYTES", 100, "megabytes")

Rows = Sequence[Sequence[Exact]]


def invert(matrix: Rows) -> tuple[Exact, list[list[Exact]] | None]:
    """The determinant and the inverse, which is None if the matrix is singular."""
    size = len(matrix)
    _check_size(size, 16)
    kind = elements_for(common_ring(entry for row in matrix for entry in row))
    rows: list[tuple[Row, Element]] = []  # each of [matrix | I], with its scale
    for i, given in enumerate(matrix):
        places = [j for j, entry in enumerate(given) if entry]
        tops, scale = kind.cleared(given[j] for j in places)
        rows.append(({**dict(zip(places, tops, strict=True)), size + i: scale}, scale))

    originals = [row for row, _ in rows]
    degree = sum(max(map(sizes.degree_of, row.values())) for row, _ in rows)
    determinant = ONE
    for i in range(size):
        progress.report("Inverting", i, 2 * size)
        # An entry such as sqrt(3)² - 3 shows that it is zero only as an exact value.
        pivots = ((j, kind.join(r[i], s)) for j, (r, s) in enumerate(rows) if j >= i and i in r)
        chosen, pivot = next((found for found in pivots if found[1]), (i, ZERO))
        if not pivot:
            return ZERO, None
        rows[i], rows[chosen] = rows[chosen], rows[i]
        determinant *= pivot if chosen == i else -pivot
        # The pivots grow towards the determinant, at about the rate that they have so far.
        reached = sizes.degree_of(rows[i][0][i])
        final = min(degree, reached * size // (i + 1)) if reached > 8 else reached
        _check_size(size, 2 * sizes.size_at_degree(rows[i][0][i], final))
        for j in range(i + 1, size):
            if i in rows[j][0]:
                rows[j] = without(i, *rows[j], rows[i][0], kind)
    return determinant, _columns_solved([row for row, _ in rows], originals, kind)


def solve_square(matrix: Rows, constants: Sequence[Exact]) -> list[Exact] | None:
    """The x with matrix · x = constants, whatever the matrix. None if it is singular."""
    entries: list[Any] = [entry for row in (*matrix, constants) for entry in row]
    if not all(isinstance(entry, Rational) for entry in entries):
        if (inverse := invert(matrix)[1]) is None:
            return None
        return [sum(map(mul, row, constants), ZERO) for row in inverse]
    size = len(constants)
    _check_size(size, 16)
    square, column = fmpq_mat(size, size, entries[: size**2]), fmpq_mat(size, 1, entries[size**2 :])
    try:
        return list(square.solve(column).entries())
    except ZeroDivisionError:
        return None


def _columns_solved(
    triangular: list[Row], originals: list[Row], kind: Elements
) -> list[list[Exact]]:
    size, zero, bottom = len(originals), kind.one * 0, kind.one

    def equations(rows: list[Row], column: int) -> dict[int, Row]:
        return {
            i: {j: e for j, e in row.items() if j < size}
            | {CONSTANT: -row.get(size + column, zero)}
            for i, row in enumerate(rows)
        }

    columns = []
    for column in range(size):
        progress.report("Inverting", size + column, 2 * size)
        pivots = list(equations(triangular, column).items())
        tops = substitute_back(pivots, equations(originals, column), {CONSTANT: bottom}, kind)
        bottom = tops[CONSTANT]
        columns.append([kind.join(tops[i], bottom) for i in range(size)])
    return [list(row) for row in zip(*columns, strict=True)]


def _check_size(size: int, entry: float) -> None:
    advice = "Solve without the matrix method, give more parameters a value"
    INVERSE.check(size**2 * entry / 1e6, f"The inverse of this {size} × {size} matrix", advice)
