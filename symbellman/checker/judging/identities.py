"""Whether a link that holds at one point of the free parameters holds throughout.

Its two sides are worked out as formulas. If they are the same, that is a proof. If not, they may
still agree to the digits shown, so the link is tried where it is likeliest to fail. A link is
only ever rejected for a point at which it is false.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from symbellman.checker.judging.links import Match, Side, Work
from symbellman.checker.references import OPTIMAL, OWN, Ref, nodes_of
from symbellman.checker.values.formulas import Formula, Place
from symbellman.checker.values.intervals import Interval, enclosed
from symbellman.checker.values.relations import relates
from symbellman.checker.values.totals import UnknownError
from symbellman.checker.values.truth import Truth
from symbellman.errors import InputError
from symbellman.exact.field import Exact, Rational, substituted
from symbellman.exact.sampling import Point, TooHardError, open_samples, sign_at
from symbellman.steps.algebra import SIGNS
from symbellman.syntax.tree import Quotient, names_in

_MOST_PIECES = 40
_FAILING_POINTS = 6
_SCANNED_STATES = 500
_TOWARDS_AN_END = [Rational(1, n) for n in (1, 2, 4, 16, 256)]
_CARRIED = 4
"""How many times wider the slack may be, once the writer has rounded a formula."""


def _between(point: Point, other: Point, share: Rational) -> Point:
    return {name: x + (other[name] - x) * share for name, x in point.items()}


class _Search:
    def __init__(self, place: Place, refs: list[Ref]) -> None:
        """It keeps to the piece in which the best actions behind `refs` stay the same."""
        self.place, self.space = place, place.space
        self.optimal = [ref for ref in refs if ref.whose == OPTIMAL and ref.letter in "VQAT"]
        leads = {lead for ref in self.optimal for lead in place.formula(ref)[1]}
        sides = (c.value for c in self.space.domain.conditions if c.relation != "≠")
        self.positive = list({*sides, *leads})

    def is_inside(self, point: Point) -> bool:
        return all(sign_at(value, point) > 0 for value in self.positive) and self.space.allows(
            point
        )

    def outwards(self, point: Point) -> Iterator[Point]:
        """Towards each end of each range, as far as the piece goes."""
        for end in self.space.extremes:
            steps = (_between(point, end, share) for share in _TOWARDS_AN_END)
            yield from islice(filter(self.is_inside, steps), 1)

    def pieces(self, cuts: list[Exact]) -> Iterator[Point]:
        """A point for each way that these formulas can be signed."""
        found: list[Point] = []
        try:
            found += islice(open_samples(self.positive, cuts), _MOST_PIECES)
        except TooHardError:
            found += self.space.points
        points = (self.place.point | point for point in found)
        signed = {tuple(sign_at(cut, p) for cut in cuts): p for p in points if self.is_inside(p)}
        yield from signed.values()

    def _gap(self, match: Match, point: Point) -> tuple[Exact, list[Exact]]:
        formula = Formula(self.place, point)
        gap = formula(match.left.expr) - formula(match.right.expr)
        turns = (lead for lead in dict.fromkeys(formula.leads) if lead not in self.positive)
        return gap, list(turns)

    def doubtful(self, match: Match, relation: str) -> Iterator[Point]:
        """Points at which the two formulas, taken as exact, are not so related."""
        here = self.place.point
        gap, turns = self._gap(match, here)
        for point in (here, *self.pieces(turns)) if turns else (here,):
            gap, leads = (gap, turns) if point is here else self._gap(match, point)
            if relation in SIGNS:
                # With several parameters, visiting every piece would take too long.
                exhaustive = len(self.space.names) == 1
                tried = self.pieces([gap, *leads]) if exhaustive else self.space.points
                failing = (p for p in tried if sign_at(gap, p) not in SIGNS[relation])
                yield from islice(filter(self.is_inside, failing), _FAILING_POINTS)
            elif gap:
                yield from self.outwards(point)
                yield from self.pieces([gap, *leads]) if not sign_at(gap, point) else [point]

    def is_same_piece(self, point: Point, truth: Truth) -> bool:
        """At discount 1 the values can change though no action overtakes another."""
        formulas = ((ref, self.place.formula(ref)[0]) for ref in self.optimal)
        return all(
            relates(truth.value(ref), "=", enclosed(substituted(formula, point)))
            for ref, formula in formulas
        )


def _is_false(work: Work, truth: Truth, match: Match, relation: str, first: bool) -> bool:
    there = Work(truth)
    there.figures = work.figures
    left, right = (Side(side.expr, side.refs, side.digit) for side in (match.left, match.right))
    if match.exact:
        return not relates(there.value(left, truth.value), "=", there.value(right, truth.value))
    found = there.match(left, relation, right, first, truth.value)
    if found.holds:
        return False
    for side in (found.left, found.right):
        for bottom in (node.denominator for node in nodes_of(side.expr) if type(node) is Quotient):
            if relates(there.value(Side(bottom, [], side.digit), truth.value), "=", enclosed(0)):
                return False  # Near a pole, rounded digits stand for anything.
    if work.has_rounded and all(isinstance(value, Interval) for value in found.values):
        one, other = (value.widened(_CARRIED * value.radius) for value in found.values)
        return not relates(one, relation, other)
    return True


def _suspects(search: _Search, match: Match, relation: str) -> Iterator[Point]:
    try:
        yield from search.doubtful(match, relation)
    except (UnknownError, InputError):
        if len(search.place.truth.order) <= _SCANNED_STATES:
            yield from search.outwards(search.place.point)


def counterexample(
    work: Work, chain: list[Ref], match: Match, relation: str, first: bool
) -> Point | None:
    """Where a link that holds here fails. `chain` has the quantities of all the chain's terms."""
    place, sides = work.place, (match.left, match.right)
    if place is None or relation in ("≠", "∈") or any(ref.letter == OWN for ref in chain):
        return None
    if not any(side.refs or names_in(side.expr) for side in sides):
        return None
    try:
        search = _Search(place, chain)
    except (UnknownError, InputError):
        return None
    for point in _suspects(search, match, relation):
        with suppress(UnknownError, InputError, ZeroDivisionError):
            truth = place.space.truth_at(point)
            if search.is_same_piece(point, truth) and _is_false(
                work, truth, match, relation, first
            ):
                return point
    return None
