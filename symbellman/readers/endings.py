"""From a flag on each move that ends an episode, to terminal states."""

from __future__ import annotations

from collections.abc import Collection

from symbellman.readers.forms import Moves, unused_name
from symbellman.syntax.tree import ZERO, Expr


def with_endings(
    moves: Moves,
    ending: Collection[tuple[str, str, int]],
    terminal: Collection[str] = (),
    starts: Collection[str] = (),
) -> tuple[Moves, dict[str, Expr]]:
    """The moves that remain, and the terminal states. `ending` holds (state, action, index).

    A state that is only ever entered by an ending move is terminal. A move that ends in any other
    state, or in one where an episode can start, leads to a new terminal state instead.
    """
    if not ending:
        return moves, {}
    continuing = set(starts)
    for state, actions in moves.items():
        for action, outcomes in actions.items():
            continuing.update(
                outcome.to
                for index, outcome in enumerate(outcomes)
                if (state, action, index) not in ending and outcome.to not in terminal
            )
    entered = dict.fromkeys(moves[state][action][index].to for state, action, index in ending)
    ended: dict[str, Expr] = {
        state: ZERO for state in (*moves, *entered) if state in entered and state not in continuing
    }
    end = unused_name("end", {*moves, *entered, *continuing})
    for state, action, index in ending:
        if (outcome := moves[state][action][index]).to in continuing and state not in ended:
            moves[state][action][index] = outcome._replace(to=end)
            ended[end] = ZERO
    return {state: actions for state, actions in moves.items() if state not in ended}, ended
