"""The everyday rule: each link of a chain follows linearly from the premises.

premises:  x = 1.4 + 0.63x + 0.27y,  y = -1 + 0.9x
proved:    0.127x = 1.13
refused:   the same line with only the first premise, true though it is
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from symbellman.exact.decimals import fixed
from symbellman.exact.field import Exact, parameters_of
from symbellman.exact.numbers import rounded
from symbellman.steps.forms import Array, Facts
from symbellman.steps.meaning import Meaning
from symbellman.steps.records import Rule, Scope, Step, UnprovedError, require
from symbellman.syntax.tree import (
    Call,
    Chain,
    Expr,
    Matrix,
    Number,
    Quantity,
    children,
    quantities_in,
    substitute,
    unsigned,
)

SIGNS = {">": {1}, "≥": {0, 1}, "<": {-1}, "≤": {-1, 0}, "≠": {-1, 1}}


def exact_ends(claim: Chain) -> tuple[Expr, Expr]:
    """The first term, and the last that is joined to it by `=` alone."""
    count = next((i for i, r in enumerate(claim.relations) if r != "="), len(claim.relations))
    return claim.terms[0], claim.terms[count]


def literal_of(expr: Expr) -> Number | None:
    return size if isinstance(size := unsigned(expr), Number) else None


def assume_premises(meaning: Meaning, step: Step) -> None:
    for premise in step.premises:
        first, last = exact_ends(premise.claim)
        if first is not last:
            meaning.facts.assume_equal(meaning(first), meaning(last))


@dataclass(frozen=True)
class Algebra(Rule):
    using: tuple[Quantity, ...] = ()
    """Quantities whose Bellman equations, taken from the model, count as premises too."""
    rounding: tuple[Expr, int] | None = None
    """A formula, and the decimal places of the values that a `≈` link puts into it."""

    def meaning(self, scope: Scope) -> Meaning:
        """A subclass may give meaning to more letters."""
        return Meaning(scope)

    def prove(self, step: Step) -> None:
        meaning = self.meaning(step.scope)
        for _ in meaning.cases(step.claim):
            assume_premises(meaning, step)
            if self._restates_a_definition(step.claim, meaning):
                continue
            for quantity in self.using:
                meaning.facts.assume_equal(meaning(quantity), meaning.definition(quantity))
            self._prove_links(step.claim, meaning)

    def _restates_a_definition(self, claim: Chain, meaning: Meaning) -> bool:
        """A short cut: taking all the equations in V = r + γPV as facts would solve them."""
        first = claim.terms[0]
        if claim.relations != ("=",) or not isinstance(first, Quantity) or first not in self.using:
            return False
        return Facts().imply_equal(meaning(claim.terms[1]), meaning.definition(first))

    def _prove_links(self, claim: Chain, meaning: Meaning) -> None:
        values = [meaning.facts.reduce(meaning(term)) for term in claim.terms]
        true_value = values[0]
        for index, (_, relation, term) in enumerate(claim.links()):
            left, right = values[index : index + 2]
            if relation == "=":
                require(meaning.facts.imply_equal(left, right), f"link {index + 1} does not follow")
            elif relation in SIGNS:
                gap = left - right
                holds = isinstance(gap, Exact) and meaning.domain.signs(gap) <= SIGNS[relation]
                require(holds, f"link {index + 1} does not hold throughout")
                true_value = right
            elif relation != "≈":
                raise UnprovedError(f"{relation} is not a relation of algebra")
            elif self.rounding and not literal_of(term):
                require(claim.relations[index + 1 :] == ("≈",), "rounded values need a result")
                self._prove_rounded_inputs(left, term, meaning)
            else:
                # A reader who redoes the line gets the printed result, and it is also the truth.
                prove_rounding(left, term, meaning)
                prove_rounding(true_value, term, meaning)

    def _prove_rounded_inputs(self, exact: Any, term: Expr, meaning: Meaning) -> None:
        assert self.rounding is not None
        formula, places = self.rounding
        require(meaning.facts.imply_equal(exact, meaning(formula)), "another formula is rounded")
        inputs: dict[Expr, Expr] = {
            node: rounded_input(_number(meaning.facts.reduce(meaning(node))), places)
            for node in quantities_in(formula)
        }
        require(substitute(formula, inputs.get) == term, "the values put in are not those rounded")


def rounded_input(value: Exact, places: int) -> Expr:
    """The value to so many places, with no padding if it ends sooner."""
    return fixed(value, next((n for n in range(places) if rounded(value, n) == value), places))


def prove_rounding(value: Any, term: Expr, meaning: Meaning) -> None:
    if isinstance(value, Array):
        shown = children(term) if isinstance(term, Matrix | Call) else []
        require(len(shown) == len(value.entries()), "the shapes differ")
        for entry, part in zip(value.entries(), shown, strict=True):
            prove_rounding(entry, part, meaning)
        return
    if (literal := literal_of(term)) is None:
        raise UnprovedError("≈ is not followed by a number")
    require(rounded(_number(value), literal.places) == meaning(term), "it is rounded wrongly")


def _number(value: Any) -> Exact:
    require(isinstance(value, Exact) and not parameters_of(value), "only a number can be rounded")
    number: Exact = value
    return number
