"""Whether a link that is false of the model follows from the writer's earlier lines."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain
from typing import Any

from symbellman.checker.judging.beliefs import View
from symbellman.checker.judging.figures import key_of, numbers_in
from symbellman.checker.judging.links import Match, Work
from symbellman.checker.references import Ref, is_whole
from symbellman.checker.values.intervals import Interval
from symbellman.checker.values.meaning import Meaning
from symbellman.checker.values.relations import relates
from symbellman.checker.values.totals import UnknownError, Value, entries_of
from symbellman.errors import InputError
from symbellman.syntax.tree import ONE, Group, Power, Product, ungrouped

_SUSPECTS = 6


def _is_vague(value: Value) -> bool:
    """Slack as wide as this would let any line follow."""
    return isinstance(value, Interval) and 2 * value.radius > 1 + abs(value.mid) / 4


def _with_slips_undone(work: Work, failed: Match, relation: str, first: bool) -> bool:
    """Whether the link would hold with the right numbers in place of earlier wrong results."""
    mistaken = work.figures.mistaken
    sides = (failed.left, failed.right)
    places = [n for s in sides[not first :] for n in numbers_in(s.expr) if key_of(n) in mistaken]
    groups = [places, *([place] for place in places[:_SUSPECTS])] if places else []
    for group in groups:
        chosen = set(map(id, group))
        try:
            left, right = (
                Meaning(
                    work.truth,
                    work.beliefs.actual,
                    lambda n, s=side, c=chosen: mistaken[key_of(n)] if id(n) in c else s.digit(n),  # type: ignore[misc]
                )(side.expr)
                for side in sides
            )
        except InputError:
            continue
        if relates(left, relation, right):
            return True
    return False


def _matrix_views(work: Work, refs: list[Ref]) -> Iterator[View]:
    """The values that V = (I - γP)⁻¹ r gives with the writer's own matrices."""
    beliefs, truth = work.beliefs, work.truth
    lasting = [r for r in refs if r.letter == "V" and r.sweep is None]
    if not (beliefs.recalled and truth and lasting):
        return
    whose = lasting[0].whose
    for discount in (truth.mdp.discount, truth.mdp.style(truth.dynamics.discount)):
        matrix = Ref("I") - Product((discount, Ref("P", (), whose)))
        formula = Product((Power(Group(matrix), -ONE), Ref("r", (), whose)))
        try:
            solved = entries_of(Meaning(truth, View(beliefs), recalled=beliefs.recalled)(formula))
        except (UnknownError, InputError):
            continue
        states = (Ref("V", (state,), whose) for state in truth.order)
        yield View(beliefs, dict(zip(states, solved, strict=False)))


def _ends(value: Value) -> object:
    return (value.low, value.mid, value.high) if isinstance(value, Interval) else value


def follow(work: Work, failed: Match, relation: str, first: bool) -> Match | None:
    """How a link that is false of the model follows from the writer's earlier lines."""
    left, right = failed.left, failed.right
    refs = list(dict.fromkeys(left.refs + right.refs))
    if not refs:
        return None
    head = ungrouped(left.expr)
    alone = head if isinstance(head, Ref) and head.names and head not in right.refs else None
    tried: list[Any] = []
    for view in chain(work.beliefs.views(refs, alone), _matrix_views(work, refs)):
        try:
            # Most ways of getting the line lead to the same values.
            if not any(is_whole(ref) or ref.is_general for ref in refs):
                if (values := [*map(_ends, map(view, refs)), view.tainted]) in tried:
                    continue
                tried.append(values)
            found = work.match(left, relation, right, first, view)
        except (UnknownError, InputError):
            continue
        excuses = view.tainted or not failed.fails_at
        if found.holds and excuses and not any(map(_is_vague, found.values)):
            return found._replace(tainted=view.tainted or bool(work.beliefs.recalled))
    if _with_slips_undone(work, failed, relation, first):
        return failed._replace(holds=True, tainted=True)
    return None
