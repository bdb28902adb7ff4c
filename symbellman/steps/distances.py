"""Proving error bounds, which hold whatever the vectors in them are.

proved:   ‖V_0 - V‖ ≤ ‖TV_0 - V_0‖ + ‖TV_0 - V‖ ≤ ‖TV_0 - V_0‖ + 0.9‖V_0 - V‖
          ‖V_0 - V‖ ≤ ‖TV_0 - V_0‖/(1 - 0.9)
refused:  ‖V_0 - V‖ ≤ 0.9‖TV_0 - V_0‖/(1 - 0.9)

Each distance is an unknown. A link must be a non-negative combination of triangle inequalities
and of what the model's `Guarantee` gives. A claim about sweep k is tried at several k.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, permutations
from typing import Any, NamedTuple

from symbellman.exact.domain import Condition
from symbellman.exact.field import ONE, ZERO, Exact, Rational, symbol
from symbellman.steps.estimates import FIRST, SECOND, operator_of, prove_modulus
from symbellman.steps.forms import Linear, unknown
from symbellman.steps.meaning import Meaning
from symbellman.steps.records import Rule, Scope, Step, UnprovedError, require
from symbellman.steps.verifier import check_inheritance
from symbellman.syntax.notation import DISCOUNT, IDENTITY, SWEEP, TRANSITIONS
from symbellman.syntax.tree import (
    INFINITY,
    BigOperator,
    Chain,
    Expr,
    Negation,
    Number,
    Product,
    Quantity,
    Sum,
    chain,
    integer,
    walk,
)

TIME_LEFT = Quantity("tau")
"""With a state, its expected number of steps to the end. Alone, the largest of those."""
GREEDY = Quantity("g")
"""The symbol of a policy that is greedy for V_0."""
NEUMANN_SERIES = chain(
    (IDENTITY - DISCOUNT * TRANSITIONS) ** integer(-1),
    BigOperator("sum", (SWEEP,), (DISCOUNT * TRANSITIONS) ** SWEEP, Number("0"), INFINITY),
)
SWEEPS_TRIED = (1, 2, 5)
_LEMMAS_IN_A_LINK = 2
_LONGEST_TIME = symbol("#tau")


@dataclass(frozen=True, eq=False)
class Guarantee:
    """The claim that T contracts by `factor`, or that it ends in these `times`. Proved once."""

    scope: Scope
    factor: Exact
    times: Mapping[str, Exact] | None = None

    @cached_property
    def proved(self) -> bool:
        meaning = Meaning(self.scope)
        prove_modulus(meaning, self.factor)
        if self.times is not None:
            require(meaning.dynamics.discount == 1, "times are for models with no discount")
            require(not any(self.times[s] for s in meaning.dynamics.terminal), "an end takes time")
            for state in meaning.dynamics.moves:
                self._prove_time(meaning, state, self.times)
        return True

    def _prove_time(self, meaning: Meaning, state: str, times: Mapping[str, Exact]) -> None:
        """τ = 1 + Pτ has no finite solution on a loop that is never left."""
        policy, moves = self.scope.policy, meaning.dynamics.moves[state]
        if not times[state]:
            taken = [moves[action] for action in (policy.chances[state] if policy else moves)]
            onward = [target for move in taken for target in move.successors]
            still = not any(times[t] or t in meaning.dynamics.terminal for t in onward)
            paid = meaning.combine(None, state, lambda a: moves[a].reward) if policy else None
            pays = paid if policy else any(move.reward for move in taken)
            require(still and not pays and not (self.scope.start or {}).get(state), "it goes on")
            return

        def time(action: str) -> Any:
            return 1 + meaning.lookahead(moves[action], times.__getitem__) - moves[action].reward

        options = [meaning.combine(None, state, time)] if policy else list(map(time, moves))
        longest = all(meaning.at_least(times[state], option) for option in options)
        require(longest and times[state] in options, f"{state} takes another time")


class _Vector(NamedTuple):
    """Operators, outermost first, applied to a letter. S is a sweep in place."""

    operators: str
    letter: str


_START, _FIXED, _GREEDY = _Vector("", "V_0"), _Vector("", "V"), _Vector("", "V^g")
_BACKED_UP = _Vector("T", _START.letter)


def _apart(first: _Vector, second: _Vector) -> Any:
    return ZERO if first == second else unknown(frozenset((first, second)))


def _triangle(first: _Vector, between: _Vector, second: _Vector) -> Any:
    return _apart(first, between) + _apart(between, second) - _apart(first, second)


class _Distances(Meaning):
    def __init__(self, scope: Scope, guarantee: Guarantee, fixed: bool) -> None:
        super().__init__(scope)
        self.guarantee, self.fixed = guarantee, fixed
        self.vectors = {_FIXED: None}
        self.domain = scope.domain.where(Condition(_LONGEST_TIME - 1, "≥"))

    def is_positive(self, value: Exact) -> bool:
        return -1 not in self.domain.signs(value)

    def quantity(self, quantity: Quantity) -> Any:
        if quantity == TIME_LEFT and self.guarantee.times is not None:
            return _LONGEST_TIME
        require(quantity == DISCOUNT, "only distances are known here")
        return super().quantity(quantity)

    def call(self, function: str, args: tuple[Expr, ...]) -> Any:
        match function, args:
            case "norm", (Sum((first, Negation(second))),):
                ends = self.vector(first), self.vector(second)
                self.vectors |= dict.fromkeys(ends)
                return _apart(*ends)
        return super().call(function, args)

    def after(self, operator: str, vector: _Vector) -> _Vector:
        stays = vector == _FIXED or (self.fixed and vector.letter in "UW")
        return vector if stays else _Vector(operator + vector.operators, vector.letter)

    def vector(self, expr: Expr) -> _Vector:
        match expr:
            case Product((operator, inner)) if operator == operator_of(self.scope):
                return self.after("T", self.vector(inner))
            case Quantity(letter) if expr in (FIRST, SECOND):
                return _Vector("", letter)
            case Quantity("V", (), None, sup) if sup == GREEDY:
                return _GREEDY
            case Quantity("V", (), None, sup) if self.scope.policy_of(sup) is self.scope.policy:
                return _FIXED
            case Quantity("V", (), Expr() as sweep, None) if self(sweep) >= 0:
                return _Vector(("S" if self.scope.order else "T") * int(self(sweep)), "V_0")
        raise UnprovedError("a distance is not between two known vectors")

    def lemmas(self) -> Iterator[Any]:
        """Forms that are never negative."""
        factor, vectors = self.guarantee.factor, list(self.vectors)
        for first, second in permutations(vectors, 2):
            for depth, operator in enumerate(first.operators, 1):
                if second != _FIXED and second.operators[depth - 1 : depth] != operator:
                    break
                inner = [v._replace(operators=v.operators[depth:]) for v in (first, second)]
                yield factor**depth * _apart(*inner) - _apart(first, second)
        for first, second in combinations(vectors, 2):
            yield from (_triangle(first, between, second) for between in vectors)
        for vector in vectors:
            if vector.operators:
                before = vector._replace(operators=vector.operators[1:])
                nearer = factor * _apart(before, _FIXED) - _apart(vector, _FIXED)
                # These sums gather the error on one side: before the backup, and after it.
                yield nearer + _triangle(before, vector, _FIXED)
                yield nearer + factor * _triangle(before, vector, _FIXED)
        if self.fixed:
            solutions = _apart(_Vector("", FIRST.letter), _Vector("", SECOND.letter))
            yield factor * solutions - solutions
        if _GREEDY in vectors:
            yield from self._greedy_loss()
        if self.guarantee.times is not None:
            yield from self._ending(vectors, _apart(_BACKED_UP, _START))

    def _greedy_loss(self) -> Iterator[Any]:
        """T and the greedy policy's backup agree at V_0, and each contracts towards its values."""
        factor, loss = self.guarantee.factor, _triangle(_GREEDY, _BACKED_UP, _FIXED)
        own, best = (factor * _apart(_START, v) - _apart(_BACKED_UP, v) for v in (_GREEDY, _FIXED))
        yield loss + own + best + factor * _triangle(_START, _FIXED, _GREEDY)
        detours = _triangle(_START, _BACKED_UP, _GREEDY) + _triangle(_START, _BACKED_UP, _FIXED)
        yield (1 - factor) * loss + own + best + factor * detours

    def _ending(self, vectors: list[_Vector], residual: Any) -> Iterator[Any]:
        """A difference of c at each step adds up to at most cτ(s), and Pτ ≤ (1 - 1/τ)τ."""
        time = _LONGEST_TIME
        for vector in vectors:
            if vector.letter == _START.letter:
                shrunk = (1 - ONE / time) ** len(vector.operators)
                yield shrunk * time * residual - _apart(vector, _FIXED)
                if vector.operators:
                    before = vector._replace(operators=vector.operators[1:])
                    yield (time - 1) * _apart(vector, before) - _apart(vector, _FIXED)
        if _GREEDY in vectors:
            yield 2 * (time - 1) * residual - _apart(_GREEDY, _FIXED)

    def follows(self, gap: Any, lemmas: list[Linear], depth: int) -> bool:
        """Whether taking away multiples of the lemmas leaves nothing negative."""
        if not isinstance(gap, Linear):
            return self.is_positive(gap)
        short = next((key for key, w in gap.weights.items() if not self.is_positive(w)), None)
        if short is None:
            return self.is_positive(gap.constant)
        for lemma in lemmas if depth else ():
            if short in lemma.weights:
                share = gap.weights[short] / lemma.weights[short]
                if self.is_positive(share) and self.follows(gap - lemma * share, lemmas, depth - 1):
                    return True
        return False


@dataclass(frozen=True)
class Distances(Rule):
    guarantee: Guarantee
    both_solve: bool = False
    """U and W are taken to be fixed points of T."""

    def prove(self, step: Step) -> None:
        check_inheritance(self.guarantee.scope, step.scope)
        require(step.claim.relations and self.guarantee.proved, "it claims nothing")
        nodes = set(walk(step.claim))
        if GREEDY in nodes:
            _prove_greedy(step.scope)
        if step.claim == NEUMANN_SERIES:
            self._prove_powers_vanish(step.scope)
            return
        for k in SWEEPS_TRIED if SWEEP in nodes else SWEEPS_TRIED[:1]:
            meaning = _Distances(step.scope, self.guarantee, self.both_solve)
            meaning.bindings[SWEEP] = Rational(k)
            self._prove_links(step, meaning)

    def _prove_powers_vanish(self, scope: Scope) -> None:
        shrinks = scope.domain.implies(Condition(1 - self.guarantee.factor, ">"))
        times = self.guarantee.times
        ends = times is not None and all(times[state] for state in scope.mdp.transitions)
        require(scope.policy is not None and (shrinks or ends), "the series may not converge")

    def _prove_links(self, step: Step, meaning: _Distances) -> None:
        given = [gap for premise in step.premises for gap in _gaps(premise.claim, meaning)]
        wanted = list(_gaps(step.claim, meaning))
        lemmas = [x for x in dict.fromkeys([*given, *meaning.lemmas()]) if isinstance(x, Linear)]
        for gap in wanted:
            proved = any(meaning.follows(gap, lemmas, n) for n in range(_LEMMAS_IN_A_LINK + 1))
            require(proved, "a link does not follow")


def _gaps(claim: Chain, meaning: _Distances) -> Iterator[Any]:
    """What a chain says is never negative."""
    for left, relation, right in claim.links():
        require(relation in ("≤", "="), f"{relation} is not a relation between distances")
        yield meaning(right) - meaning(left)
        if relation == "=":
            yield meaning(left) - meaning(right)


def _prove_greedy(scope: Scope) -> None:
    meaning, first = Meaning(scope), Quantity("V", sub=integer(0))
    require(scope.policy is None and GREEDY in scope.policies, "no greedy policy is named")
    for state, choice in scope.policies[GREEDY].chances.items():
        worth = {
            action: meaning.dynamics.sense
            * meaning.lookahead(move, lambda target: meaning.value(first, target))
            for action, move in meaning.dynamics.moves[state].items()
        }
        best = all(meaning.at_least(worth[a], other) for a in choice for other in worth.values())
        require(best, f"the policy is not greedy in {state}")
