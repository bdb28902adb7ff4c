"""Judging one link of a chain: is it true, and if not, does it follow from earlier lines?"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import chain
from typing import NamedTuple

from symbellman.checker.beliefs import Beliefs, View
from symbellman.checker.figures import Figures, Trust, bare, is_integer, key_of, numbers_in, size_of
from symbellman.checker.intervals import Interval
from symbellman.checker.meaning import Meaning, entries_of
from symbellman.checker.references import OWN, Ref, nodes_of, refs_in
from symbellman.checker.truth import Lookup, Truth, UnknownError, Value
from symbellman.errors import InputError
from symbellman.exact.extended import Divergent
from symbellman.exact.field import Rational
from symbellman.syntax.tree import (
    ONE,
    Call,
    Expr,
    Group,
    Number,
    Power,
    Product,
    names_in,
    ungrouped,
)

EQUALITIES = ("=", "≈", "←")
_ROUGH = Rational(1, 20)
_SUSPECTS = 6


@dataclass
class Side:
    """A term, with what each of its numbers has been taken to stand for."""

    expr: Expr
    refs: list[Ref]
    read: Callable[[Number], Interval]
    digits: dict[Number, Interval] = field(default_factory=dict)

    def digit(self, number: Number) -> Interval:
        if number not in self.digits:
            self.digits[number] = self.read(number)
        return self.digits[number]


class Match(NamedTuple):
    left: Side
    right: Side
    values: tuple[Value, Value]
    holds: bool
    exact: bool = False
    tainted: bool = False


def _rank(value: Value) -> tuple[int, Rational]:
    if isinstance(value, Interval):
        return 0, value.mid
    return 1 if value is Divergent.PLUS else -1, Rational(0)


def _relates(left: Value, relation: str, right: Value) -> bool:
    if isinstance(left, Interval) and isinstance(right, Interval):
        if relation in EQUALITIES:
            return left.meets(right)
        if relation == "≠":
            return left.mid != right.mid or not (left.is_exact and right.is_exact)
        low, high = (left, right) if relation in "<≤" else (right, left)
        return low.low < high.high or (relation in "≤≥" and low.low == high.high)
    if relation in (*EQUALITIES, "≠") or left is right:
        return (left is right) == (relation not in "≠<>")
    return (_rank(left) < _rank(right)) == (relation in "<≤")


def relates(left: Value, relation: str, right: Value) -> bool:
    """Whether the relation can hold. Raises UnknownError if the shapes differ."""
    lefts, rights = entries_of(left), entries_of(right)
    if relation == "∈" and len(lefts) == 1 and len(rights) == 2:
        return _relates(rights[0], "≤", left) and _relates(left, "≤", rights[1])
    if len(lefts) != len(rights) or relation == "∈":
        raise UnknownError
    return all(_relates(a, relation, b) for a, b in zip(lefts, rights, strict=True))


def is_exact(value: Value) -> bool:
    return all(not isinstance(entry, Interval) or entry.is_exact for entry in entries_of(value))


class Work:
    """The truth at one point of the parameters, and what the writer has made of it."""

    def __init__(self, truth: Truth | None, tainted: bool = False) -> None:
        self.truth, self.tainted = truth, tainted
        self.beliefs = Beliefs(truth)
        self.figures = Figures(*truth.numbers) if truth else Figures(set(), set())

    def value(self, side: Side, lookup: Lookup, trace: list[Value] | None = None) -> Value:
        recalled = self.beliefs.recalled if isinstance(lookup, View) else None
        return Meaning(self.truth, lookup, side.digit, recalled, trace)(side.expr)

    def side(self, expr: Expr, trust: Trust, nearby: Callable[[], list[Rational]] = list) -> Side:
        return Side(expr, refs_in(expr), lambda n: self.figures.operand(n, trust, nearby))

    def _nearby(self, left: Side, lookup: Lookup) -> list[Rational]:
        """The values that a number on the right could be the rounding of."""
        trace: list[Value] = []
        self.value(left, lookup, trace)
        written = {size_of(number) for number in numbers_in(left.expr)}
        trace = [x for x in trace if isinstance(x, Interval) and abs(x.mid) not in written]
        if self.truth is not None:
            known = [ref for ref in left.refs if ref.letter != OWN and ref.names]
            trace += [part for ref in known[:2] for part in self.truth.parts(ref, lookup)]
        # A part that is itself rounded makes no number exact, so its ends stand for it.
        parts = (abs(value) for value in trace if isinstance(value, Interval))
        return [
            end
            for x in parts
            for end in ((x.mid,) if x.is_exact else ((x.low + x.mid) / 2, (x.mid + x.high) / 2))
        ]

    def _inputs(self, left: Side, lookup: Lookup) -> list[Rational]:
        """The values that the left side names, or that its backup reads."""
        refs = [ref for ref in left.refs if ref.names]
        if self.truth is not None and len(refs) == 1 and refs[0].letter != OWN:
            refs = self.truth.inputs(refs[0])
        return [abs(value.mid) for value in map(lookup, refs) if isinstance(value, Interval)]

    def _firm(self, expr: Expr, first: bool) -> set[Number]:
        """The model's own factors, and small whole numbers. They can round only a state's value."""
        factors = (f for node in nodes_of(expr) if isinstance(node, Product) for f in node.factors)
        firm = {n for n in factors if isinstance(n, Number) and key_of(n) in self.figures.own}
        return firm | {n for n in numbers_in(expr) if first and is_integer(n) and size_of(n) < 10}

    def _sides(
        self, left: Side, relation: str, right: Side, first: bool, lookup: Lookup
    ) -> Iterator[tuple[Side, Side]]:
        """The two terms, with ever more of their numbers taken as rounded."""
        nearby = cache(lambda: self._nearby(left, lookup))
        inputs = cache(lambda: self._inputs(left, lookup))
        lone = bare(left.expr), bare(right.expr)
        ordered = relation not in EQUALITIES

        def taken(side: Side, other: Side, trust: Trust, given: bool) -> Side:
            number = bare(side.expr)
            if number and trust != Trust.EXACT and not (ordered and all(lone)):
                computes = not (other.refs or bare(other.expr) or chooses(other.expr))
                result = self.figures.result(
                    number, relation, other.expr, computes and not names_in(other.expr)
                )
                return Side(side.expr, side.refs, lambda _: result)
            near = nearby if side is right or side.refs else list
            firm = self._firm(side.expr, first) if trust == Trust.NEARBY else set()

            def read(number: Number) -> Interval:
                return self.figures.operand(
                    number, trust, inputs if number in firm else near, given
                )

            found = Side(side.expr, side.refs, read)
            if side is right and not first:
                # A number that is carried over from the left means what it meant there.
                found.digits = {n: x for n, x in left.digits.items() if trust != Trust.NEARBY}
            return found

        headless = not left.refs and not right.refs
        for trust in (Trust.EXACT, Trust.COMPUTED, Trust.NEARBY):
            opening = taken(left, right, trust, headless) if first else left
            yield opening, taken(right, left, trust, headless and first and bool(lone[0]))

    def match(self, left: Side, relation: str, right: Side, first: bool, lookup: Lookup) -> Match:
        """The strictest reading of the numbers under which the link holds, else the usual one."""
        tried = []
        for index, (one, other) in enumerate(self._sides(left, relation, right, first, lookup)):
            values = self.value(one, lookup), self.value(other, lookup)
            exact = is_exact(values[0]) and is_exact(values[1])
            if relates(values[0], relation, values[1]) and (index or exact):
                return Match(one, other, values, True, exact and relation in EQUALITIES)
            tried.append(Match(one, other, values, False))
        usual = tried[1]
        if relation == "≈" and is_exact(usual.values[1]) and isinstance(usual.values[1], Interval):
            # A rough fraction shows no digits to go by.
            rough = usual.values[1].widened(abs(usual.values[1].mid) * _ROUGH)
            whole = all(number.digits.isdecimal() for number in numbers_in(right.expr))
            return usual._replace(holds=whole and relates(usual.values[0], "=", rough))
        return usual

    def false_option(self, found: Match) -> Match | None:
        """In `max{a, b} = max{c, d}`, an option that was worked out wrongly, though it loses."""
        calls = [ungrouped(side.expr) for side in (found.left, found.right) if not side.refs]
        lists = [c.args for c in calls if isinstance(c, Call) and c.function in ("max", "min")]
        if len(lists) != 2 or not len(lists[0]) == len(lists[1]) <= _SUSPECTS:
            return None
        befores, afters = ([self.side(arg, Trust.COMPUTED) for arg in args] for args in lists)
        for index, after in enumerate(afters):
            order = (befores[index], *befores)
            tries = (self.match(before, "=", after, False, self.beliefs.actual) for before in order)
            first = next(tries)
            if not first.holds and not any(other.holds for other in tries):
                return first
        return None

    def false_action(self, found: Match) -> Match | None:
        """In `V_2(s) = max{a, b}`, a losing action whose value is none of the options."""
        head, call = ungrouped(found.left.expr), ungrouped(found.right.expr)
        if not (isinstance(head, Ref) and head.letter == "V" and head.sweep and self.truth):
            return None
        draft = self.truth.draft(head)
        if not (
            draft and draft.sense and isinstance(call, Call) and call.function in ("max", "min")
        ):
            return None
        if not len(call.args) == len(draft.options) <= _SUSPECTS:
            return None
        pairs = (Ref("Q", (draft.state, o.action), head.whose, head.sweep) for o in draft.options)
        actions = [self.side(pair, Trust.EXACT) for pair in pairs]
        options = [self.side(arg, Trust.EXACT) for arg in call.args]

        @cache
        def tried(action: int, option: int) -> Match:
            found = self.match(actions[action], "=", options[option], True, self.beliefs.actual)
            return found if found.holds else self.follow(found, "=", True) or found

        places = range(len(actions))
        for place in (place for place in places if not tried(place, place).holds):
            # The options may stand in another order than the model's.
            missed = not any(tried(place, other).holds for other in places)
            strays = (p for p in (place, *places) if not any(tried(a, p).holds for a in places))
            if missed:
                return tried(place, next(strays, place))
        return None

    def _with_slips_undone(self, failed: Match, relation: str, first: bool) -> bool:
        """Whether the link would hold with the right numbers in place of earlier wrong results."""
        mistaken = self.figures.mistaken
        sides = (failed.left, failed.right)
        places = [
            n for s in sides[not first :] for n in numbers_in(s.expr) if key_of(n) in mistaken
        ]
        groups = [places, *([place] for place in places[:_SUSPECTS])] if places else []
        for group in groups:
            chosen = set(map(id, group))
            try:
                left, right = (
                    Meaning(
                        self.truth,
                        self.beliefs.actual,
                        lambda n, s=side, c=chosen: (
                            mistaken[key_of(n)] if id(n) in c else s.digit(n)
                        ),  # type: ignore[misc]
                    )(side.expr)
                    for side in sides
                )
            except InputError:
                continue
            if relates(left, relation, right):
                return True
        return False

    def _matrix_views(self, refs: list[Ref]) -> Iterator[View]:
        """The values that V = (I - γP)⁻¹ r gives with the writer's own matrices."""
        beliefs, truth = self.beliefs, self.truth
        lasting = [r for r in refs if r.letter == "V" and r.sweep is None]
        if not (beliefs.recalled and truth and lasting):
            return
        whose = lasting[0].whose
        for discount in (truth.mdp.discount, truth.mdp.style(truth.dynamics.discount)):
            matrix = Ref("I") - Product((discount, Ref("P", (), whose)))
            formula = Product((Power(Group(matrix), -ONE), Ref("r", (), whose)))
            try:
                solved = entries_of(
                    Meaning(truth, View(beliefs), recalled=beliefs.recalled)(formula)
                )
            except (UnknownError, InputError):
                continue
            states = (Ref("V", (state,), whose) for state in truth.order)
            yield View(beliefs, dict(zip(states, solved, strict=False)))

    def follow(self, failed: Match, relation: str, first: bool) -> Match | None:
        """How a link that is false of the model follows from the writer's earlier lines."""
        left, right = failed.left, failed.right
        refs = list(dict.fromkeys(left.refs + right.refs))
        if not refs:
            return None
        head = ungrouped(left.expr)
        alone = head if isinstance(head, Ref) and head.names and head not in right.refs else None
        for view in chain(self.beliefs.views(refs, alone), self._matrix_views(refs)):
            try:
                found = self.match(left, relation, right, first, view)
            except (UnknownError, InputError):
                continue
            if found.holds and not any(map(_is_vague, found.values)):
                return found._replace(tainted=view.tainted or bool(self.beliefs.recalled))
        if self._with_slips_undone(failed, relation, first):
            return failed._replace(holds=True, tainted=True)
        return None


def _is_vague(value: Value) -> bool:
    """Slack as wide as this would let any line follow."""
    return isinstance(value, Interval) and 2 * value.radius > 1 + abs(value.mid) / 4


def chooses(expr: Expr) -> bool:
    return any(
        isinstance(node, Call) and node.function in ("max", "min") for node in nodes_of(expr)
    )
