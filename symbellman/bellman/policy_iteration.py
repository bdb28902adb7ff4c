"""Policy iteration: evaluate exactly, then switch action only where that is a strict gain."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import partial
from typing import NamedTuple

from symbellman import progress
from symbellman.bellman.chains import closed_classes, solve_rows
from symbellman.bellman.greedy import ActionValues, SignOf, check_comparable
from symbellman.bellman.ways import following
from symbellman.exact.coprime import Reduced
from symbellman.exact.field import ZERO, Exact
from symbellman.exact.graphs import reaching
from symbellman.model.dynamics import Dynamics, successors_of

Choice = Mapping[str, str]
"""A deterministic policy."""


class Round(NamedTuple):
    policy: Choice
    values: Mapping[str, Exact]
    q: Mapping[str, dict[str, Exact]]
    greedy: dict[str, list[str]]


class GainingLoopError(Exception):
    """At discount 1, improvement led into a loop, which must then gain on average."""

    def __init__(self, policy: Choice, states: list[str]) -> None:
        self.policy, self.states = policy, states


def improved(policy: Choice, best: Mapping[str, list[str]]) -> dict[str, str]:
    """Keeping a tied action is what stops policy iteration from cycling."""
    return {s: action if action in best[s] else best[s][0] for s, action in policy.items()}


def rounds(dynamics: Dynamics, policy: Choice, sign_of: SignOf) -> Iterator[Round]:
    """Each policy in turn, the last being optimal. At discount 1 the first must be sure to end."""
    discount, count = dynamics.discount, 0
    values = Reduced[str, Exact](dict.fromkeys(policy, ZERO), dynamics.terminal)
    switched, veto = list(policy), partial(check_comparable, dynamics)
    while True:
        rows = following(dynamics.moves, policy)
        if discount == 1 and (loops := closed_classes(rows)):
            raise GainingLoopError(policy, loops[0])
        # A state keeps its value unless it leads to one that has switched.
        stale = reaching(successors_of(rows), switched) if count else rows
        solved = solve_rows({s: rows[s] for s in rows if s in stale}, discount, values, veto)
        values = Reduced(values, solved)
        q = ActionValues(dynamics, values)
        best = q.all_best(sign_of)
        yield Round(policy, values, q, best)
        policy, previous = improved(policy, best), policy
        if not (switched := [state for state in policy if policy[state] != previous[state]]):
            return
        progress.report("Improving the policy", count := count + 1)


def last_round(dynamics: Dynamics, policy: Choice, sign_of: SignOf) -> Round:
    for last in rounds(dynamics, policy, sign_of):  # noqa: B007
        pass
    return last
