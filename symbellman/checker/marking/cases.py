"""One verdict from those at several points, where the best actions depend on a parameter."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import groupby, islice

from symbellman.checker.explaining.faults import written_point
from symbellman.checker.values.model import Model
from symbellman.checker.verdicts import CORRECT, GIVEN, SEVERITY, WRONG, Finding, severity
from symbellman.exact.algebraic import Real
from symbellman.exact.spans import Span
from symbellman.exact.writing import fixed
from symbellman.render.blocks import Sentence, say
from symbellman.syntax.tree import Expr, Name

ByLine = dict[int, Finding]

_QUALIFIES = re.compile(
    r"[<>≤≥⩽⩾∈]|\\(?:[lg](?:t|eq?|eqslant)|in)\b|\b(?:if|when|while|for|case|region|suppos|assum"
    r"|guess|provided|polic|best|better|wins|small|large|clos)(?:e|ed|es|ing|y|ies|s|r|er)?\b",
    re.IGNORECASE,
)
_PLACES = 4
_FEWEST = 2
_MOST_FURTHER = 24


def _resting(passes: list[ByLine]) -> dict[int, list[Finding]]:
    """The findings of each line that rests on a maximum."""
    found: dict[int, list[Finding]] = {}
    for number, finding in (item for each in passes for item in each.items()):
        if finding.by_cases:
            found.setdefault(number, []).append(finding)
    return found


def _is_met(span: Span, sweep: int | None, passes: list[ByLine]) -> bool:
    lines = (each for each in _resting(passes).values() if each[0].sweep == sweep)
    return all(any(Real.of(f.point[0]) in span for f in each) for each in lines)


def samples_for(model: Model | None, passes: list[ByLine]) -> Iterator[int]:
    """The points to work at, while the caller adds to `passes`.

    A line that rests on a maximum is tried in every region, however narrow, if they are known.
    """
    yield from range(min(model.samples, _FEWEST) if model else 1)
    if model is None or model.samples == 1:
        return
    firsts = [each[0] for each in _resting(passes).values()]
    if not firsts:
        return
    spans = {sweep: model.spans(sweep) for sweep in dict.fromkeys(f.sweep for f in firsts)}
    own_points = any(f.confined or f.greedy for f in firsts)
    own_points |= len({f.point for f in passes[0].values()}) > 1
    met = {model.best_actions(sample, spans) for sample in range(_FEWEST)}

    def is_new(sample: int) -> bool:
        """A pass proves its lines wherever the same actions are best."""
        count = len(met)
        met.add(model.best_actions(sample, spans))
        return own_points or len(met) > count

    if not all(spans.values()) or any(f.confined or f.greedy for f in firsts):
        yield from filter(is_new, range(_FEWEST, model.samples))
    unmet = (s for sweep, each in spans.items() for s in each if not _is_met(s, sweep, passes))
    yield from islice(map(model.sample_in, unmet), _MOST_FURTHER)
    failing = (all(f.verdict != CORRECT for f in each) for each in _resting(passes).values())
    if len(model.free) > 1 and any(failing):
        yield from filter(is_new, model.scanned)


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
    spans = [] if any(f.greedy for f in findings) else model.spans(bad[0].sweep)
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
