"""Where actions can lead, whatever the chances are."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping

from symbellman.exact.field import Exact
from symbellman.exact.graphs import reaching
from symbellman.model.dynamics import Move

Moves = Mapping[str, Mapping[str, Move[Exact]]]


def first_actions(offered: Mapping[str, Iterable[str]]) -> dict[str, str]:
    return {state: next(iter(actions)) for state, actions in offered.items()}


def following(moves: Moves, policy: Mapping[str, str]) -> dict[str, Move[Exact]]:
    """The move of each state for which the policy names an action."""
    return {state: moves[state][action] for state, action in policy.items()}


def chances_in(moves: Moves) -> list[Exact]:
    """Each distinct chance."""
    every = (move for offered in moves.values() for move in offered.values())
    return list(dict.fromkeys(chance for move in every for chance in move.successors.values()))


def edges_of(moves: Moves) -> dict[str, list[str]]:
    return {s: [t for m in offered.values() for t in m.successors] for s, offered in moves.items()}


def towards(moves: Moves, goals: Collection[str]) -> dict[str, str]:
    """For each state that can reach a goal, an action that may bring it nearer."""
    distance = reaching(edges_of(moves), goals)

    def nearest(move: Move[Exact]) -> int:
        return min(distance.get(target, len(distance)) for target in move.successors)

    return {
        state: min(offered, key=lambda action: nearest(offered[action]))
        for state, offered in moves.items()
        if distance.get(state)
    }
