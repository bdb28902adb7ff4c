"""Rules for the linear program and its dual."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from symbellman.exact.field import ONE, ZERO, Exact
from symbellman.steps.certified import Certified, CertifiedMeaning
from symbellman.steps.forms import total, unknown
from symbellman.steps.meaning import Meaning
from symbellman.steps.records import Rule, Scope, Step, require
from symbellman.syntax.tree import Quantity

OCCUPANCY, PRIMAL, DUAL = Quantity("mu"), Quantity("J"), Quantity("D")
Occupancies = Mapping[tuple[str, str], Exact]


class _ProgramMeaning(CertifiedMeaning):
    """J is the sum of the values. D is the reward earned by the occupancies μ."""

    occupancies: Occupancies | None = None

    def occupancy(self, state: str, action: str) -> Any:
        self.move(state, action)
        known = self.occupancies
        return unknown((state, action)) if known is None else known.get((state, action), ZERO)

    def balance(self, state: str) -> Any:
        """Visits to a state, less those that come from earlier steps."""
        moves = self.dynamics.moves
        arriving = total(
            move.successors[state] * self.occupancy(source, action)
            for source, offered in moves.items()
            for action, move in offered.items()
            if state in move.successors
        )
        return (
            total(self.occupancy(state, a) for a in moves[state])
            - self.dynamics.discount * arriving
        )

    def quantity(self, quantity: Quantity) -> Any:
        moves, held = self.dynamics.moves, self.dynamics.terminal
        if quantity == PRIMAL:
            return total(self.value(Quantity("V"), state) for state in moves)
        if quantity == DUAL:
            return total(
                self.lookahead(move, lambda t: held.get(t, ZERO)) * self.occupancy(state, action)
                for state, offered in moves.items()
                for action, move in offered.items()
            )
        if quantity.letter == OCCUPANCY.letter:
            return self.occupancy(*map(self.named, quantity.args))
        return super().quantity(quantity)


@dataclass(frozen=True)
class Program(Certified):
    """Algebra on J, D and μ. Given occupancies are first proved to solve the dual."""

    occupancies: Occupancies | None = None

    def meaning(self, scope: Scope) -> _ProgramMeaning:
        meaning = _ProgramMeaning(scope, self.certificates)
        meaning.occupancies = self.occupancies
        return meaning

    def prove(self, step: Step) -> None:
        if self.occupancies is not None and "_optimal" not in vars(self):
            meaning = self.meaning(step.scope)
            require(all(meaning.balance(s) == 1 for s in meaning.dynamics.moves), "μ is not a flow")
            require(all(meaning.at_least(x, ZERO) for x in self.occupancies.values()), "μ < 0")
            require(meaning(PRIMAL) == meaning(DUAL), "the two objectives differ")
            vars(self)["_optimal"] = True
        super().prove(step)


@dataclass(frozen=True)
class Constraint(Rule):
    """The primal's constraint for one state and action: V(s) is no worse than that backup."""

    state: str
    action: str

    def prove(self, step: Step) -> None:
        meaning = Meaning(step.scope)
        ((left, relation, right),) = step.claim.links()
        require(relation == ("≥" if meaning.dynamics.sense > 0 else "≤"), "it points the wrong way")
        require(left == Quantity("V")(self.state), "it bounds another value")
        backup = meaning.definition(Quantity("Q")(self.state, self.action))
        require(meaning(right) == backup, "it is not that action's backup")


@dataclass(frozen=True)
class Flow(Rule):
    """The dual's constraint for one state: its visits are the start plus what flows in."""

    state: str

    def prove(self, step: Step) -> None:
        meaning = _ProgramMeaning(step.scope, ())
        ((left, relation, right),) = step.claim.links()
        balanced = meaning(left) - meaning(right) == meaning.balance(self.state) - ONE
        require(relation == "=" and balanced, "it is not that state's flow")
