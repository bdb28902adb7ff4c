"""The steps from the definition of the return to the Bellman equation.

A return is held as its first few rewards and one unknown for all the rest. An expectation given
the present state is a sum over the next action and state, after which, by the Markov property,
the return is worth the next state's value.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from symbellman.exact.field import ZERO, Exact, Rational
from symbellman.model.dynamics import Move
from symbellman.steps.algebra import Algebra
from symbellman.steps.forms import Linear, total, unknown
from symbellman.steps.meaning import Meaning
from symbellman.steps.records import Scope, UnprovedError, require
from symbellman.syntax.notation import SWEEP, V
from symbellman.syntax.tree import INFINITY, BigOperator, Chain, Expectation, Expr, Quantity

_KEPT_REWARDS = 4


class _ReturnMeaning(Meaning):
    def _return_from(self, time: int) -> Any:
        discount = self.dynamics.discount
        kept = [unknown(("R", step + 1)) for step in range(time, _KEPT_REWARDS)]
        return total(discount**k * part for k, part in enumerate([*kept, unknown("rest")]))

    def quantity(self, quantity: Quantity) -> Any:
        match quantity:
            case Quantity("R", (), Expr() as time):
                return unknown(("R", int(self(time))))
            case Quantity("G", (), Expr() as time):
                return self._return_from(int(self(time)))
        return super().quantity(quantity)

    def other(self, expr: Expr) -> Any:
        match expr:
            case BigOperator("sum", (index,), body, Expr() as start, stop) if stop == INFINITY:
                require(index == SWEEP and self(start) == 0, "a return sums over k from 0")
                return self._series(body)
            case Expectation(body, (Chain((Quantity("S", (), Expr() as time), state), ("=",)),)):
                return self._expected(self(body), int(self(time)), self.named(state))
        return super().other(expr)

    def _series(self, body: Expr) -> Any:
        """Σ γ^k R_(c+k+1) is the return from time c."""
        terms = []
        for k in range(_KEPT_REWARDS):
            self.bindings[SWEEP] = Rational(k)
            terms.append(self(body))
        discount = self.dynamics.discount
        for time in range(_KEPT_REWARDS):
            if all(t == discount**k * unknown(("R", time + k + 1)) for k, t in enumerate(terms)):
                return self._return_from(time)
        raise UnprovedError("the series is not a return")

    def _expected(self, body: Any, time: int, state: str) -> Any:
        if time == 1:
            require(body == self._return_from(1), "only the return is known from the next state")
            return self.value(V, state)
        require(time == 0 and isinstance(body, Linear), "only the present state can be given")
        now: Exact = body.weights.get(("R", 1), ZERO)
        later: Exact = body.weights.get(("R", 2), ZERO)
        expected = now * unknown(("R", 1)) + later * self._return_from(1)
        require(body == expected, "this is not the next reward and the return after it")

        def worth(move: Move[Exact]) -> Any:
            ahead = total(p * self.value(V, target) for target, p in move.successors.items())
            return now * move.reward + later * ahead

        return total(p * worth(self.move(state, a)) for a, p in self.chances(None)[state].items())


@dataclass(frozen=True)
class Returns(Algebra):
    def meaning(self, scope: Scope) -> Meaning:
        return _ReturnMeaning(scope)
