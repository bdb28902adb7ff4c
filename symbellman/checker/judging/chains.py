"""Judging a chain `a = b = c` link by link."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from symbellman.checker.judging.figures import Trust, key_of, numbers_in
from symbellman.checker.judging.following import follow
from symbellman.checker.judging.givens import is_parameter
from symbellman.checker.judging.identities import counterexample
from symbellman.checker.judging.links import Match, Side, Work, own_names
from symbellman.checker.judging.options import false_action, false_option
from symbellman.checker.reading.readings import Fault, Reading, Term
from symbellman.checker.references import OWN, Ref, chooses
from symbellman.checker.values.intervals import Interval, OutOfRangeError
from symbellman.checker.values.relations import EQUALITIES, relates
from symbellman.checker.values.totals import UnknownError, Value
from symbellman.checker.verdicts import CORRECT, FOLLOWS, GIVEN, SEVERITY, UNREADABLE, WRONG
from symbellman.errors import InputError
from symbellman.syntax.tree import names_in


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

    @cached_property
    def refs(self) -> list[Ref]:
        return self.reading.refs

    @property
    def verdict(self) -> str | None:
        found = [link.verdict for link in self.links]
        return UNREADABLE if self.fault else max(found, key=SEVERITY.index, default=None)


def _joined(before: str | None, after: str) -> str | None:
    """The relation that is left when the term between two is passed over."""
    if before is None or before in EQUALITIES:
        return before and (before if after == "=" else after)
    return before if after in EQUALITIES else None


def _is_given(work: Work, failed: Match, first: bool, continued: bool) -> bool:
    """Whether a link that does not hold brings in the writer's own names, or reuses them."""
    givens, names = work.beliefs.givens, own_names(failed.left, failed.right)
    if not names:
        return False
    unknowns = [ref for ref in names if not is_parameter(ref)]
    if first and not continued and any(ref in givens.finished for ref in unknowns or names):
        head = failed.left.lone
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


def _is_arbitrary(work: Work, side: Side) -> bool:
    """Whether the term holds a name whose value was picked for it, and may not suit it."""
    free = work.place.point if work.place else {}
    settled = all(map(work.beliefs.givens.is_settled, own_names(side)))
    return not settled or any(name in free for name in names_in(side.expr))


def _judged(
    outcome: Outcome, left: Side, relation: str, right: Side, continued: bool
) -> tuple[str, Match]:
    work, links, actual = outcome.work, outcome.links, outcome.work.beliefs.actual

    def confirmed(one: Side, first: bool) -> Match:
        found = work.match(one, relation, right, first, actual)
        if found.holds and work.place:
            point = counterexample(work, outcome.refs, found, relation, first)
            return found._replace(holds=False, exact=False, fails_at=point) if point else found
        return found

    previous = links[-1] if links and links[-1].match.right is left else None
    first = previous is None
    found = confirmed(left, first)
    givens, head = work.beliefs.givens, left.lone
    defines = (
        first
        and head is not None
        and head.letter == OWN
        and (relation == "←" or not givens.knows(head))
    )
    if found.holds and not found.exact and not all(map(givens.is_settled, own_names(left, right))):
        # Slack may hide the difference at one arbitrary point.
        others = (work.match(left, relation, right, first, givens.lookup(n)) for n in (1, 2, 3))
        found = found._replace(holds=all(other.holds for other in others))
    if not found.holds and not defines:
        found = follow(work, found, relation, first) or found
    supposed = relation not in EQUALITIES and bool(own_names(left, right))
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
        and confirmed(previous.anchor, False).holds
    )
    if found.holds:
        return CORRECT if is_true else FOLLOWS, found
    if previous.verdict == WRONG:
        if is_true or confirmed(previous.match.left, False).holds:
            return CORRECT if is_true else FOLLOWS, found
    elif is_true and not found.fails_at and isinstance(before := found.values[0], Interval):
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
                verdict, found = _judged(outcome, left[1], relation, right, continued)
                follows_on = links and links[-1].match.right is left[1]
                equal = (
                    follows_on and links[-1].relation in EQUALITIES and links[-1].verdict != GIVEN
                )
                anchor = links[-1].anchor if equal else found.left
                part = None
                if found.holds and relation in EQUALITIES:
                    part = false_option(work, found) or false_action(work, found)
                verdict = WRONG if part else verdict
                links.append(Link(verdict, found, relation, (left[0], term), anchor, part))
                right = found.right
        except UnknownError:
            continue
        except InputError as error:
            if not (isinstance(error, OutOfRangeError) and _is_arbitrary(work, right)):
                outcome.fault = outcome.fault or Fault(str(error), term.start)
            continue
        left, relation = (term, right), "="
    return outcome
