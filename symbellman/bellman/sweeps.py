"""Sweeps of the backup over all states, in exact arithmetic."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple

from symbellman import limits, progress
from symbellman.bellman.backup import action_values, backup
from symbellman.bellman.greedy import SignOf, greedy
from symbellman.errors import InputError, excerpt
from symbellman.exact.field import ZERO, Exact, digits_in
from symbellman.model.mdp import MDP
from symbellman.model.policy import CheckedPolicy
from symbellman.model.validation import check_declared
from symbellman.syntax.from_python import expression
from symbellman.syntax.tree import names_in


class Sweep(NamedTuple):
    values: dict[str, Exact]
    greedy: dict[str, list[str]]
    """The actions that attained each maximum. Empty when a policy is followed."""


def start_values(mdp: MDP, initial: Any = None) -> dict[str, Exact]:
    """V_0, from one value for all states or a mapping. Terminal states hold their own values."""

    def value(scalar: Any) -> Exact:
        try:
            check_declared(dict.fromkeys(names_in(expression(scalar)), ()), mdp.parameters)
            return mdp.value_of(scalar)
        except InputError as error:
            raise InputError(f"the starting value '{excerpt(str(scalar))}': {error}") from None

    if isinstance(initial, Mapping):
        given = {mdp.state(key): value(scalar) for key, scalar in initial.items()}
        acting = {state: given.get(state, ZERO) for state in mdp.transitions}
    else:
        acting = dict.fromkeys(mdp.transitions, ZERO if initial is None else value(initial))
    return acting | dict(mdp.dynamics.terminal)


def sweeps(
    mdp: MDP,
    policy: CheckedPolicy | None,
    start: Mapping[str, Exact],
    order: Sequence[str] | None = None,
    sign_of: SignOf | None = None,
) -> Iterator[Sweep]:
    """Sweeps 1, 2, ... without end: of a policy's backup, or with None of the best action's.

    They are synchronous, unless `order` gives the order in which to update in place.
    """
    dynamics, values = mdp.dynamics, dict(start)
    rows = dynamics.under(policy.chances) if policy else None
    while True:
        old, values, chosen = values, dict(values), {}
        seen = old if order is None else values
        for state in order or dynamics.moves:
            if rows is not None:
                values[state] = backup(rows[state], dynamics.discount, seen)
            else:
                q = action_values(dynamics.moves[state], dynamics.discount, seen)
                chosen[state] = greedy(q, dynamics.sense, sign_of or mdp.domain.sign)
                values[state] = q[chosen[state][0]]
        yield Sweep(values, chosen)


def run_sweeps(
    mdp: MDP, policy: CheckedPolicy | None, start: Mapping[str, Exact], count: int
) -> list[Sweep]:
    """So many synchronous sweeps, refused as soon as it is clear that they are too large."""
    limits.SWEEPS.check(count, f"{count:,} steps")
    found, digits = [], 0
    for done, sweep in enumerate(islice(sweeps(mdp, policy, start), count), 1):
        size = sum(map(digits_in, sweep.values.values()))
        digits += size
        expected = digits + size * (count - done)
        limits.SWEEP_DIGITS.check(expected, f"keeping {count:,} exact steps", "Ask for fewer")
        progress.report("Sweeping", done, count)
        found.append(sweep)
    return found
