"""The entries of a model that say how it is to be printed."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from typing import TYPE_CHECKING

from symbellman.model.places import ModelError
from symbellman.syntax.notation import Notation
from symbellman.syntax.tree import Name

if TYPE_CHECKING:
    from symbellman.model.mdp import MDP


def check_aliases(aliases: Mapping[str, str], parameters: Mapping[str, object]) -> None:
    uses = Counter(aliases.values())
    for state, alias in aliases.items():
        if alias in parameters or uses[alias] > 1:
            other = "a parameter" if alias in parameters else "another state"
            raise ModelError(
                ("aliases", state), f"'{alias}' already names {other}. Choose another."
            )


def notation_of(mdp: MDP) -> Notation:
    actions = {action for offered in mdp.transitions.values() for action in offered}
    alike = {
        name
        for names in (set(mdp.states), actions, {*mdp.parameters, *mdp.aliases.values()})
        for name in names
        if "_" in name and name.replace("_", "", 1) in names
    }
    taken = {*mdp.parameters, *mdp.aliases.values()}
    spare = next((name for name in ("gamma", "beta", "delta") if name not in taken), "Gamma")
    discount = mdp.discount.text if isinstance(mdp.discount, Name) else spare
    return Notation(mdp.aliases, frozenset(alike), discount)
