"""Whether candidate values are within a tolerance and, if they are wrong, where and why."""

from __future__ import annotations

from symbellman.bellman.convergence.error_bounds import number
from symbellman.derivations.abridging import listed
from symbellman.derivations.convergence.residuals import Judged
from symbellman.exact.field import Exact
from symbellman.exact.numbers import sign
from symbellman.render.blocks import Sentence, say
from symbellman.steps.records import Step
from symbellman.syntax.tree import Expr


def _compared(judged: Judged, size: Expr, value: Exact) -> Step:
    tolerance = judged.bounds.tolerance
    assert tolerance is not None
    relation = "≤" if sign(value - tolerance) <= 0 else ">"
    return judged.swept.step(size, relation, judged.swept.given(tolerance))


def verdict(judged: Judged) -> Sentence | None:
    """Yes or no, at the tolerance."""
    bounds, swept = judged.bounds, judged.swept
    if bounds.tolerance is None:
        return None
    error = number(bounds.scheme.first_error)
    return say(
        "bounds.verdict",
        tolerance=swept.given(bounds.tolerance),
        within=bounds.within_tolerance,
        certified=bounds.certified,
        proof=None if error is None else _compared(judged, swept.error(0), error),
        terminals=bool(bounds.stated),
        symbolic=bool(bounds.scheme.parameters),
    )


def diagnosis_sentences(judged: Judged) -> list[Sentence]:
    """The states at fault, and the usual bugs that fit."""
    bounds = judged.bounds
    sentences = [say("bounds.stated", states=listed(list(bounds.stated)))] if bounds.stated else []
    if acting := [state for state in bounds.faults if state not in bounds.stated]:
        everywhere = len(acting) == len(bounds.residuals) > 1
        sentences.append(say("bounds.faults", states=listed(acting), everywhere=everywhere))
    for name, count, in_place in bounds.causes:
        sentences.append(say(f"bounds.{name.replace('-', '_')}", count=count, in_place=in_place))
    if bounds.fails and not bounds.causes and bounds.tolerance is not None:
        sentences.append(say("bounds.unexplained"))
    return sentences
