"""A derivation is data: each step is a claim, the rule that justifies it, and its premises."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from symbellman.exact.domain import Domain
from symbellman.exact.field import Exact
from symbellman.model.mdp import MDP
from symbellman.model.policy import CheckedPolicy
from symbellman.syntax.notation import STAR
from symbellman.syntax.text import TextPrinter
from symbellman.syntax.tree import Chain, Expr


class UnprovedError(Exception):
    """Raised by a rule, with the reason. The verifier adds the step."""


def require(holds: object, reason: str) -> None:
    if not holds:
        raise UnprovedError(reason)


@dataclass(frozen=True, eq=False)
class Scope:
    """What the letters in a claim stand for."""

    mdp: MDP
    domain: Domain
    """The claim holds for these values of the parameters."""
    policy: CheckedPolicy | None = None
    """What V, Q, P, r and π refer to. With None, V and Q are the optimal values."""
    policies: Mapping[Expr, CheckedPolicy] = field(default_factory=dict)
    """Other policies by their symbols, such as π_1."""
    start: Mapping[str, Exact] | None = None
    """V_0, which is 0 if not given."""
    order: tuple[str, ...] | None = None
    """The order of in-place sweeps, or None for synchronous ones."""

    def policy_of(self, symbol: Expr | None) -> CheckedPolicy | None:
        """The policy that a superscript names, or None for the optimum."""
        return None if symbol == STAR else self.policies.get(symbol or STAR, self.policy)


class Rule(ABC):
    @abstractmethod
    def prove(self, step: Step) -> None:
        """Raise UnprovedError unless the claim follows, given that its premises hold."""


@dataclass(frozen=True, eq=False, repr=False)
class Step:
    claim: Chain
    rule: Rule
    scope: Scope
    premises: tuple[Step, ...] = ()
    remark: Step | None = None
    """A further claim whose last term is shown in brackets, such as the action that won."""

    def __repr__(self) -> str:
        return f"<Step {TextPrinter(self.scope.mdp.notation)(self.claim)}>"


def steps_as_json(steps: Iterable[Step]) -> list[dict[str, Any]]:
    """The steps, then any further ones that they rest on. Premises are positions in the list."""
    listed = list(steps)
    position = {step: index for index, step in enumerate(listed)}
    for step in listed:
        for premise in step.premises:
            if position.setdefault(premise, len(listed)) == len(listed):
                listed.append(premise)
    return [
        {
            "claim": TextPrinter(step.scope.mdp.notation)(step.claim),
            "rule": type(step.rule).__name__,
            "premises": [position[premise] for premise in step.premises],
        }
        for step in listed
    ]
