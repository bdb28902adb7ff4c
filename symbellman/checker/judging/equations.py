"""Solving a handful of the writer's equations, with the slack of their digits carried along."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from symbellman.checker.references import Ref
from symbellman.checker.values.intervals import Interval
from symbellman.checker.values.totals import Lookup, UnknownError, Value, finite, overridden
from symbellman.exact.field import Rational
from symbellman.syntax.tree import Expr, Group, Negation, Product, Quotient, Sum, children, walk

_STEP = Rational(1, 2**30)
_ROUNDS = 3
_NONE = Rational(0)


class Equation(NamedTuple):
    gap: Callable[[Lookup], Value]
    """One side minus the other."""
    refs: Sequence[Ref]
    """The first is the one that it is an equation for."""
    tainted: bool = False
    """It is wrong, or rests on a line that is."""
    slopes: dict[Ref, Rational] | None = None
    """Those found so far, if it is linear."""
    chooses: bool = False
    """It holds a maximum, so it settles its first quantity and not the others."""


class _Row(NamedTuple):
    """Σ slopes · change + gap = 0, made of the equations in `shares`."""

    slopes: dict[Ref, Rational]
    shares: dict[int, Rational]

    def minus(self, other: _Row, times: Rational) -> None:
        for ref, value in other.slopes.items():
            self.slopes[ref] = self.slopes.get(ref, _NONE) - times * value
        for index, share in other.shares.items():
            self.shares[index] = self.shares.get(index, _NONE) - times * share


def is_linear(expr: Expr) -> bool:
    """In all its quantities together."""
    holding = [part for part in children(expr) if Ref in map(type, walk(part))]
    if isinstance(expr, Product | Quotient):
        allowed = len(holding) < 2 and not (
            isinstance(expr, Quotient) and expr.denominator in holding
        )
    else:
        allowed = isinstance(expr, Sum | Group | Negation) or not holding
    return allowed and all(map(is_linear, holding))


def _slope(equation: Equation, lookup: Lookup, ref: Ref, here: Interval) -> Rational:
    known = {} if equation.slopes is None else equation.slopes
    if ref not in known:
        moved = overridden(lookup, {ref: finite(lookup(ref)) + _STEP})
        known[ref] = (finite(equation.gap(moved)).mid - here.mid) / _STEP
    return known[ref]


def solve(
    equations: Iterable[Equation], unknowns: Sequence[Ref], base: Lookup
) -> tuple[dict[Ref, Interval], list[Equation]]:
    """The unknowns that the equations settle, and the equations used, earlier ones first.

    One that says nothing new, or contradicts those before it, is passed over. Newton's method
    lets an equation hold a maximum. Raises UnknownError if that does not settle.
    """
    point = {ref: Interval(finite(base(ref)).mid) for ref in unknowns}
    lookup, listed = overridden(base, point), list(equations)
    for _ in range(_ROUNDS):
        pivots, gaps = _eliminated(listed, point, lookup)
        for ref, row in pivots.items():
            point[ref] -= sum((share * gaps[i].mid for i, share in row.shares.items()), _NONE)
        gaps = {index: finite(listed[index].gap(lookup)) for index in gaps}
        if not any(gaps.values()):
            return {ref: point[ref].widened(_slack(row, gaps)) for ref, row in pivots.items()}, [
                listed[index] for index in gaps
            ]
    raise UnknownError


def _slack(row: _Row, gaps: dict[int, Interval]) -> Rational:
    return sum((abs(share) * gaps[index].radius for index, share in row.shares.items()), _NONE)


def _eliminated(
    equations: list[Equation], point: dict[Ref, Interval], lookup: Lookup
) -> tuple[dict[Ref, _Row], dict[int, Interval]]:
    pivots: dict[Ref, _Row] = {}
    gaps: dict[int, Interval] = {}
    scale = max(abs(value.mid) for value in point.values()) + 1
    for index, equation in enumerate(equations):
        if len(pivots) == len(point):
            break
        gaps[index] = here = finite(equation.gap(lookup))
        slopes = {r: _slope(equation, lookup, r, here) for r in equation.refs if r in point}
        row = _Row(slopes, {index: Rational(1)})
        for ref, pivot in pivots.items():
            if times := row.slopes.get(ref):
                row.minus(pivot, times)
        # A rounded copy of an earlier equation differs from it by no more than its slack.
        least = _slack(row, gaps) * 4 / scale
        chosen = next((ref for ref, value in row.slopes.items() if abs(value) > least), None)
        if chosen is None:
            del gaps[index]
            continue
        scaled = _Row({}, {})
        scaled.minus(row, -1 / row.slopes[chosen])
        for pivot in pivots.values():
            if times := pivot.slopes.get(chosen):
                pivot.minus(scaled, times)
        pivots[chosen] = scaled
    return pivots, gaps
