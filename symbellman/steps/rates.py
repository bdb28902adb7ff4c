"""Claims about how fast sweeps converge: the spectral radius, and how many sweeps are enough."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from symbellman.exact.field import ONE, Exact
from symbellman.exact.graphs import components
from symbellman.exact.numbers import sign
from symbellman.exact.powers import compare_power
from symbellman.model.dynamics import successors_of
from symbellman.steps.algebra import SIGNS, Algebra
from symbellman.steps.forms import total
from symbellman.steps.meaning import Meaning
from symbellman.steps.measured import Measured
from symbellman.steps.records import Rule, Scope, Step, UnprovedError, require
from symbellman.syntax.notation import DISCOUNT, TRANSITIONS
from symbellman.syntax.tree import Call, Expr, Power, Product, walk

SPECTRAL_RADIUS = Call("rho", (TRANSITIONS,))


class _AtOneEnd(Meaning):
    """ρ(P) stands for a lower or an upper bound on it."""

    def __init__(self, scope: Scope, witness: Mapping[str, Exact], end: str) -> None:
        super().__init__(scope)
        self.witness, self.end = witness, end

    def call(self, function: str, args: tuple[Expr, ...]) -> Any:
        if Call(function, args) != SPECTRAL_RADIUS:
            return super().call(function, args)
        rows, x = self.dynamics.under(self.chances(None)), self.witness
        require(all(sign(x[state]) > 0 for state in rows), "the witness is not positive")
        blocks = []
        for members in map(set, components(successors_of(rows))):
            ratios = [
                total(p * x[t] for t, p in rows[s].successors.items() if t in members) / x[s]
                for s in members
            ]
            blocks.append(self.extreme(self.end, ratios))
        return self.extreme("max", list(dict.fromkeys(blocks)))


@dataclass(frozen=True)
class _Enclosure(Algebra):
    witness: Mapping[str, Exact] | None = None
    end: str = "min"

    def meaning(self, scope: Scope) -> Meaning:
        return _AtOneEnd(scope, self.witness or {}, self.end)


@dataclass(frozen=True, eq=False)
class Spectral(Rule):
    """`γ ρ(P) ≈ 0.947`: it holds at both ends of the range that the ratios (Px)(s)/x(s) span."""

    witness: Mapping[str, Exact]

    def prove(self, step: Step) -> None:
        # Only for such a claim does what holds at both ends hold between them.
        first, *rest = step.claim.terms
        plain = first in (SPECTRAL_RADIUS, DISCOUNT * SPECTRAL_RADIUS)
        plain &= not any(SPECTRAL_RADIUS in walk(term) for term in rest)
        require(plain and set(step.claim.relations) <= {"=", "≈"}, "it does not state the rate")
        for end in ("min", "max"):
            _Enclosure(witness=self.witness, end=end).prove(replace(step, premises=()))


@dataclass(frozen=True)
class HighPower(Rule):
    """`0.9³ · 10 ≤ 7.29`, for a power that may be far too long to write out."""

    values: Measured

    def prove(self, step: Step) -> None:
        meaning = self.values.meaning(step.scope)
        match step.claim.terms, step.claim.relations:
            case (Product((Power(base, exponent), *rest)), target), ("≤" | ">" as relation,):
                rate, count, scale = meaning(base), meaning(exponent), meaning(Product(tuple(rest)))
                require(sign(rate) >= 0 and sign(ONE - rate) >= 0, "it is no rate")
                require(count == int(count) >= 0 and sign(scale) > 0, "it is no bound")
                side = compare_power(rate, int(count), meaning(target) / scale)
                require(side in SIGNS[relation], "the power lies on the other side")
            case _:
                raise UnprovedError("it does not compare a power with a tolerance")
