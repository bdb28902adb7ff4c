"""Steps about one case of an answer, proved for the values of the parameters that it covers."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from symbellman.bellman.cases import Candidate, Case, Point
from symbellman.bellman.control import final_values
from symbellman.bellman.regions import Regions
from symbellman.bellman.results import Solution
from symbellman.derivations.solved import Solved
from symbellman.derivations.working import Fact, Options, Working, action_set, is_printable
from symbellman.exact import radicals
from symbellman.exact.domain import Condition, Domain
from symbellman.exact.extended import Divergent, Total
from symbellman.exact.field import Exact, Rational, digits_in, factored
from symbellman.exact.numbers import sign
from symbellman.exact.spans import Span
from symbellman.exact.writing import Style, fixed
from symbellman.model.mdp import MDP
from symbellman.render.blocks import Block, Display, paragraph, say
from symbellman.steps.algebra import Algebra
from symbellman.steps.certified import Greedy
from symbellman.steps.records import Scope, Step
from symbellman.steps.thresholds import OnSpan, Swept
from symbellman.syntax.notation import POLICY, STAR, V_STAR, V, subscripted
from symbellman.syntax.tree import ZERO, Chain, Expr, Name, Quantity, integer

_SHORT_NUMBER, _SHORT_FORMULA = 7, 150


class Slot(NamedTuple):
    """Where an action is chosen: a state, and with a horizon the number of steps left."""

    state: str
    left: int | None = None

    @property
    def choice(self) -> Quantity:
        """π*(s), or π_k(s)."""
        letter = replace(POLICY, sup=STAR)
        return (letter if self.left is None else subscripted(POLICY, integer(self.left)))(
            self.state
        )


def slots_of(mdp: MDP, count: int | None) -> list[Slot]:
    deciding = [state for state, actions in mdp.transitions.items() if len(actions) > 1]
    stages: Sequence[int | None] = [None] if count is None else range(1, count + 1)
    return [Slot(state, left) for left in stages for state in deciding]


def best_in(case: Case, slot: Slot) -> list[str]:
    return case.stages[(slot.left or 1) - 1].greedy[slot.state]


def optimal_work(mdp: MDP, domain: Domain, options: Options) -> Working:
    """For what holds in every case."""
    return Working(Scope(mdp, domain), options, V_STAR)


def proving(solution: Solution, options: Options) -> tuple[Working, Algebra]:
    """A working, and a rule under which its letters stand for the solution's values."""
    solved, mdp = Solved.of(solution, options), solution.mdp
    if mdp.horizon is None:
        return solved.work, solved.rule
    scope = replace(solved.work.scope, start=final_values(mdp))
    return Working(scope, options, subscripted(V, integer(mdp.horizon))), Swept()


def written_condition(condition: Condition, style: Style) -> Chain:
    """A product stays factored. Anything else has its negative terms moved across."""
    scale, factors = factored(condition.value)
    if sum(abs(power) for _, power in factors) < 2:
        return style.condition(condition)
    size = condition.value / (scale * sign(scale))
    return Chain((replace(style, decimals=False).factored(size), ZERO), (condition.relation,))


class Sweeping(NamedTuple):
    """How sweeps start and go, when they are not those of the model's horizon."""

    start: Mapping[str, Exact]
    order: tuple[str, ...] | None


@dataclass(frozen=True)
class CaseWork:
    case: Case
    options: Options
    sweeping: Sweeping | None = None

    @cached_property
    def work(self) -> Working:
        if self.sweeping:
            scope = Scope(self.case.mdp, self.case.domain, None, {}, *self.sweeping)
            return Working(scope, self.options, subscripted(V, integer(len(self.case.stages))))
        return self._proving[0]

    @cached_property
    def _proving(self) -> tuple[Working, Algebra]:
        return proving(self.case.optimum, self.options)

    @cached_property
    def rule(self) -> Algebra:
        return Swept() if self.sweeping else self._proving[1]

    def at(self, left: int | None) -> Working:
        return self.work if left is None else self.work.about(subscripted(V, integer(left)))

    def values(self, left: int | None = None) -> Mapping[str, Total]:
        if self.sweeping:
            return [self.sweeping.start, *(s.values for s in self.case.stages)][
                -1 if left is None else left
            ]
        optimum = self.case.optimum
        if left is None:
            return optimum.exact
        return optimum.exact_stages[left - 1].values if left else final_values(optimum.mdp)

    def statement(self, quantity: Expr, value: Total, remark: Step | None = None) -> Step:
        return self.work.step(quantity, *self.work.result(value), by=self.rule, remark=remark)

    def value(self, state: str, left: int | None = None, remark: Step | None = None) -> Step:
        return self.statement(self.at(left).letter(state), self.values(left)[state], remark)

    def known(self, states: Iterable[str], left: int | None) -> dict[Quantity, Fact]:
        letter, values = self.at(left).letter, self.values(left)
        return {
            letter(state): self.work.fact(letter(state), value, by=self.rule)
            for state in states
            if not isinstance(value := values[state], Divergent)
            and state not in self.work.mdp.terminal
        }

    def best(self, slot: Slot) -> Step:
        """`π*(s) = fast`. With several parameters, other actions may tie on the border."""
        rule = Greedy(self.at(slot.left).q, self.rule, isinstance(self.case, Candidate))
        return self.work.step(slot.choice, *action_set(best_in(self.case, slot)), by=rule)


@dataclass(frozen=True)
class RegionWork:
    found: Regions
    options: Options
    sweeping: Sweeping | None = None

    @cached_property
    def work(self) -> Working:
        return optimal_work(self.found.mdp, self.found.mdp.domain, self.options)

    @cached_property
    def _cases(self) -> dict[Case, CaseWork]:
        every = (*self.found.regions, *self.found.points)
        return {case: CaseWork(case, self.options, self.sweeping) for case in every}

    def __getitem__(self, case: Case) -> CaseWork:
        return self._cases[case]

    @cached_property
    def slots(self) -> list[Slot]:
        return slots_of(self.found.mdp, self.found.mdp.horizon)

    @cached_property
    def by_name(self) -> bool:
        """Whether points go by names such as r_1, as they must if one is long or irrational."""
        exact = [point.end.point.exact for point in self.found.points]
        return any(x is None or digits_in(x) > _SHORT_NUMBER for x in exact)

    @cached_property
    def places(self) -> int:
        """Enough decimal places to tell the points apart, and from 0."""
        points, places = [p.end.point for p in self.found.points], self.options.digits
        while any(a.rounded(places) == b.rounded(places) for a, b in pairwise(points)) or any(
            x.exact != 0 and not x.rounded(places) for x in points
        ):
            places += 1
        return places

    def on(self, span: Span, first: Expr, *rest: Expr | str) -> Step:
        return replace(self.work, scope=Scope(self.found.mdp, span)).step(first, *rest, by=OnSpan())

    def where(self, span: Span) -> list[Step]:
        """`0 ≤ γ < 5/8`, and a `≠` for each tie."""
        return [
            self.on(span, c) for c in radicals.written_span(span, self.work.style, self.by_name)
        ]

    def definitions(self) -> list[Block]:
        """What the names of the points stand for."""
        named = [p for p in self.found.points if self.by_name and p.end.name != self.found.name]
        steps = [step for point in named for step in self.definition(point)]
        return [paragraph(say("by_cases.definitions")), Display(steps)] if steps else []

    def definition(self, point: Point) -> list[Step]:
        """`γ = 5/8 = 0.625`. With no closed form, the polynomial comes first."""
        span, real, style = point.domain, point.end.point, self.work.style
        name = Name(point.end.name if self.by_name else span.name)
        shown = fixed(real.rounded(self.places), self.places)
        if real.exact is not None and is_printable(real.exact):
            work = replace(self.work, options=replace(self.options, digits=min(self.places, 40)))
            simple = isinstance(real.exact, Rational) and real.exact.q < 100 and 10 % real.exact.q
            fraction = [Style()(real.exact)] if simple else []
            return [self.on(span, name, *fraction, *work.result(real.exact))]
        if real.exact is None and (radical := radicals.closed_form(real, style)):
            return [self.on(span, name, radical, "≈", shown)]
        relation = "=" if real.exact == real.rounded(self.places) else "≈"
        near, polynomial = (
            self.on(span, name, relation, shown),
            radicals.polynomial_of(real, name.text),
        )
        if real.exact is not None or digits_in(polynomial) > _SHORT_FORMULA:
            return [near]
        return [self.on(span, style.polynomial(polynomial), ZERO), near]
