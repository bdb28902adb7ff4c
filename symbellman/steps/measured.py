"""Claims about the numbers of one run: its sweeps, their residual and their true errors."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from symbellman import progress
from symbellman.exact.field import ONE, Exact, Rational
from symbellman.exact.scaled import over_common
from symbellman.model.dynamics import Move, clearing_factor
from symbellman.steps.algebra import Algebra
from symbellman.steps.certified import Certified, CertifiedMeaning
from symbellman.steps.distances import SWEEPS_TRIED, Guarantee
from symbellman.steps.estimates import operator_of
from symbellman.steps.forms import Array, Extreme, Linear, total, unknown
from symbellman.steps.lemmas import TIME_LEFT
from symbellman.steps.meaning import Meaning
from symbellman.steps.records import Scope, Step, UnprovedError, require
from symbellman.steps.verifier import check_inheritance
from symbellman.syntax.notation import SWEEP
from symbellman.syntax.tree import Call, Chain, Expr, Group, Product, Quantity, integer, walk


@dataclass(frozen=True, eq=False)
class Trace:
    """The claim that these are V_0, V_1, ... It is proved once."""

    scope: Scope
    values: Sequence[Mapping[str, Exact]]
    period: int = 1
    """One sweep in so many is greedy. The others repeat its first best actions."""
    norms: dict[Any, Any] = field(default_factory=dict)
    """Those already worked out, since a row of a table needs each more than once."""

    @cached_property
    def proved(self) -> bool:
        meaning, first = Meaning(self.scope), Quantity("V", sub=integer(0))
        states = self.scope.mdp.states
        require(all(self.values[0][s] == meaning.value(first, s) for s in states), "V_0 differs")
        actions: dict[str, str] = {}
        for k in range(1, len(self.values)):
            progress.report("Proving the sweeps", k, len(self.values) - 1)
            if (k - 1) % self.period == 0:
                actions = {}
            self._prove_sweep(meaning, k, actions)
        return True

    @cached_property
    def _cleared(self) -> tuple[Exact, dict[tuple[str, str], Move[Exact]]]:
        """A positive factor, and each reward and discounted chance times it."""
        dynamics = self.scope.mdp.dynamics
        moves = {(s, a): move for s, each in dynamics.moves.items() for a, move in each.items()}
        factor = clearing_factor(dynamics.discount, moves.values())
        weight = factor * dynamics.discount
        return factor, {
            key: Move(factor * reward, {t: weight * p for t, p in onward.items()})
            for key, (reward, onward) in moves.items()
        }

    def _prove_sweep(self, meaning: Meaning, k: int, actions: dict[str, str]) -> None:
        """Values and rewards are all multiplied by `scale`, and each equation by `factor`."""
        factor, cleared = self._cleared
        dynamics, policy, order = meaning.dynamics, self.scope.policy, self.scope.order
        (old, scale), (after, its_scale) = map(over_common, self.values[k - 1 : k + 1])
        seen, ratio, sense = dict(old), scale / its_scale, dynamics.sense
        require(all(after[s] * ratio == old[s] for s in dynamics.terminal), "a terminal moved")
        for state in order or dynamics.moves:
            moves, new = dynamics.moves[state], after[state] * (ratio * factor)
            kept = [actions[state]] if state in actions else moves
            worth = {
                action: reward * scale + total(w * seen[t] for t, w in onward.items())
                for action in (policy.chances[state] if policy else kept)
                for reward, onward in [cleared[state, action]]
            }
            if policy:
                holds = new == total(p * worth[a] for a, p in policy.chances[state].items())
            else:
                actions[state] = next((action for action, q in worth.items() if q == new), "")
                ranked = ((new, q)[::sense] for q in worth.values())
                holds = actions[state] in moves and all(meaning.at_least(*two) for two in ranked)
            require(holds, f"sweep {k} gives {state} another value")
            if order:
                seen[state] = after[state] * ratio


class MeasuredMeaning(CertifiedMeaning):
    """V_k and Q_k stand for the trace's values, TV_k for their backup, and τ for the times."""

    def __init__(self, scope: Scope, rule: Measured) -> None:
        super().__init__(scope, rule.certificates)
        self.rule = rule
        parts: list[Trace | Guarantee | None] = [rule.trace, rule.guarantee]
        for part in filter(None, parts):
            check_inheritance(part.scope, scope)
            require(part.scope.mdp.values == scope.mdp.values and part.proved, "another model")

    def cases(self, expr: Expr) -> Iterator[None]:
        for k in SWEEPS_TRIED if SWEEP in walk(expr) else SWEEPS_TRIED[:1]:
            self.bindings[SWEEP] = Rational(k)
            yield from super().cases(expr)

    def value(self, letter: Quantity, state: str) -> Any:
        if letter.sub is None or self.rule.trace is None:
            return super().value(letter, state)
        k, values = int(self(letter.sub)), self.rule.trace.values
        require(letter.sup is None and 0 <= k < len(values), f"there is no sweep {k}")
        require(state in values[k], f"there is no state {state}")
        return values[k][state]

    def quantity(self, quantity: Quantity) -> Any:
        if quantity.letter == TIME_LEFT.letter:
            return self._time(quantity)
        if quantity.letter == "Q" and not quantity.args:
            moves = self.dynamics.moves.items()
            return Array([self(quantity(s, a))] for s, actions in moves for a in actions)
        if quantity.letter == "Q" and quantity.sub is not None:
            if self(quantity.sub) == 0:
                return self.value(replace(quantity, letter="V"), self.named(quantity.args[0]))
            return self.definition(quantity)
        return super().quantity(quantity)

    def _time(self, quantity: Quantity) -> Any:
        if self.rule.guarantee is None or (times := self.rule.guarantee.times) is None:
            raise UnprovedError("the times to the end are not known")
        if quantity.args:
            return times[self.named(quantity.args[0])]
        return self.extreme("max", [time for time in times.values() if time] or [ONE])

    def __call__(self, expr: Expr) -> Any:
        match expr:
            case Product((Quantity("T") as operator, vector)):
                return Array([self._backup(operator, vector, s)] for s in self.dynamics.moves)
            case Product((Group(Product((Quantity("T") as operator, vector))), Group(state))):
                return self._backup(operator, vector, self.named(state))
            case Call("norm") if self.rule.trace is not None:
                key, norms = (expr, self.bindings[SWEEP], self.scope), self.rule.trace.norms
                if key not in norms:
                    norms[key] = super().__call__(expr)
                return norms[key]
        return super().__call__(expr)

    def _backup(self, operator: Quantity, vector: Expr, state: str) -> Any:
        named = isinstance(vector, Quantity) and vector.letter == "V"
        require(named and operator == operator_of(self.scope), "this is no backup of values")
        assert isinstance(vector, Quantity)

        def worth(action: str) -> Any:
            return self.lookahead(self.move(state, action), lambda t: self.value(vector, t))

        return self.combine(None, state, worth)

    def extreme(self, function: str, options: list[Any]) -> Any:
        if all(isinstance(option, Rational) for option in options):
            return (max if function == "max" else min)(options)
        flat = [part for option in options for part in _options_in(function, option)]
        return super().extreme(function, list(dict.fromkeys(flat)))


def _options_in(function: str, option: Any) -> list[Any]:
    """max{max{a, b}, c} is max{a, b, c}."""
    if isinstance(option, Linear) and not option.constant:
        match list(option.weights.items()):
            case [(Extreme(inner, parts), weight)] if inner == function and weight == 1:
                return list(parts)
    return [option]


@dataclass(frozen=True)
class Measured(Certified):
    """Algebra on those numbers. An opening `≤` may instead be the whole claim of a premise."""

    trace: Trace | None = None
    guarantee: Guarantee | None = None

    def meaning(self, scope: Scope) -> Meaning:
        return MeasuredMeaning(scope, self)

    def prove(self, step: Step) -> None:
        terms, relations = step.claim.terms, step.claim.relations
        quoted = [p for p in step.premises if (p.claim.terms[0], p.claim.terms[-1]) == terms[:2]]
        if quoted and relations[0] == "≤" and set(quoted[0].claim.relations) <= {"≤", "="}:
            if not relations[1:]:
                return
            step = replace(step, claim=Chain(terms[1:], relations[1:]), premises=())
        super().prove(step)


class _AtLaterSweep(Meaning):
    def cases(self, expr: Expr) -> Iterator[None]:
        self.bindings[SWEEP] = Rational(SWEEPS_TRIED[-1])
        return super().cases(expr)

    def quantity(self, quantity: Quantity) -> Any:
        return self.definition(quantity) if quantity.letter == "Q" else super().quantity(quantity)

    def extreme(self, function: str, options: list[Any]) -> Any:
        """Both sides list the same options, so none needs to be compared with another."""
        return options[0] if len(options) == 1 else unknown(Extreme(function, frozenset(options)))


@dataclass(frozen=True)
class LaterSweep(Algebra):
    """Algebra about any sweep k. The first would not do, since a start of 0 hides errors."""

    def meaning(self, scope: Scope) -> Meaning:
        return _AtLaterSweep(scope)
