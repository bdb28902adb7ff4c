"""Which mistakes a wrong link is consistent with."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache, partial
from operator import call
from typing import NamedTuple

from symbellman.checker.beliefs import View
from symbellman.checker.chains import Link
from symbellman.checker.drafts import Draft, Slip
from symbellman.checker.equations import Equation, finite, overridden, solve
from symbellman.checker.figures import bare, numbers_in, rounding, significant, size_of
from symbellman.checker.intervals import Interval, enclosed
from symbellman.checker.links import EQUALITIES, Side, Work
from symbellman.checker.meaning import Meaning
from symbellman.checker.mistakes import MISTAKES, feedback, mistaken_values, truncated
from symbellman.checker.references import LEARNED, OWN, Ref
from symbellman.checker.truth import Lookup, Truth, UnknownError
from symbellman.errors import InputError
from symbellman.exact.field import ZERO, Exact, Rational
from symbellman.syntax.tree import (
    ONE,
    Call,
    Expr,
    Negation,
    Power,
    Sum,
    add,
    integer,
    rewrite,
    ungrouped,
    walk,
)

_SOLVED_STATES = 8
_SYMBOLS_VARIED = 40
_TELLING_FIGURES = 3


class Suspect(NamedTuple):
    rank: tuple[int, ...]
    slips: tuple[Slip, ...]


def _slip(mistake: str, **facts: object) -> tuple[Slip, ...]:
    return (Slip(mistake, feedback(mistake, **facts)),)


def subject(work: Work, link: Link) -> Ref | None:
    """The quantity whose backup a link is about."""
    refs = link.anchor.refs or link.match.right.refs
    with suppress(UnknownError):
        if work.truth and refs and refs[0].letter != OWN and work.truth.draft(refs[0]):
            return refs[0]
    return None


@lru_cache(maxsize=256)
def _throughout(truth: Truth, world: str | None, mistake: str) -> dict[str, Exact] | None:
    try:
        return mistaken_values(truth.mdp, mistake, truth.policy(world))
    except InputError:
        return None


class _Backups:
    """Compares what the writer made of one quantity with what each mistake makes of it."""

    def __init__(self, work: Work, link: Link, head: Ref, lookup: Lookup) -> None:
        assert work.truth is not None
        self.truth, self.head, self.lookup = work.truth, head, lookup
        left, right = link.anchor, link.match.right
        self.shown = Counter(size_of(number) for number in numbers_in(right.expr))
        self.number = bare(right.expr)
        self.direct = ungrouped(left.expr) == head
        self.solves = (
            head.sweep is None and head.letter == "V" and not (self.direct and head in right.refs)
        )
        if self.direct:
            self.value = finite(work.value(right, lookup))
        else:
            gap = Equation(
                lambda at: finite(work.value(left, at)) - finite(work.value(right, at)), [head]
            )
            self.value = finite(solve([gap], [head], lookup)[0].get(head))

    def results(self, draft: Draft) -> Iterator[Interval]:
        def given(value: Interval) -> Interval:
            at = overridden(self.lookup, {self.head: value})
            return finite(self.truth.apply(self.head, draft, at))

        if self.direct:
            yield finite(self.truth.apply(self.head, draft, self.lookup))
        if self.solves and not draft.sense:
            start = given(enclosed(0))
            share = (given(enclosed(1)) - start).mid
            if share != 1 and (share or not self.direct):
                yield start / (1 - share)

    def distance(self, draft: Draft) -> int:
        """How many numbers the line and the mistaken backup do not share."""
        if self.number:
            return 0
        branches = [branch for option in draft.options for branch in option.branches]
        parts = [x for b in branches for x in (b.chance, b.discount, b.worth or ZERO)]
        # A discounted reward is typed as the reward itself.
        discount = self.truth.dynamics.discount
        misplaced = discount and any(s.mistake == "discount-misplaced" for s in draft.slips)
        for reward in (branch.reward for branch in branches):
            plain = reward / discount if misplaced else reward
            parts.append(
                plain if isinstance(plain, Rational) and abs(plain) in self.shown else reward
            )
        parts += [x for option in draft.options for x in (option.weight, option.paid)]
        parts += [
            finite(self.lookup(self.truth.read(self.head, b.to))).mid
            for b in branches
            if not self.truth.is_sampled(self.head)
        ]
        return len(({abs(x) for x in parts if isinstance(x, Rational)} ^ set(self.shown)) - {0, 1})

    def test(
        self, results: Iterator[Interval], order: int, slips: tuple[Slip, ...], draft: Draft
    ) -> Iterator[Suspect]:
        with suppress(UnknownError, InputError):
            for result in results:
                if result.meets(self.value):
                    rough = result.mid != self.value.mid
                    unusual = order > (slips[-1].mistake != "wrong-successor") * 2
                    common = MISTAKES.index(slips[-1].mistake)
                    yield Suspect(
                        (
                            rough and not self.number,
                            unusual,
                            self.distance(draft),
                            rough,
                            order > 0,
                            common,
                        ),
                        slips,
                    )
                    return

    def _elsewhere(self, draft: Draft) -> Iterator[tuple[tuple[Slip, ...], Callable[[], Interval]]]:
        """The mistakes that change which values are read, and not the backup itself."""
        truth, head, lookup = self.truth, self.head, self.lookup

        def reading(where: Callable[[str], Ref]) -> Interval:
            return finite(truth.combined(draft, truth.worths(draft, lambda s: lookup(where(s)))))

        if head.whose == LEARNED or not self.direct:
            return
        if head.sweep is not None and head.letter != "G":
            sweep, flipped = head.sweep, not truth.in_place
            order = _slip("sweep-order", in_place=truth.in_place)
            yield order, lambda: reading(lambda s: truth.read(head, s, flipped))
            if flipped:
                others = (s for s in truth.order if s != head.names[0])
                done = set(others) if len(truth.order) <= _SOLVED_STATES else set()
                yield (
                    order,
                    lambda: reading(lambda s: Ref("V", (s,), head.whose, sweep - (s not in done))),
                )
            if len(truth.order) <= 4 * _SOLVED_STATES:
                yield order, lambda: finite(truth.other_order.value(head))
            for step in (-1, 1):
                yield (
                    _slip("off-by-one"),
                    partial(lookup, replace(head, sweep=sweep + step)),
                )
        right, discount = finite(truth.value(head)), truth.dynamics.discount
        if discount and (head.letter == "G" or not self.number):
            yield _slip("off-by-one"), lambda: right * discount
            yield _slip("off-by-one"), lambda: right / discount
        if self.solves and self.number and len(truth.order) <= _SOLVED_STATES:
            for mistake in MISTAKES:
                if values := _throughout(truth, head.whose, mistake):
                    yield _slip(mistake), partial(enclosed, values[head.names[0]])

    def singles(self) -> Iterator[Suspect]:
        right = self.truth.draft(self.head)
        assert right is not None
        for order, draft in self.truth.mistaken(self.head):
            yield from self.test(self.results(draft), order, draft.slips, draft)
        for slips, result in self._elsewhere(right):
            yield from self.test(map(finite, map(call, [result])), 0, slips, right)

    def pairs(self) -> Iterator[Suspect]:
        if self.number and significant(self.number) < _TELLING_FIGURES:
            return
        for draft in self.truth.paired(self.head):
            yield from self.test(self.results(draft), 0, draft.slips, draft)


def _varied(expr: Expr) -> Iterator[tuple[str, Expr]]:
    """The expression with one sign lost, one power off by one, or a maximum taken wrongly."""
    for node in [n for n in walk(expr) if isinstance(n, Negation | Power | Call | Sum)][
        :_SYMBOLS_VARIED
    ]:
        changes: list[tuple[str, Expr]] = []
        if isinstance(node, Negation):
            changes = [("sign", node.operand)]
        elif isinstance(node, Sum):
            flipped = (
                (*node.terms[:i], -t, *node.terms[i + 1 :]) for i, t in enumerate(node.terms[:8])
            )
            changes = [("sign", Sum(terms)) for terms in flipped]
        elif isinstance(node, Power):
            changes = [
                ("off-by-one", Power(node.base, node.exponent + step)) for step in (ONE, -ONE)
            ]
        elif isinstance(node, Call) and node.function in ("max", "min"):
            whole = add(node.args)
            others = (*node.args[:8], whole, whole / integer(len(node.args)))
            changes = [("wrong-aggregator", other) for other in others]
        for mistake, change in changes:
            yield mistake, rewrite(expr, lambda n, old=node, new=change: new if n is old else None)  # type: ignore[misc]


def _in_the_link(work: Work, link: Link) -> Iterator[str]:
    """Mistakes in getting from the left side to the right."""
    left, right = link.match.left, link.match.right
    before, after = map(finite, link.match.values)
    if (number := bare(right.expr)) and abs(truncated(before.mid, number.places)) == size_of(
        number
    ):
        yield "truncated"
    if before and after.meets(-before):
        yield "sign"
    if len(list(walk(left.expr))) < 10 * _SYMBOLS_VARIED:
        for mistake, changed in _varied(left.expr):
            with suppress(UnknownError, InputError):
                if finite(Meaning(work.truth, work.beliefs.actual, left.digit)(changed)).meets(
                    after
                ):
                    yield mistake
    for mistake, changed in _varied(right.expr) if _has_power(right.expr) else ():
        with suppress(UnknownError, InputError):
            value = finite(Meaning(work.truth, work.beliefs.actual, right.digit)(changed))
            if mistake == "off-by-one" and value.meets(before):
                yield mistake


def _has_power(expr: Expr) -> bool:
    return any(isinstance(node, Power) for node in walk(expr))


def _is_jumbled(right: Side, expected: Interval) -> bool:
    """Whether a result has the right digits but for two swapped, one changed or the point moved."""
    if not (number := bare(right.expr)) or significant(number) < _TELLING_FIGURES:
        return False
    if any(rounding(number).meets(abs(expected) * Rational(10) ** n) for n in (-2, -1, 1, 2)):
        return True
    typed, wanted = (
        str((x * Rational(10) ** number.places + Rational(1, 2)).floor())
        for x in (size_of(number), abs(expected.mid))
    )
    changed = sum(a != b for a, b in zip(typed, wanted, strict=False))
    return len(typed) == len(wanted) and (
        changed == 1 or (changed == 2 and sorted(typed) == sorted(wanted))
    )


def _of_a_terminal(work: Work, link: Link) -> str | None:
    """Why a terminal state was given another value than the one that it holds."""
    head, (held, said) = ungrouped(link.match.left.expr), link.match.values
    if not (isinstance(head, Ref) and head.letter == "V" and head.names and work.truth):
        return None
    if head.names[0] not in work.truth.dynamics.terminal or not isinstance(said, Interval):
        return None
    if not held:
        return "terminal-counted-twice"
    return "terminal-pays-forever" if said.mid / held.mid > 1 else "terminal-timing"


def diagnose(work: Work, link: Link) -> tuple[tuple[Slip, ...], bool]:
    """The mistakes, likeliest first, and whether the first two were made together."""
    if link.relation not in EQUALITIES:
        return _slip("arithmetic") if not link.anchor.refs else (), False
    if mistake := _of_a_terminal(work, link):
        return _slip(mistake), False
    head, opening = subject(work, link), link.anchor is link.match.left
    lookups = [View(work.beliefs)] * bool(work.beliefs.stated) + [work.beliefs.actual]
    readers = []
    for lookup in lookups if head and (opening or ungrouped(link.anchor.expr) == head) else ():
        with suppress(UnknownError, InputError):
            assert head is not None
            readers.append(_Backups(work, link, head, lookup))
    local: list[Slip] = []
    with suppress(UnknownError):
        local = [slip for mistake in _in_the_link(work, link) for slip in _slip(mistake)]
    suspects: list[Suspect] = []
    with suppress(UnknownError, InputError):
        suspects += (suspect for reader in readers for suspect in reader.singles())
    backed = [slip for suspect in sorted(suspects, key=lambda s: s.rank) for slip in suspect.slips]
    stated = opening and isinstance(ungrouped(link.match.left.expr), Ref) and head is not None
    if not stated:
        # Between two expressions, a slip of the pen is always possible.
        shaped = opening or not bare(link.match.right.expr)
        first = [*backed[:1], *local[:1]] if shaped else local[:2]
        return _distinct([*first, *_slip("arithmetic"), *local, *backed]), False
    assert head is not None
    found = [slip for slip in local if slip.mistake == "truncated"] + backed + local
    if _has_power(link.match.right.expr):
        found.sort(key=lambda slip: slip.mistake != "off-by-one")
    if not found:
        pairs = sorted((s for reader in readers for s in reader.pairs()), key=lambda s: s.rank)
        if pairs and not pairs[0].rank[0]:
            return _distinct([slip for suspect in pairs[:2] for slip in suspect.slips]), True
    expected = link.match.values[0]
    solving = any(head in equation.refs for equation in work.beliefs.equations)
    jumbled = isinstance(expected, Interval) and _is_jumbled(link.match.right, expected)
    if solving or jumbled:
        place = 1 if jumbled else 2
        found[place:place] = _slip("arithmetic")
    return _distinct(found), False


def _distinct(slips: list[Slip]) -> tuple[Slip, ...]:
    found: dict[str, Slip] = {}
    for slip in slips:
        found.setdefault(slip.mistake, slip)
    return tuple(found.values())
