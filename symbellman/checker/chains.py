"""Judging a chain `a = b = c` link by link, and then remembering what it said."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

from symbellman.checker.equations import Equation
from symbellman.checker.figures import Trust, bare, key_of, numbers_in, size_of
from symbellman.checker.givens import is_parameter
from symbellman.checker.intervals import Interval
from symbellman.checker.links import EQUALITIES, Match, Side, Work, chooses, relates
from symbellman.checker.meaning import exactly, is_whole
from symbellman.checker.readings import Fault, Reading, Term
from symbellman.checker.references import OWN, Ref
from symbellman.checker.truth import UnknownError, Value
from symbellman.checker.verdicts import CORRECT, FOLLOWS, GIVEN, SEVERITY, UNREADABLE, WRONG
from symbellman.errors import InputError
from symbellman.syntax.tree import ungrouped


class Link(NamedTuple):
    verdict: str
    match: Match
    relation: str
    terms: tuple[Term, Term]
    anchor: Side
    """The first of the terms that this link's right side is said to equal."""
    part: Match | None = None
    """The option of a maximum that is at fault, where the maximum itself is right."""


@dataclass
class Outcome:
    reading: Reading
    work: Work
    links: list[Link] = field(default_factory=list)
    fault: Fault | None = None

    @property
    def verdict(self) -> str | None:
        found = [link.verdict for link in self.links]
        return UNREADABLE if self.fault else max(found, key=SEVERITY.index, default=None)


def _lone(side: Side) -> Ref | None:
    expr = ungrouped(side.expr)
    return expr if isinstance(expr, Ref) and not is_whole(expr) else None


def _own(*sides: Side) -> list[Ref]:
    return [ref for side in sides for ref in side.refs if ref.letter == OWN]


def _joined(before: str | None, after: str) -> str | None:
    """The relation that is left when the term between two is passed over."""
    if before is None or before in EQUALITIES:
        return before and (before if after == "=" else after)
    return before if after in EQUALITIES else None


def _is_given(work: Work, failed: Match, first: bool, continued: bool) -> bool:
    """Whether a link that does not hold brings in the writer's own names, or reuses them."""
    givens, names = work.beliefs.givens, _own(failed.left, failed.right)
    if not names:
        return False
    unknowns = [ref for ref in names if not is_parameter(ref)]
    if first and not continued and any(ref in givens.finished for ref in unknowns or names):
        head = _lone(failed.left)
        if head is None or head in givens.finished:
            return True

    def gap(variant: int) -> Value:
        lookup = givens.lookup(variant)
        sides = [work.value(side, lookup) for side in (failed.left, failed.right)]
        return (sides[0] - sides[1]).mid if all(isinstance(x, Interval) for x in sides) else variant

    modelled = len(names) < len(failed.left.refs + failed.right.refs)
    variant = 1 if unknowns and unknowns != names and not modelled else 2
    # A maximum can hide, at both arbitrary points, that it depends on a name that is still open.
    hidden = chooses(failed.left.expr) or chooses(failed.right.expr)
    return not all(map(givens.is_settled, names)) and (hidden or gap(0) != gap(variant))


def _judged(
    work: Work, links: list[Link], left: Side, relation: str, right: Side, continued: bool
) -> tuple[str, Match]:
    actual = work.beliefs.actual
    previous = links[-1] if links and links[-1].match.right is left else None
    first = previous is None
    found = work.match(left, relation, right, first, actual)
    givens, head = work.beliefs.givens, _lone(left)
    defines = (
        first
        and head is not None
        and head.letter == OWN
        and (relation == "←" or not givens.knows(head))
    )
    if found.holds and not found.exact and not all(map(givens.is_settled, _own(left, right))):
        # Slack may hide the difference at one arbitrary point.
        others = (work.match(left, relation, right, first, givens.lookup(n)) for n in (1, 2, 3))
        found = found._replace(holds=all(other.holds for other in others))
    if not found.holds and not defines:
        found = work.follow(found, relation, first) or found
    supposed = relation not in EQUALITIES and bool(_own(left, right))
    if defines or (not found.holds and (supposed or _is_given(work, found, first, continued))):
        trust = Trust.COMPUTED if relation == "≈" else Trust.GIVEN
        sides = (work.side(left.expr, trust) if first else left, work.side(right.expr, trust))
        values = (work.value(sides[0], actual), work.value(sides[1], actual))
        return GIVEN, Match(*sides, values, False)
    if previous is None or previous.verdict == GIVEN:
        return (FOLLOWS if found.tainted else CORRECT) if found.holds else WRONG, found
    clean = previous.verdict == CORRECT and not found.tainted
    reused = clean and any(key_of(n) in work.figures.mistaken for n in numbers_in(left.expr))
    if found.holds and ((clean and not reused) or relation not in EQUALITIES):
        return CORRECT if clean else FOLLOWS, found
    # Is the term right, whatever came before it?
    is_true = (
        relation in EQUALITIES
        and previous.relation in EQUALITIES
        and work.match(previous.anchor, relation, right, False, actual).holds
    )
    if found.holds:
        return CORRECT if is_true else FOLLOWS, found
    if previous.verdict == WRONG:
        if is_true or work.match(previous.match.left, relation, right, False, actual).holds:
            return CORRECT if is_true else FOLLOWS, found
    elif is_true and isinstance(before := found.values[0], Interval):
        # The writer kept more digits than were shown.
        radii = [v.radius for link in links for v in link.match.values if isinstance(v, Interval)]
        if relates(before.widened(max(radii)), "=", found.values[1]):
            return CORRECT, found
    return WRONG, found


def judge(work: Work, reading: Reading, continued: bool = False) -> Outcome:
    """Nothing is remembered yet. `continued` says that the line before had the same left side."""
    outcome = Outcome(reading, work)
    left: tuple[Term, Side] | None = None
    relation: str | None = "="
    empty = False
    for term, before in zip(reading.terms, ("=", *reading.relations), strict=True):
        relation = None if empty and before not in EQUALITIES else _joined(relation, before)
        empty = term.start == term.end and term.expr is None
        outcome.fault = outcome.fault or term.fault
        if term.expr is None:
            continue
        right, links = work.side(term.expr, Trust.EXACT), outcome.links
        try:
            if left is None or relation is None:
                work.value(right, work.beliefs.actual)
            else:
                verdict, found = _judged(work, links, left[1], relation, right, continued)
                follows_on = links and links[-1].match.right is left[1]
                equal = (
                    follows_on and links[-1].relation in EQUALITIES and links[-1].verdict != GIVEN
                )
                anchor = links[-1].anchor if equal else found.left
                part = None
                if found.holds and relation in EQUALITIES:
                    part = work.false_option(found) or work.false_action(found)
                verdict = WRONG if part else verdict
                links.append(Link(verdict, found, relation, (left[0], term), anchor, part))
                right = found.right
        except UnknownError:
            continue
        except InputError as error:
            outcome.fault = outcome.fault or Fault(str(error), term.start)
            continue
        left, relation = (term, right), "="
    return outcome


def _equation(work: Work, left: Side, right: Side, tainted: bool) -> Equation:
    refs = list(dict.fromkeys(left.refs + right.refs))
    return Equation(lambda at: work.value(left, at) - work.value(right, at), refs, tainted)


def _give(work: Work, link: Link) -> None:
    beliefs, (left, right, values) = work.beliefs, link.match[:3]
    givens = beliefs.givens
    if link.relation not in EQUALITIES:
        return
    if link.relation != "≈":
        shown = [n for side in (left, right) for n, x in side.digits.items() if x.is_exact]
        work.figures.exact.update(map(key_of, shown))
    for side, other, value in ((left, right, values[1]), (right, left, values[0])):
        if (head := _lone(side)) and head.letter == OWN:
            settled = all(ref in givens.closed or givens.is_settled(ref) for ref in _own(other))
            if head in givens.finished or link.relation == "←":
                beliefs.forget(head)
            if settled and (head not in other.refs or link.relation == "←"):
                givens.close(head, value)
                return
            break
    else:
        for ref in _own(left, right):
            if ref in givens.finished and not is_parameter(ref) and not link.anchor.refs[1:]:
                beliefs.forget(ref)
    particular = any(
        size_of(n) > 0 and size_of(n) != 1 for s in (left, right) for n in numbers_in(s.expr)
    )
    particular |= len(_own(left, right)) < len(left.refs + right.refs)
    unknown = any(not is_parameter(ref) for ref in _own(left, right))
    if link.relation == "←":
        return
    if particular and unknown and all(isinstance(value, Interval) for value in values):
        givens.add(_equation(work, left, right, False))


def _conclude(work: Work, run: list[Link]) -> None:
    """Remember what a run of equalities came to."""
    beliefs, last = work.beliefs, run[-1]
    sides = [run[0].match.left, *(link.match.right for link in run)]
    tainted = last.verdict in (WRONG, FOLLOWS)
    value, number = last.match.values[1], bare(sides[-1].expr)
    checked = (link.anchor for link in run if link.verdict != GIVEN)
    source = next((s for s in checked if all(map(beliefs.givens.is_settled, _own(s)))), sides[-1])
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
    if any(map(is_whole, sides[0].refs)):
        if tainted:
            beliefs.recalled[ungrouped(sides[0].expr)] = value
        return
    for side in sides[:-1]:
        head = _lone(side)
        if head and head.letter == OWN and all(map(is_parameter, _own(sides[-1]))):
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
        side = Side(side.expr, [], exactly) if bare(side.expr) and _lone(sides[0]) else side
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
    try:
        for link in outcome.links:
            if link.verdict == GIVEN:
                _give(work, link)
        for run in filter(None, runs):
            _conclude(work, run)
    except (UnknownError, InputError):
        return
