"""A line that is printed wrong on purpose, for a reader to find.

proved:   Q_1(s, a) = 2 + 5 = 7, where the model gives 2 + 0.9 · 5
refused:  the right line; and a wrong one whose own arithmetic has a second slip
"""

from __future__ import annotations

from dataclasses import replace

from symbellman.exact.field import Exact
from symbellman.steps.algebra import Algebra
from symbellman.steps.meaning import Meaning
from symbellman.steps.records import Rule, Step, require
from symbellman.syntax.tree import Chain, Quantity


class Planted(Rule):
    """The first link is false of the model, and every later link holds."""

    def supposition(self) -> object:
        return object()

    def prove(self, step: Step) -> None:
        (quantity, *terms), relations = step.claim.terms, step.claim.relations
        require(isinstance(quantity, Quantity) and relations[0] == "=", "it states no value")
        assert isinstance(quantity, Quantity)
        meaning = Meaning(step.scope)
        gap = meaning.definition(quantity) - meaning(terms[0])
        require(isinstance(gap, Exact) and gap, "the line is not wrong")
        if relations[1:]:
            Algebra().prove(replace(step, claim=Chain(tuple(terms), relations[1:])))
