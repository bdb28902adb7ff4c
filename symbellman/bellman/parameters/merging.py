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
    cells = [_lasting(dynamics, name, c, cells[max(i - 1, 0) : i + 2]) for i, c in enumerate(cells)]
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


def _lasting(dynamics: Dynamics, name: str, cell: Cell, beside: list[Cell]) -> Cell:
    """An interval with the policy of one of its ends, if that holds at more of them."""
    ends = [x for x in beside if x.afresh and x.stages and x is not cell and x.low in cell[:2]]
    if is_point(cell[:2]) or not ends:
        return cell
    [own] = cell.stages
    others = (cell._replace(stages=(own._replace(policy=x.stages[0].policy),)) for x in ends)
    options = [cell, *(x for x in others if _earns(dynamics, name, x.stages[0].policy, cell))]
    return max(options, key=lambda option: sum(_same(dynamics, name, option, x) for x in ends))


def _same(dynamics: Dynamics, name: str, first: Cell, other: Cell) -> bool:
    """Whether the answer of an interval holds in another cell too."""
    if other.refusal or any(
        a.greedy != b.greedy for a, b in zip(first.stages, other.stages, strict=True)
    ):
        return False
    if dynamics.discount != 1 or not first.stages:
        return True
    ours, theirs = first.stages[-1], other.stages[-1]
    if not _agree(ours.values, other):
        return False
    if ours.policy == theirs.policy or not (endless_states(ours.values) or other.afresh):
        return True
    # Equal values are not enough. A greedy action may stop leading anywhere when a chance is 0,
    # and two loops can both be worth an infinite amount, and yet gain in different places.
    return _earns(dynamics, name, ours.policy, other)


def _agree(values: Mapping[str, Total], cell: Cell) -> bool:
    point = cell.low if is_point(cell[:2]) else None
    pairs = ((values[state], value) for state, value in cell.stages[-1].values.items())
    return all(agree_at(point, a, b) if point else a == b for a, b in pairs)


def _earns(dynamics: Dynamics, name: str, policy: Mapping[str, str], cell: Cell) -> bool:
    there = fixed_at(dynamics, name, cell.low) if cell.low and is_point(cell[:2]) else dynamics
    rows, span = following(there.moves, policy), span_of(name, cell[:2])
    try:
        return _agree(chain_values(rows, there.discount, there.terminal, span).values, cell)
    except InputError:
        return False
