"""Choosing the best of a state's actions."""

from __future__ import annotations

from collections.abc import Callable, Mapping

from symbellman.exact.extended import Divergent, Total
from symbellman.exact.field import Exact, Rational

SignOf = Callable[[Exact], int]
"""Decides the sign of a value: of a number, throughout a domain, or beside a point."""

_RANKS = {Divergent.PLUS: 1, Divergent.MINUS: -1}


def compare(left: Total, right: Total, sign_of: SignOf) -> int:
    if isinstance(left, Rational) and isinstance(right, Rational):
        return 0 if left == right else 1 if left > right else -1
    if isinstance(left, Divergent) or isinstance(right, Divergent):
        first, second = (_RANKS[v] if isinstance(v, Divergent) else 0 for v in (left, right))
        return (first > second) - (first < second)
    return sign_of(left - right)


def greedy(q: Mapping[str, Total], sense: int, sign_of: SignOf) -> list[str]:
    """Every action that attains the best value, in the model's order."""
    first, *rest = q
    best = [first]
    for action in rest:
        lead = sense * compare(q[action], q[best[0]], sign_of)
        if lead > 0:
            best = [action]
        elif lead == 0:
            best.append(action)
    return best
