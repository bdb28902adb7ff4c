"""A floating-point guess at the optimal policy. Exact policy iteration certifies or mends it."""

from __future__ import annotations

from symbellman.exact.field import parameters_of
from symbellman.exact.numbers import approximate
from symbellman.model.dynamics import Dynamics

_WORTH_GUESSING = 40
_MOST_SWEEPS = 3000


def guess_policy(dynamics: Dynamics) -> dict[str, str]:
    first = {state: next(iter(moves)) for state, moves in dynamics.moves.items()}
    moves = [move for offered in dynamics.moves.values() for move in offered.values()]
    chances = [chance for move in moves for chance in move.successors.values()]
    paid = [dynamics.discount, *dynamics.terminal.values(), *(move.reward for move in moves)]
    if len(first) < _WORTH_GUESSING or any(map(parameters_of, (*paid, *chances))):
        return first
    import numpy as np

    index = {state: i for i, state in enumerate((*dynamics.moves, *dynamics.terminal))}
    targets = np.array([index[target] for move in moves for target in move.successors])
    weights = np.array([approximate(p) for p in chances]) * approximate(dynamics.discount)
    rewards = np.array([approximate(move.reward) for move in moves]) * dynamics.sense
    move_starts = np.cumsum([0, *(len(move.successors) for move in moves)])[:-1]
    state_starts = np.cumsum([0, *map(len, dynamics.moves.values())])[:-1]
    values = np.zeros(len(index))
    values[len(first) :] = [approximate(v) * dynamics.sense for v in dynamics.terminal.values()]
    with np.errstate(all="ignore"):
        for _ in range(_MOST_SWEEPS):
            q = rewards + np.add.reduceat(weights * values[targets], move_starts)
            best = np.maximum.reduceat(q, state_starts)
            if np.array_equal(best, values[: len(first)]):
                break
            values[: len(first)] = best
    return {
        state: list(offered)[int(np.argmax(q[start : start + len(offered)]))]
        for (state, offered), start in zip(dynamics.moves.items(), state_starts, strict=True)
    }
