"""A floating-point guess at the optimal policy. Exact policy iteration certifies or mends it."""

from __future__ import annotations

from symbellman import progress
from symbellman.bellman.ways import towards
from symbellman.exact.field import parameters_of
from symbellman.exact.numbers import approximate
from symbellman.model.dynamics import Dynamics

# With fewer states, exact rounds take less time than importing NumPy.
_WORTH_GUESSING = 100
_MOST_SWEEPS = 3000
_ROUNDING = 1e-14


def guess_policy(dynamics: Dynamics) -> dict[str, str]:
    first = {state: next(iter(moves)) for state, moves in dynamics.moves.items()}
    if len(first) < _WORTH_GUESSING:
        return first
    moves = [move for offered in dynamics.moves.values() for move in offered.values()]
    chances = [chance for move in moves for chance in move.successors.values()]
    paid = [dynamics.discount, *dynamics.terminal.values(), *(move.reward for move in moves)]
    distinct = {id(value): value for value in (*paid, *chances)}
    if any(map(parameters_of, distinct.values())):
        return first
    import numpy as np

    near = {key: approximate(value) for key, value in distinct.items()}
    index = {state: i for i, state in enumerate((*dynamics.moves, *dynamics.terminal))}
    targets = np.array([index[target] for move in moves for target in move.successors])
    weights = np.array([near[id(chance)] for chance in chances]) * near[id(dynamics.discount)]
    rewards = np.array([near[id(move.reward)] for move in moves]) * dynamics.sense
    move_of = np.repeat(range(len(moves)), [len(move.successors) for move in moves])
    starts = np.cumsum([0, *map(len, dynamics.moves.values())])[:-1]
    values = np.zeros(len(index))
    values[len(first) :] = [near[id(v)] * dynamics.sense for v in dynamics.terminal.values()]
    with np.errstate(all="ignore"):
        for sweep in range(_MOST_SWEEPS):
            progress.report("Guessing the policy", sweep)
            q = rewards + np.bincount(move_of, weights * values[targets])
            best = np.maximum.reduceat(q, starts)
            if np.array_equal(best, values[: len(first)]):
                break
            values[: len(first)] = best
        differ = best - np.minimum.reduceat(q, starts) > _ROUNDING * abs(best)
    guess = {
        state: list(offered)[int(q[start : start + len(offered)].argmax())]
        for (state, offered), start in zip(dynamics.moves.items(), starts.tolist(), strict=True)
    }
    # Far from any reward all actions look alike, and exact rounds would mend one layer of states
    # at a time. Heading for where the choice matters lets one round see the whole way.
    decided = [state for state, known in zip(first, differ, strict=True) if known]
    return guess | towards(dynamics.moves, decided) if len(decided) < len(first) else guess
