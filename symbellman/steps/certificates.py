"""Proving that given numbers are the values of a policy, or the optimal values.

They are checked against every Bellman equation. Below discount 1 the equations have no other
solution. At discount 1 the loops are examined as well.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from symbellman.exact import linear
from symbellman.exact.domain import Condition
from symbellman.exact.extended import Divergent, Total
from symbellman.exact.field import ONE, ZERO, Exact
from symbellman.exact.graphs import components, reaching
from symbellman.model.dynamics import Move, Policy
from symbellman.steps.forms import total
from symbellman.steps.meaning import Meaning
from symbellman.steps.records import Scope, require
from symbellman.syntax.tree import Expr

Moves = Mapping[str, Mapping[str, Move[Exact]]]


@dataclass(frozen=True, eq=False)
class Certificate:
    """The claim that V, with the superscript `symbol`, has these values. It is proved once."""

    scope: Scope
    values: Mapping[str, Total]
    symbol: Expr | None = None
    earned_by: Mapping[str, str] = field(default_factory=dict)
    """For the optimum at discount 1: a policy that earns the values."""
    potential: Mapping[str, Exact] = field(default_factory=dict)
    """For states that lose without limit: an h with r + Ph ≤ h around their loops."""

    @cached_property
    def meaning(self) -> Meaning:
        return Meaning(self.scope)

    @cached_property
    def proved(self) -> bool:
        dynamics = self.scope.mdp.dynamics
        require(self.scope.mdp.horizon is None, "a model with a horizon has no fixed point")
        require(all(self.values[s] == v for s, v in dynamics.terminal.items()), "a terminal moved")
        policy = self.scope.policy_of(self.symbol)
        if policy is not None:
            self._prove_values_of(policy.chances)
        elif dynamics.discount == 1:
            self._prove_values_of({s: {self.earned_by[s]: ONE} for s in dynamics.moves})
            self._prove_no_policy_does_better()
        else:
            for state, moves in dynamics.moves.items():
                leads = [self._lead(state, move) for move in moves.values()]
                require(not all(leads), f"no action earns the value of {state}")
        return True

    def q(self, state: str, action: str) -> Any:
        return self.meaning.lookahead(self.meaning.move(state, action), self.values.__getitem__)

    def _lead(self, state: str, move: Move[Exact], values: Mapping[str, Any] | None = None) -> Any:
        """How far the state's value is ahead of an action's, which it must never be behind."""
        values = values or self.values
        lead = values[state] - self.meaning.lookahead(move, values.__getitem__)
        lead = lead if self.scope.mdp.dynamics.sense > 0 else -lead
        ahead = lead is Divergent.PLUS or (
            isinstance(lead, Exact) and self.meaning.at_least(lead, ZERO)
        )
        require(ahead, f"an action does better than the value of {state}")
        return lead

    def _prove_values_of(self, policy: Policy) -> None:
        dynamics = self.scope.mdp.dynamics
        for state, choice in policy.items():
            worth = total(chance * self.q(state, action) for action, chance in choice.items())
            require(worth == self.values[state], f"the equation of {state} fails")
        if dynamics.discount != 1:
            require(all(isinstance(v, Exact) for v in self.values.values()), "a value is infinite")
            return
        rows = dynamics.under(policy)
        edges = {state: move.successors for state, move in rows.items()}
        expected: dict[str, Total] = dict.fromkeys(rows, ZERO)
        for members in components(edges):
            if {target for state in members for target in edges[state]} <= set(members):
                worth = self._loop_worth({state: rows[state] for state in members})
                require(all(self.values[s] == worth for s in members), "a loop's worth is wrong")
                for state in reaching(edges, members) if isinstance(worth, Divergent) else ():
                    expected[state] += worth
        for state, worth in expected.items():
            if isinstance(worth, Divergent) or isinstance(self.values[state], Divergent):
                require(self.values[state] is worth, f"the loops give {state} another total")

    def _loop_worth(self, rows: Mapping[str, Move[Exact]]) -> Total:
        """Decided by the expected reward of one trip from a state back to itself."""
        if not any(move.reward for move in rows.values()):
            return ZERO
        home = next(iter(rows))
        onward = {s: {t: p for t, p in m.successors.items() if t != home} for s, m in rows.items()}
        trip = linear.solve(onward, {state: move.reward for state, move in rows.items()})[home]
        chances = [Condition(p, ">") for move in rows.values() for p in move.successors.values()]
        signs = self.scope.domain.where(*chances).signs(trip) - ({0} if trip else set())
        require(len(signs) == 1, "a loop may gain or lose")
        return {1: Divergent.PLUS, -1: Divergent.MINUS, 0: Divergent.NO_LIMIT}[min(signs)]

    def _prove_no_policy_does_better(self) -> None:
        """No action beats V, and circling for ever on actions that tie with it gains nothing."""
        dynamics = self.scope.mdp.dynamics
        worst = Divergent.MINUS if dynamics.sense > 0 else Divergent.PLUS
        finite = {s: m for s, m in dynamics.moves.items() if isinstance(self.values[s], Exact)}
        tied = {
            s: {a: m for a, m in ms.items() if not self._lead(s, m)} for s, ms in finite.items()
        }
        for state in _circling(tied):
            value: Any = self.values[state]
            require(
                self.meaning.at_least(value * dynamics.sense, ZERO), f"{state} gains by staying"
            )
        lost = {s: moves for s, moves in dynamics.moves.items() if self.values[s] is worst}
        for state, moves in lost.items():
            require(all(self.q(state, a) is worst for a in moves), f"{state} can avoid the loss")
        potential = dict.fromkeys(lost, ZERO) | dict(self.potential)
        level = {
            state: {a: m for a, m in moves.items() if not self._lead(state, m, potential)}
            for state, moves in _circling(lost).items()
        }
        require(not _circling(level), "a loop that is said to lose may not")


def _circling(moves: Moves) -> Moves:
    """The states and actions that some policy can visit again and again for ever."""
    while True:
        edges = {s: [t for m in ms.values() for t in m.successors] for s, ms in moves.items()}
        part = {state: i for i, members in enumerate(components(edges)) for state in members}
        kept = {
            s: {a: m for a, m in ms.items() if all(part.get(t) == part[s] for t in m.successors)}
            for s, ms in moves.items()
        }
        kept = {state: offered for state, offered in kept.items() if offered}
        if kept == moves:
            return moves
        moves = kept
