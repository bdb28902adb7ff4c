"""Solve x = b + Mx exactly, by sparse fraction-free elimination.

I - M must be a non-singular M-matrix, as I - γP is, so the diagonal always serves as pivot.
Components are solved from the end backwards, and each in least-fill order.
"""

from __future__ import annotations

import heapq
from collections.abc import Callable, Hashable, Mapping
from typing import Any, TypeVar

from flint import fmpq, fmpz_poly

from symbellman import progress
from symbellman.exact.field import ONE, Exact, Ring, common_ring
from symbellman.exact.graphs import components
from symbellman.exact.roots import univariate

Key = TypeVar("Key", bound=Hashable)
Element = Any  # an integer, or a polynomial in one variable or in several
Pair = tuple[Element, Element]
Row = dict[int, Element]
_CONSTANT = -1


def solve(
    weights: Mapping[Key, Mapping[Key, Exact]], constants: Mapping[Key, Exact]
) -> dict[Key, Exact]:
    """The x with x[i] = constants[i] + Σ_j weights[i][j] x[j], in lowest terms."""
    entries = [w for row in weights.values() for w in row.values()]
    split, join = _converters(common_ring([*entries, *constants.values()]))
    index = {key: i for i, key in enumerate(weights)}
    rows: dict[int, Row] = {}
    for key, i in index.items():
        signed = {index[target]: -weight for target, weight in weights[key].items()}
        signed[i] = ONE + signed.get(i, 0)
        signed[_CONSTANT] = constants[key]
        rows[i] = _cleared({j: split(value) for j, value in signed.items() if value})[0]
    known: dict[int, Pair] = {}
    for members in components(rows):
        _solve_component({i: rows[i] for i in members}, known, split(ONE)[0])
        progress.report("Solving", len(known), len(rows))
    return {key: join(*known[i]) for key, i in index.items()}


def _converters(ring: Ring) -> tuple[Callable[[Any], Pair], Callable[[Element, Element], Exact]]:
    """To and from the fastest FLINT type that can hold the ring's elements."""
    if not ring.names:
        return (lambda value: (value.p, value.q)), fmpq
    if len(ring.names) > 1:
        return ring.pair, ring.coprime_fraction

    def split(value: Exact) -> Pair:
        top, bottom = ring.pair(value)
        return univariate(top), univariate(bottom)

    def sparse(polynomial: fmpz_poly) -> Any:
        return ring.context.from_dict({(n,): c for n, c in enumerate(polynomial.coeffs()) if c})

    return split, lambda top, bottom: ring.coprime_fraction(sparse(top), sparse(bottom))


def _cleared(pairs: Mapping[int, Pair]) -> tuple[Row, Element]:
    """Fractions over their least common denominator."""
    common = None
    for _, bottom in pairs.values():
        if common is None:
            common = bottom
        elif bottom != common:
            common = common * (bottom / common.gcd(bottom))
    return {
        j: top if bottom == common else top * (common / bottom)
        for j, (top, bottom) in pairs.items()
    }, common


def _solve_component(rows: dict[int, Row], known: dict[int, Pair], one: Element) -> None:
    inputs = {j: known[j] for row in rows.values() for j in row if j in known}
    scaled, scale = _cleared({_CONSTANT: (one, one), **inputs})
    zero = one - one
    for row in rows.values():
        total = row.pop(_CONSTANT, zero) * scale
        for j in [j for j in row if j in inputs]:
            total -= row.pop(j) * scaled[j]
        row[_CONSTANT] = total
    solved: dict[int, Pair] = {}
    for i in reversed(_eliminate(rows)):
        row = rows[i]
        others = {j: solved[j] for j in row if j in solved}
        tops, bottom = _cleared(others) if others else ({}, one)
        top = row[_CONSTANT] * bottom
        for j, value in tops.items():
            top -= row[j] * value
        solved[i] = _lowest(top, bottom * row[i])
    for i, (top, bottom) in solved.items():
        top, extra = _lowest(top, scale)
        known[i] = top, bottom * extra


def _lowest(top: Element, bottom: Element) -> Pair:
    common = top.gcd(bottom)
    return (top, bottom) if common == 1 else (top / common, bottom / common)


def _eliminate(rows: dict[int, Row]) -> list[int]:
    """Make the rows triangular, and return the order of the pivots."""
    users: dict[int, set[int]] = {i: set() for i in rows}
    for i, row in rows.items():
        for j in row.keys() - {i, _CONSTANT}:
            users[j].add(i)

    def fill(i: int) -> int:
        return (len(rows[i]) - 2) * len(users[i])

    heap = sorted((fill(i), i) for i in rows)
    order = []
    while heap:
        cost, i = heapq.heappop(heap)
        if i not in users or cost != fill(i):
            continue
        order.append(i)
        progress.report("Eliminating", len(order), len(rows))
        touched, columns = users.pop(i), rows[i].keys() - {i, _CONSTANT}
        for user in touched:
            rows[user] = _combined(rows[user], rows[i], i)
        for j in columns:
            users[j] |= touched
            users[j] -= {i, j}
        for j in touched | columns:
            heapq.heappush(heap, (fill(j), j))
    return order


def _combined(row: Row, pivot_row: Row, pivot: int) -> Row:
    """The row with the pivot's unknown removed, and its content divided out."""
    take, keep = _lowest(row.pop(pivot), pivot_row[pivot])
    result = {j: keep * entry for j, entry in row.items()}
    for j, entry in pivot_row.items():
        if j != pivot:
            result[j] = result[j] - take * entry if j in result else -take * entry
    entries = iter(result.values())
    content = next(entries)
    for entry in entries:
        content = content.gcd(entry)
        if content == 1:
            return result
    return {j: entry / content for j, entry in result.items()}
