"""General formulas that link V and Q, proved by writing one in terms of the other."""

from __future__ import annotations

from typing import Any

from symbellman.steps.algebra import Algebra
from symbellman.steps.meaning import Meaning
from symbellman.steps.records import Scope
from symbellman.steps.sweep_index import SweepIndex
from symbellman.syntax.notation import NEXT_ACTION, NEXT_STATE
from symbellman.syntax.tree import BigOperator, Expr, Quantity


class _InActionValues(Meaning):
    """V(s) is the average, or the best, of the unknowns Q(s, a)."""

    def __init__(self, scope: Scope) -> None:
        super().__init__(scope)
        self._written: dict[Any, Any] = {}
        """Each next state's value, worked out once however many moves lead to it."""

    def value_in(self, symbol: Expr | None, sweep: SweepIndex | None, state: str) -> Any:
        if sweep is not None or state in self.dynamics.terminal:
            return super().value_in(symbol, sweep, state)
        if (symbol, state) not in self._written:
            q, plain = Quantity("Q", sup=symbol), Meaning(self.scope)
            self._written[symbol, state] = plain.combine(
                symbol, state, lambda a: plain(q(state, a))
            )
        return self._written[symbol, state]

    def other(self, expr: Expr) -> Any:
        if not (isinstance(expr, BigOperator) and expr.indices == (NEXT_ACTION,)):
            return super().other(expr)
        if (key := (expr, self.named(NEXT_STATE))) not in self._written:
            # With s' alone bound, a body that depends on anything else fails to evaluate.
            plain = Meaning(self.scope)
            plain.bindings = {NEXT_STATE.letter: self.named(NEXT_STATE)}
            self._written[key] = plain(expr)
        return self._written[key]


class Unfolding(Algebra):
    def meaning(self, scope: Scope) -> Meaning:
        return _InActionValues(scope)


class _InStateValues(Meaning):
    """Q(s, a) is the backup of the unknowns V(s')."""

    def quantity(self, quantity: Quantity) -> Any:
        return self.definition(quantity) if quantity.letter == "Q" else super().quantity(quantity)


class SweepRule(Algebra):
    """The rule that makes sweep k from the sweep before."""

    def meaning(self, scope: Scope) -> Meaning:
        return _InStateValues(scope)
