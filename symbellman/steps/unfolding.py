"""Identities between V and Q, proved by writing each in terms of the other's definition."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from symbellman.steps.algebra import Algebra
from symbellman.steps.meaning import Meaning
from symbellman.steps.records import Scope
from symbellman.syntax.tree import Quantity


class _InActionValues(Meaning):
    """V(s) is the average, or the best, of the unknowns Q(s, a)."""

    def value(self, letter: Quantity, state: str) -> Any:
        if state in self.dynamics.terminal:
            return super().value(letter, state)
        q = Quantity("Q", sub=letter.sub, sup=letter.sup)
        return self.combine(letter.sup, state, lambda action: self.quantity(q(state, action)))


@dataclass(frozen=True)
class Unfolding(Algebra):
    def meaning(self, scope: Scope) -> Meaning:
        return _InActionValues(scope)
