"""The choices that change how mathematics is printed, and never what it means."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from symbellman.syntax.tree import Expr, Label, Quantity


@dataclass(frozen=True)
class Notation:
    aliases: Mapping[str, str] = field(default_factory=dict)
    """State to the short name of its value."""

    verbatim: frozenset[str] = frozenset()
    """Names printed as typed, because two would otherwise look alike (`s1` and `s_1`)."""

    discount: str = "gamma"
    """The letter that general formulas use for the discount."""

    def restyle(self, quantity: Quantity) -> Quantity:
        """The quantity as this notation writes it."""
        match quantity:
            case Quantity("V", (Label(state),)) if state in self.aliases:
                return Quantity(self.aliases[state], sub=quantity.sub, sup=quantity.sup)
            case Quantity("gamma", ()):
                return Quantity(self.discount)
        return quantity


# The letters of the theory. Calling one gives it arguments: V("s1"), Q(STATE, ACTION).
STAR, POLICY = Quantity("*"), Quantity("pi")
STATE, NEXT_STATE, ACTION, NEXT_ACTION = map(Quantity, ("s", "s'", "a", "a'"))
REWARD, SWEEP, TIME = map(Quantity, ("r", "k", "t"))
V, Q, ADVANTAGE = map(Quantity, ("V", "Q", "A"))
V_STAR, Q_STAR = Quantity("V", sup=STAR), Quantity("Q", sup=STAR)
IDENTITY, TRANSITIONS = Quantity("I"), Quantity("P")
DISCOUNT = Quantity("gamma")


def subscripted(quantity: Quantity, sub: Expr) -> Quantity:
    return Quantity(quantity.letter, quantity.args, sub, quantity.sup, quantity.given)


def chance_of(letter: str, outcome: tuple[Expr, ...], given: tuple[Expr, ...]) -> Quantity:
    """`pi(a | s)` or `p(s' | s, a)`."""
    return Quantity(letter, outcome, given=given)
