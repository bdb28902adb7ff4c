"""Bellman equations as exact values, in which each state's value is a symbol."""

from __future__ import annotations

from collections.abc import Iterable

from symbellman.exact.field import Exact, parameters_of, symbol
from symbellman.exact.numbers import sign
from symbellman.model.mdp import MDP


def unknown_names(mdp: MDP) -> dict[str, str]:
    return {state: f"v{index}" for index, state in enumerate(mdp.transitions)}


def unknowns_of(mdp: MDP) -> dict[str, Exact]:
    names = unknown_names(mdp)
    symbols = {state: symbol(name, names.values()) for state, name in names.items()}
    return symbols | dict(mdp.dynamics.terminal)


def branches_of(options: Iterable[Exact], sense: int) -> frozenset[Exact]:
    """What stands under a max or min, less what can never win."""
    listed = frozenset(options)
    return frozenset(
        option
        for option in listed
        if not any(
            not parameters_of(other - option) and sign(other - option) * sense > 0
            for other in listed
        )
    )
