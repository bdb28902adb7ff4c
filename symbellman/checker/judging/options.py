"""Faults in the options of a maximum whose value is right all the same."""

from __future__ import annotations

from functools import cache

from symbellman.checker.judging.figures import Trust
from symbellman.checker.judging.following import follow
from symbellman.checker.judging.links import Match, Work
from symbellman.checker.references import Ref
from symbellman.syntax.tree import Call, ungrouped

_MOST_OPTIONS = 6


def false_option(work: Work, found: Match) -> Match | None:
    """In `max{a, b} = max{c, d}`, an option that was worked out wrongly, though it loses."""
    calls = [ungrouped(side.expr) for side in (found.left, found.right) if not side.refs]
    lists = [c.args for c in calls if isinstance(c, Call) and c.function in ("max", "min")]
    if len(lists) != 2 or not len(lists[0]) == len(lists[1]) <= _MOST_OPTIONS:
        return None
    befores, afters = ([work.side(arg, Trust.COMPUTED) for arg in args] for args in lists)
    for index, after in enumerate(afters):
        order = (befores[index], *befores)
        tries = (work.match(before, "=", after, False, work.beliefs.actual) for before in order)
        first = next(tries)
        if not first.holds and not any(other.holds for other in tries):
            return first
    return None


def false_action(work: Work, found: Match) -> Match | None:
    """In `V_2(s) = max{a, b}`, a losing action whose value is none of the options."""
    head, call = ungrouped(found.left.expr), ungrouped(found.right.expr)
    if not (isinstance(head, Ref) and head.letter == "V" and head.sweep and work.truth):
        return None
    draft = work.truth.draft(head)
    if not (draft and draft.sense and isinstance(call, Call) and call.function in ("max", "min")):
        return None
    if not len(call.args) == len(draft.options) <= _MOST_OPTIONS:
        return None
    pairs = (Ref("Q", (draft.state, o.action), head.whose, head.sweep) for o in draft.options)
    actions = [work.side(pair, Trust.EXACT) for pair in pairs]
    options = [work.side(arg, Trust.EXACT) for arg in call.args]

    @cache
    def tried(action: int, option: int) -> Match:
        found = work.match(actions[action], "=", options[option], True, work.beliefs.actual)
        return found if found.holds else follow(work, found, "=", True) or found

    places = range(len(actions))
    for place in (place for place in places if not tried(place, place).holds):
        # The options may stand in another order than the model's.
        missed = not any(tried(place, other).holds for other in places)
        strays = (p for p in (place, *places) if not any(tried(a, p).holds for a in places))
        if missed:
            return tried(place, next(strays, place))
    return None
