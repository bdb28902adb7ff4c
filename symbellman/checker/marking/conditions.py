"""Telling an equation that is to be solved for a parameter from one that is false."""

from __future__ import annotations

from symbellman.checker.judging.figures import bare, size_of
from symbellman.checker.marking.marker import Trial
from symbellman.checker.marking.parameters import Parameters
from symbellman.checker.references import DISCOUNT, refs_in
from symbellman.checker.values.relations import EQUALITIES
from symbellman.checker.verdicts import GIVEN, WRONG
from symbellman.syntax.tree import names_in


def without_conditions(parameters: Parameters, trial: Trial, solved: set[str]) -> Trial:
    """A false link may be a condition on a parameter, which claims nothing.

    `solved` holds the parameters that the next few statements give a value or a range.
    """
    outcome, model, seen = trial.outcome, parameters.marker.model, parameters.marker.seen
    assert model is not None and seen is not None
    for place, link in enumerate(outcome.links):
        left, right = link.match.left, link.match.right
        if link.verdict != WRONG:
            continue
        names = set(names_in(left.expr) + names_in(right.expr))
        free = bool(names - set(seen.values) - {DISCOUNT}) or bool(
            seen.free_parameters and left.refs + right.refs
        )
        compares = all(side.refs and side.refs[0].letter == "Q" for side in (left, right))
        if link.relation not in EQUALITIES:
            supposed = free or bool(solved and (names & solved or compares))
        elif left.refs or right.refs:
            number = bare(right.expr)
            zero = number is not None and not size_of(number)
            difference = len(left.refs) > 1 and left.refs[0].letter == "Q" and zero
            supposed = (compares or difference) and (free or bool(solved))
        else:
            both = bool(names_in(left.expr) and names_in(right.expr))
            supposed = not link.anchor.refs and (
                bool(names & solved)
                or (free and not both)
                or (free and parameters.marker.cues.supposes)
            )
        if supposed:
            outcome.links[place:] = [link._replace(verdict=GIVEN, relation="≠")]
            if names and not refs_in(left.expr, right.expr) and link.relation in EQUALITIES:
                parameters.condition = (left.expr, right.expr)
                parameters.answered = False
        break
    return trial
