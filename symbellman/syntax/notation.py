"""The choices that change how mathematics is printed, and never what it means."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from symbellman.syntax.tree import Call, Expr, Label, Quantity, integer


@dataclass(frozen=True)
class Notation:
    aliases: Mapping[str, str] = field(default_factory=dict)
    """State to the short name of its value."""

    verbatim: frozenset[str] = frozenset()
    """Names printed as typed, because two would otherwise look alike (`s1` and `s_1`)."""

    discount: str = "gamma"
    """The letter that general formulas use for the discount."""

    letters: Mapping[str, str] = field(default_factory=dict)
    """A letter of the theory to the one printed for it."""

    renamed: Mapping[str, str] = field(default_factory=dict)
    """The parameter that is the discount, to the letter printed for it."""

    labels: Mapping[str, str] = field(default_factory=dict)
    """A state, action or policy to its LaTeX. Plain text keeps the name."""

    parameter_labels: Mapping[str, str] = field(default_factory=dict)

    bold: frozenset[str] = frozenset()
    """Vectors and matrices that share their letter with a parameter."""

    # These are described in presets.CHOICES.
    transition: str = "conditional"
    policy_script: str = "above"
    star_script: str = "above"
    sweep_script: str = "below"
    show_policy: str = "no"
    product: str = "dot"
    decimal: str = "point"

    follows_policy: bool = False
    """Whether V and Q with no script are known to be the values of the policy π."""

    def restyle(self, quantity: Quantity) -> Quantity:
        """The quantity as this notation writes it. Its scripts and arguments are not restyled."""
        match quantity:
            case Quantity("V", (Label(state),)) if state in self.aliases:
                return Quantity(self.aliases[state], sub=quantity.sub, sup=quantity.sup)
            case Quantity("gamma", ()):
                return Quantity(self.discount)
            case Quantity("r", args, given=()) if len(args) < 2 and self.letters.get("r") == "R":
                return quantity  # R alone, and R(s), are a state's own reward.
        shaped = self._shaped(quantity) if self._reshapes else quantity
        letter = self.letter(quantity.letter)
        return shaped if letter == quantity.letter else replace(shaped, letter=letter)

    def letter(self, standard: str) -> str:
        stem = standard.rstrip("'")
        return self.letters.get(standard) or self.letters.get(stem, stem) + standard[len(stem) :]

    @cached_property
    def _reshapes(self) -> bool:
        scripts = (self.policy_script, self.star_script, self.sweep_script, self.transition)
        return self.follows_policy or scripts != ("above", "above", "below", "conditional")

    def _shaped(self, quantity: Quantity) -> Quantity:
        match quantity:
            case Quantity("p", (target,), None, None, (origin, *action)):
                if self.transition == "arguments":
                    return Quantity("p", (origin, *action, target))
                if self.transition == "subscripts":
                    return Quantity("p", tuple(action), Call("indices", (origin, target)))
            case Quantity("V" | "Q", _, None, None) if self.follows_policy:
                return self._shaped(replace(quantity, sup=POLICY))
            case Quantity("V" | "Q" | "A" | "T" | "pi", _, None, sup) if sup is not None:
                policy = isinstance(sup, Quantity) and sup.letter.rstrip("'") == "pi"
                optimum = sup == STAR and quantity.letter != "T"
                side = self.star_script if optimum else policy and self.policy_script
                if side == "below":
                    return replace(quantity, sub=sup, sup=None)
            case Quantity("V" | "Q", _, sub, None) if self.sweep_script == "above":
                return replace(quantity, sub=None, sup=sub)
        return quantity


# The letters of the theory. Calling one gives it arguments: V("s1"), Q(STATE, ACTION).
STAR, POLICY = Quantity("*"), Quantity("pi")
STATE, NEXT_STATE, ACTION, NEXT_ACTION = map(Quantity, ("s", "s'", "a", "a'"))
REWARD, SWEEP, TIME = map(Quantity, ("r", "k", "t"))
V, Q, ADVANTAGE = map(Quantity, ("V", "Q", "A"))
V_STAR, POLICY_STAR = Quantity("V", sup=STAR), Quantity("pi", sup=STAR)
IDENTITY, TRANSITIONS = Quantity("I"), Quantity("P")
DISCOUNT = Quantity("gamma")


def at_sweep(quantity: Quantity, k: Expr | int) -> Quantity:
    """V_k: after k sweeps, or with k steps left."""
    return replace(quantity, sub=integer(k) if isinstance(k, int) else k)


def chance_of(letter: str, outcome: tuple[Expr, ...], given: tuple[Expr, ...]) -> Quantity:
    """`pi(a | s)` or `p(s' | s, a)`."""
    return Quantity(letter, outcome, given=given)
