"""Rules that rest on certificates: statements of values, and of which actions are greedy."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from symbellman.exact.extended import Divergent, Total
from symbellman.exact.field import Exact
from symbellman.steps.algebra import Algebra, assume_premises
from symbellman.steps.certificates import Certificate
from symbellman.steps.meaning import Meaning
from symbellman.steps.records import Rule, Scope, Step, UnprovedError, require
from symbellman.steps.verifier import check_inheritance
from symbellman.syntax.tree import INFINITY, UNDEFINED, Call, Expr, Label, Quantity

_WRITTEN = {Divergent.PLUS: INFINITY, Divergent.MINUS: -INFINITY, Divergent.NO_LIMIT: UNDEFINED}


class CertifiedMeaning(Meaning):
    """V, Q and A stand for the certificates' values, where there is one for their policy."""

    def __init__(self, scope: Scope, certificates: tuple[Certificate, ...]) -> None:
        super().__init__(scope)
        self._by_policy = {}
        for certificate in certificates:
            check_inheritance(certificate.scope, scope)
            same = certificate.scope.mdp.values == scope.mdp.values
            require(same and certificate.proved, "the certificate is for other values")
            self._by_policy[self.key(Quantity("V", sup=certificate.symbol))[1]] = certificate

    def _certificate(self, quantity: Quantity) -> Certificate | None:
        return self._by_policy.get(self.key(quantity)[1]) if quantity.sub is None else None

    def value(self, letter: Quantity, state: str) -> Any:
        certificate = self._certificate(letter)
        return certificate.values[state] if certificate else super().value(letter, state)

    def quantity(self, quantity: Quantity) -> Any:
        if quantity.letter in ("Q", "A") and quantity.args and self._certificate(quantity):
            return self.definition(quantity)
        return super().quantity(quantity)


@dataclass(frozen=True)
class Certified(Algebra):
    certificates: tuple[Certificate, ...] = ()

    def meaning(self, scope: Scope) -> Meaning:
        return CertifiedMeaning(scope, self.certificates)

    def prove(self, step: Step) -> None:
        first, *rest = step.claim.terms
        if len(rest) == 1 and rest[0] in _WRITTEN.values():
            worth = self.meaning(step.scope)(first)
            stated = isinstance(worth, Divergent) and _WRITTEN[worth] == rest[0]
            require(stated and step.claim.relations == ("=",), "the total is another")
        else:
            super().prove(step)


def actions_in(expr: Expr) -> list[str]:
    """The actions that `fast` or `{fast, slow}` names."""
    listed = expr.args if isinstance(expr, Call) and expr.function == "set" else (expr,)
    require(all(isinstance(item, Label) for item in listed), "it names no actions")
    return [item.text for item in listed if isinstance(item, Label)]


@dataclass(frozen=True)
class Greedy(Rule):
    """`π(s) = fast`, or `π(s) ∈ {fast, slow}`: exactly these actions have the best `q`.

    `q` is Q with its scripts. What it needs comes from the premises or from `values`.
    """

    q: Quantity
    values: Algebra = field(default_factory=Algebra)
    among_others: bool = False
    """The action named need only be one of the best."""

    def prove(self, step: Step) -> None:
        match step.claim.terms:
            case (Quantity("pi", (Label(state),)), chosen):
                meaning = self.values.meaning(step.scope)
                assume_premises(meaning, step)
                worth = {
                    action: meaning.facts.reduce(meaning.definition(self.q(state, action)))
                    for action in meaning.dynamics.moves[state]
                }
                self._compare(worth, actions_in(chosen), step.scope)
            case _:
                raise UnprovedError("it does not name a state's actions")

    def _compare(self, worth: Mapping[str, Any], chosen: list[str], scope: Scope) -> None:
        require(chosen and set(chosen) <= set(worth), "it names an action that is not there")
        signs = _signs_of_lead(scope)
        for action, value in worth.items():
            allowed = {0} if action in chosen else {0, 1} if self.among_others else {1}
            require(signs(worth[chosen[0]], value) <= allowed, f"{action} is ranked wrongly")


def _signs_of_lead(scope: Scope) -> Callable[[Total, Total], set[int]]:
    ranks = {Divergent.PLUS: 1, Divergent.MINUS: -1}

    def signs(first: Total, second: Total) -> set[int]:
        lead = first - second
        if isinstance(lead, Divergent):
            found = {0 if first is second else ranks[lead]}
        else:
            require(isinstance(lead, Exact), "the action values are not known")
            found = set(scope.domain.signs(lead))
        return {sign * scope.mdp.dynamics.sense for sign in found}

    return signs


@dataclass(frozen=True)
class Chosen(Rule):
    """`π(s) = fast`: the policy with that symbol takes that action."""

    def prove(self, step: Step) -> None:
        match step.claim.terms:
            case (Quantity("pi", (Label(state),), sub, sup), Label(action)):
                chances = Meaning(step.scope).chances(Quantity("pi", sub=sub, sup=sup))
                require(list(chances[state]) == [action], "the policy acts otherwise")
            case _:
                raise UnprovedError("it does not name a state's action")


@dataclass(frozen=True)
class Improves(Greedy):
    """`π_1(s) = fast`: that policy takes this action, and none has a better `q`."""

    among_others: bool = True

    def prove(self, step: Step) -> None:
        Chosen().prove(step)
        super().prove(step)
