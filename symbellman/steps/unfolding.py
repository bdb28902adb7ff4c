"""Identities between V and Q, proved by writing each in terms of the other's definition."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from symbellman.steps.algebra import Algebra
from symbellman.steps.meaning import Meaning
from symbellman.steps.records import Scope
from symbellman.syntax.notation import NEXT_ACTION, NEXT_STATE
from symbellman.syntax.tree import BigOperator, Expr, Quantity


class _InActionValues(Meaning):
    """V(s) is the average, or the best, of the unknowns Q(s, a)."""

    def __init__(self, scope: Scope, written: dict[Any, Any]) -> None:
        super().__init__(scope)
        self._written = written

    def value(self, letter: Quantity, state: str) -> Any:
        if state in self.dynamics.terminal:
            return super().value(letter, state)
        if (key := (self.scope, letter.sub, letter.sup, state)) not in self._written:
            q, plain = Quantity("Q", sub=letter.sub, sup=letter.sup), Meaning(self.scope)
            self._written[key] = plain.combine(letter.sup, state, lambda a: plain(q(state, a)))
        return self._written[key]

    def other(self, expr: Expr) -> Any:
        if not (isinstance(expr, BigOperator) and expr.indices == (NEXT_ACTION,)):
            return super().other(expr)
        if (key := (self.scope, expr, self.named(NEXT_STATE))) not in self._written:
            # With s' alone bound, a body that depends on anything else fails to evaluate.
            plain = Meaning(self.scope)
            plain.bindings = {NEXT_STATE: self.named(NEXT_STATE)}
            self._written[key] = plain(expr)
        return self._written[key]


@dataclass(frozen=True)
class Unfolding(Algebra):
    written: dict[Any, Any] = field(default_factory=dict, compare=False, repr=False)
    """Each next state's value, worked out once however many moves lead to it."""

    def meaning(self, scope: Scope) -> Meaning:
        return _InActionValues(scope, self.written)
