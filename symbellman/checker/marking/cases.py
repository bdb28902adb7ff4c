"""One verdict from those at several points, where the best actions depend on a parameter."""

from __future__ import annotations

import re
from itertools import groupby

from symbellman.checker.explaining.faults import written_point
from symbellman.checker.values.model import Model
from symbellman.checker.verdicts import CORRECT, GIVEN, SEVERITY, WRONG, ByLine, Finding, severity
from symbellman.exact.algebraic import Real
from symbellman.exact.decimals import fixed
from symbellman.render.blocks import Sentence, say
from symbellman.syntax.tree import Expr, Name

_QUALIFIES = re.compile(
    r"[<>≤≥⩽⩾∈]|\\(?:[lg](?:t|eq?|eqslant)|in)\b|\b(?:if|when|while|for|case|region|suppos|assum"
    r"|guess|provided|polic|best|better|wins|small|large|clos)(?:e|ed|es|ing|y|ies|s|r|er)?\b",
    re.IGNORECASE,
)
_PLACES = 4


def _end(model: Model, point: Real | None) -> Expr | None:
    if point is None:
        return None
    if point.exact is None:
        return fixed(point.rounded(_PLACES), _PLACES)
    return model.mdp.style(point.exact)


def _where(model: Model, findings: list[Finding]) -> Sentence:
    """For which values of the parameters a line holds that does not hold for all."""
    good = [f for f in findings if f.verdict == CORRECT]
    bad = [f for f in findings if f.verdict != CORRECT]
    spans = [] if any(f.greedy for f in findings) else model.regions.spans(bad[0].sweep)
    holds = [{f.verdict == CORRECT for f in findings if Real.of(f.point[0]) in s} for s in spans]
    if spans and all(len(each) == 1 for each in holds) and {True} in holds:
        runs = groupby(zip(spans, holds, strict=True), lambda pair: True in pair[1])
        parts = [[span for span, _ in run] for held, run in runs if held]
        ends = [(_end(model, part[0].ends[0]), _end(model, part[-1].ends[1])) for part in parts]
        return say("check.holds_between", name=Name(model.free[0]), ends=ends)

    points = (zip(model.free, each[0].point, strict=True) for each in (good, bad))
    holding, failing = (written_point(model.mdp, point) for point in points)
    return say("check.holds_near", good=holding, bad=failing)


def over_all_passes(model: Model | None, passes: list[ByLine], text: str) -> ByLine:
    """A formula must hold at every point, unless it rests on a maximum and the writer has cases."""
    found = {}
    cases = len(passes) > 1 and model and (len(model.free) > 1 or _QUALIFIES.search(text))
    for number in {number for each in passes for number in each}:
        findings = [each[number] for each in passes if number in each]
        judged = [f for f in findings if severity(f) >= SEVERITY.index(CORRECT)]
        mildest, worst = (pick(judged or findings, key=severity) for pick in (min, max))
        if model and any(f.by_cases for f in judged):
            allowed = cases and not any(f.confined for f in judged)
            partly = mildest.verdict == CORRECT != worst.verdict
            found[number] = mildest if allowed or not partly else worst
            if partly and worst.verdict == WRONG:
                # The line is no slip of the kind that the catalogue names.
                where = _where(model, judged)
                found[number] = found[number]._replace(
                    reason=where, slips=(), corrected=None, partly=True
                )
        elif worst.verdict == CORRECT:
            # A condition on a parameter may happen to hold at some of the points.
            found[number] = next((f for f in findings if f.verdict == GIVEN), worst)
        else:
            found[number] = worst
    return found
