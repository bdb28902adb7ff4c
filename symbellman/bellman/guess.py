"""A floating-point guess at the optimal policy. Exact policy iteration certifies or mends it."""

from __future__ import annotations

from symbellman import progress
from symbellman.bellman.ways import edges_of, first_actions, towards
from symbellman.exact.field import parameters_of
from symbellman.exact.graphs import reaching
from symbellman.exact.numbers import approximate
from symbellman.model.dynamics import Dynamics

# With fewer states, the exact rounds that it would save take less time than the guess.
_WORTH_GUESSING = 12
_MOST_SWEEPS = 300
_ROUNDING = 1e-14

_Option = tuple[float, list[tuple[int, float]]]
"""A reward, and the place and discounted chance of each other state that may come next."""


def guess_policy(dynamics: Dynamics) -> dict[str, str]:
    first = first_actions(dynamics.moves)
    if len(first) < _WORTH_GUESSING or (near := _approximations(dynamics)) is None:
        return first
    # From the terminal states outwards, a sweep in place carries their values the whole way.
    order = list(dict.fromkeys([*reaching(edges_of(dynamics.moves), dynamics.terminal), *first]))
    place = {state: i for i, state in enumerate(order)}
    discount, sense = near[id(dynamics.discount)], dynamics.sense
    options = {
        place[state]: [
            (near[id(reward)] * sense, [(place[t], discount * near[id(p)]) for t, p in to.items()])
            for reward, to in dynamics.moves[state].values()
        ]
        for state in order
        if state in first
    }
    held = dynamics.terminal
    # Values that start too high would fall by only one step's loss in each sweep.
    worst = min(0, *(reward for offered in options.values() for reward, _ in offered))
    low = worst / (1 - discount) if discount < 1 else worst * 10 * len(first)
    values = [near[id(held[state])] * sense if state in held else low for state in order]
    q = _settled(options, values, in_place=bool(held))
    guess, decided = {}, []
    for state, offered in dynamics.moves.items():
        best = max(row := q[place[state]])
        guess[state] = list(offered)[row.index(best)]
        if best - min(row) > _ROUNDING * abs(best):
            decided.append(state)
    # Far from any reward all actions look alike, and exact rounds would mend one layer of states
    # at a time. Heading for where the choice matters lets one round see the whole way.
    return guess | towards(dynamics.moves, decided) if len(decided) < len(first) else guess


def _approximations(dynamics: Dynamics) -> dict[int, float] | None:
    """By identity, since a large model repeats a few numbers. None if any has a parameter."""
    moves = [move for offered in dynamics.moves.values() for move in offered.values()]
    chances = [chance for move in moves for chance in move.successors.values()]
    paid = [dynamics.discount, *dynamics.terminal.values(), *(move.reward for move in moves)]
    distinct = {id(value): value for value in (*paid, *chances)}
    if any(map(parameters_of, distinct.values())):
        return None
    return {key: approximate(value) for key, value in distinct.items()}


def _settled(
    options: dict[int, list[_Option]], values: list[float], in_place: bool
) -> dict[int, list[float]]:
    """The action values once the best actions have stayed the same for a while."""
    q: dict[int, list[float]] = {}
    chosen, last_switch = dict.fromkeys(options, 0), 0
    for sweep in range(_MOST_SWEEPS):
        progress.report("Guessing the policy", sweep)
        seen = values if in_place else list(values)
        for i, offered in options.items():
            q[i] = row = []
            for total, weights in offered:
                for j, weight in weights:
                    total += weight * seen[j]
                row.append(total)
            values[i] = best = max(row)
            if best - row[chosen[i]] > _ROUNDING * abs(best):
                chosen[i], last_switch = row.index(best), sweep
        if sweep > last_switch * 1.2 + 4:
            break
    return q
