"""Remembering what a chain said, so that later lines can follow from it."""

from __future__ import annotations

from symbellman.checker.judging.chains import Link, Outcome
from symbellman.checker.judging.equations import Equation, is_linear
from symbellman.checker.judging.figures import Trust, bare, key_of, numbers_in, size_of
from symbellman.checker.judging.givens import is_parameter
from symbellman.checker.judging.links import Side, Work, own_names
from symbellman.checker.references import OWN, Ref, calls, chooses, is_whole
from symbellman.checker.values.intervals import Interval
from symbellman.checker.values.meaning import exactly
from symbellman.checker.values.relations import EQUALITIES
from symbellman.checker.values.totals import UnknownError
from symbellman.checker.verdicts import CORRECT, FOLLOWS, GIVEN, WRONG
from symbellman.errors import InputError
from symbellman.exact.field import Rational
from symbellman.syntax.tree import Number, names_in, ungrouped


def _equation(work: Work, left: Side, right: Side, tainted: bool) -> Equation:
    refs = list(dict.fromkeys(left.refs + right.refs))
    linear = all(not side.refs or is_linear(side.expr) for side in (left, right))
    slopes: dict[Ref, Rational] | None = {} if linear else None
    return Equation(
        lambda at: work.value(left, at) - work.value(right, at),
        refs,
        tainted,
        slopes,
        chooses(left.expr) or chooses(right.expr),
    )


def _give(work: Work, link: Link) -> None:
    beliefs, (left, right, values) = work.beliefs, link.match[:3]
    givens = beliefs.givens
    if link.relation not in EQUALITIES:
        return
    if link.relation != "≈":
        shown = [Number(n) for side in (left, right) for n, x in side.digits.items() if x.is_exact]
        work.figures.exact.update(map(key_of, shown))
    for side, other, value in ((left, right, values[1]), (right, left, values[0])):
        if (head := side.lone) and head.letter == OWN:
            settled = all(
                ref in givens.closed or givens.is_settled(ref) for ref in own_names(other)
            )
            if head in givens.finished or link.relation == "←":
                beliefs.forget(head)
            if settled and (head not in other.refs or link.relation == "←"):
                givens.close(head, value)
                return
            break
    else:
        for ref in own_names(left, right):
            if ref in givens.finished and not is_parameter(ref) and not link.anchor.refs[1:]:
                beliefs.forget(ref)
    particular = any(
        size_of(n) > 0 and size_of(n) != 1 for s in (left, right) for n in numbers_in(s.expr)
    )
    particular |= len(own_names(left, right)) < len(left.refs + right.refs)
    unknown = any(not is_parameter(ref) for ref in own_names(left, right))
    if link.relation == "←":
        return
    if particular and unknown and all(isinstance(value, Interval) for value in values):
        equation = _equation(work, left, right, False)
        if left.lone or not equation.chooses or len(set(own_names(left, right))) == 1:
            givens.add(equation)


def _conclude(work: Work, run: list[Link]) -> None:
    """Remember what a run of equalities came to."""
    beliefs, last = work.beliefs, run[-1]
    sides = [run[0].match.left, *(link.match.right for link in run)]
    tainted = last.verdict in (WRONG, FOLLOWS)
    value, number = last.match.values[1], bare(sides[-1].expr)
    checked = (link.anchor for link in run if link.verdict != GIVEN)
    source = next(
        (s for s in checked if all(map(beliefs.givens.is_settled, own_names(s)))), sides[-1]
    )
    right_value = work.value(source, beliefs.actual)
    if not (isinstance(value, Interval) and isinstance(right_value, Interval)):
        if tainted and sides[0].refs:
            beliefs.recalled[ungrouped(sides[0].expr)] = value
        return
    if number and tainted and value:
        work.figures.mistaken[key_of(number)] = right_value if value.mid > 0 else -right_value
    elif number and last.verdict == CORRECT:
        work.figures.note(
            number,
            last.match.values[0] if last.match.exact else right_value.widened(value.radius),
            right_value,
        )
    if not tainted and calls(sides[-1].expr, "within"):
        return  # A wide tolerance must not excuse later lines.
    if any(map(is_whole, sides[0].refs)):
        if tainted:
            beliefs.recalled[ungrouped(sides[0].expr)] = value
        return
    for side in sides[:-1]:
        head = side.lone
        if head and head.letter == OWN and all(map(is_parameter, own_names(sides[-1]))):
            if not sides[-1].refs and head not in beliefs.givens.closed:
                settled = beliefs.givens.is_settled(head)
                beliefs.givens.close(head, beliefs.actual(head) if settled else right_value)
            beliefs.givens.finished.add(head)
        if head and not sides[-1].refs:
            near = Interval(value.mid).reaching(right_value)
            beliefs.state(head, value if tainted else near, tainted)
    for link in dict.fromkeys([0, len(run) - 1]):
        side = run[link].match.right
        if run[link].verdict == WRONG:
            side = work.side(side.expr, Trust.GIVEN)
        side = Side(side.expr, [], exactly) if bare(side.expr) and sides[0].lone else side
        if (sides[0].refs or side.refs) and (side.refs or link == len(run) - 1):
            beliefs.add(_equation(work, sides[0], side, run[link].verdict in (WRONG, FOLLOWS)))


def remember(outcome: Outcome) -> None:
    work = outcome.work
    runs: list[list[Link]] = [[]]
    for link in outcome.links:
        if link.relation not in EQUALITIES or (
            runs[-1] and runs[-1][-1].match.right is not link.match.left
        ):
            runs.append([])
        if link.relation in EQUALITIES:
            runs[-1].append(link)
        if link.match.exact:
            work.figures.settle(link.match.left.expr)
            work.figures.settle(link.match.right.expr)
        elif link.verdict == CORRECT and link.relation in EQUALITIES and work.place:
            work.has_rounded |= bool(link.match.right.refs or names_in(link.match.right.expr))
    try:
        for link in outcome.links:
            if link.verdict == GIVEN:
                _give(work, link)
        for run in filter(None, runs):
            _conclude(work, run)
    except (UnknownError, InputError):
        return
