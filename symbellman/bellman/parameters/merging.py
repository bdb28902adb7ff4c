"""Joining neighbouring cells that have the same answer into regions."""

from __future__ import annotations

from collections.abc import Mapping

from symbellman.bellman.chains import chain_values
from symbellman.bellman.parameters.partition import Cell, fixed_at
from symbellman.bellman.ways import following
from symbellman.errors import InputError
from symbellman.exact.algebraic import Real, sign_near
from symbellman.exact.extended import Divergent, Total, endless_states
from symbellman.exact.spans import End, Span, is_point, span_of, united
from symbellman.model.dynamics import Dynamics


def agree_at(point: Real, first: Total, second: Total) -> bool:
    if isinstance(first, Divergent) or isinstance(second, Divergent) or first == second:
        return first == second
    # A pole has sign 0 too, but still has it when 1 is added.
    return not sign_near(first - second, point, 0) and sign_near(first - second + 1, point, 0) != 0


def merged(dynamics: Dynamics, name: str, cells: list[Cell]) -> list[tuple[Span, Cell]]:
    """Each region's span, with its first cell. A point is a region only if none is beside it."""
    found: list[tuple[Span, Cell]] = []
    for before, cell, after in zip([None, *cells], cells, [*cells[1:], None], strict=False):
        own = span_of(name, cell[:2])
        joins_before = before is not None and before.high is cell.low
        joins_after = after is not None and after.low is cell.high
        if not is_point(cell[:2]):
            if before and joins_before and is_point(before[:2]):
                last = found[-1] if found and found[-1][0].ends[1] is cell.low else None
                if last and _same(dynamics, name, last[1], cell):
                    span, first = found.pop()
                    touches = not _same(dynamics, name, first, before)
                    holes = [*span.holes, *([End(cell.low, "#")] if touches and cell.low else [])]
                    own, cell = Span(name, span.low, own.high, holes), first
                elif not last and _same(dynamics, name, cell, before):
                    own = united(span_of(name, before[:2]), own) or own
            found.append((own, cell))
        elif not joins_before and not joins_after and not cell.refusal:
            found.append((own, cell))
        elif joins_before and not joins_after and _same(dynamics, name, found[-1][1], cell):
            span, first = found.pop()
            found.append((united(span, own) or span, first))
    return found


def _same(dynamics: Dynamics, name: str, first: Cell, other: Cell) -> bool:
    """Whether the answer of an interval holds in another cell too."""
    if other.refusal or any(
        a.greedy != b.greedy for a, b in zip(first.stages, other.stages, strict=True)
    ):
        return False
    if dynamics.discount != 1 or not first.stages:
        return True
    ours, theirs = first.stages[-1], other.stages[-1]
    point = other.low if is_point(other[:2]) else None

    def agree(values: Mapping[str, Total]) -> bool:
        pairs = ((values[state], value) for state, value in theirs.values.items())
        return all(agree_at(point, a, b) if point else a == b for a, b in pairs)

    if not agree(ours.values):
        return False
    if ours.policy == theirs.policy or not (endless_states(ours.values) or other.afresh):
        return True
    # Equal values are not enough. A greedy action may stop leading anywhere when a chance is 0,
    # and two loops can both be worth an infinite amount, and yet gain in different places.
    there = fixed_at(dynamics, name, point) if point else dynamics
    rows, span = following(there.moves, ours.policy), span_of(name, other[:2])
    try:
        return agree(chain_values(rows, there.discount, there.terminal, span).values)
    except InputError:
        return False
