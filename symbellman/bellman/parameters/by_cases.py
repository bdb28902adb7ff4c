"""The optimum of a model with free parameters, as piecewise values and actions."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

from symbellman.bellman.control import Optimum, decided_optimum, varying_parameters
from symbellman.bellman.parameters.branching import optimal_policies, optimal_sweeps
from symbellman.bellman.parameters.cases import case_writer
from symbellman.bellman.parameters.piecewise import ByCases, cases_of
from symbellman.bellman.parameters.regions import Regions, regions, regions_by, sweeping
from symbellman.bellman.results import (
    LazyMapping,
    Values,
    aligned,
    conditions_as_json,
    values_as_json,
)
from symbellman.bellman.sweeps import final_values
from symbellman.exact.field import Exact, parameters_of
from symbellman.exact.logic import PythonLogic, SympyLogic
from symbellman.model.mdp import MDP
from symbellman.syntax.latex import LatexPrinter
from symbellman.syntax.notation import V_STAR

_DISPLAYED_ROWS = 10


@dataclass(frozen=True, repr=False, eq=False)
class OptimumByCases(ByCases):
    """Whatever differs between the cases is a SymPy `Piecewise`, with actions as symbols."""

    @classmethod
    def of(cls, found: Regions) -> OptimumByCases:
        return cls(found.mdp, found.mdp.domain, cases_of(found), found)

    def at(self, values: Mapping[Any, Any] | None = None, /, **named: Any) -> Optimum:
        """The optimum once the parameters have these values."""
        return decided_optimum(self.mdp.with_values(values, **named))

    @cached_property
    def values(self) -> Mapping[str, Any]:
        return self.by_state(SympyLogic(self.mdp.symbols), -1, "values")

    @cached_property
    def policy(self) -> Mapping[str, Any]:
        return self.by_state(SympyLogic(self.mdp.symbols), -1, "policy")

    @cached_property
    def optimal_actions(self) -> Mapping[str, Any]:
        return self.by_state(SympyLogic(self.mdp.symbols), -1, "greedy")

    @cached_property
    def q(self) -> dict[str, Mapping[str, Any]]:
        logic, offered = SympyLogic(self.mdp.symbols), self.mdp.transitions
        return {s: LazyMapping(list(offered[s]), partial(self._q, logic, s)) for s in offered}

    def _q(self, logic: PythonLogic, state: str, action: str) -> Any:
        return self.entry(logic, lambda case: case.optimum.exact_q[state][action])

    def as_json(self, q: bool = False) -> dict[str, Any]:
        style, horizon, writer = self.mdp.style, self.mdp.horizon, case_writer(self.cases, q)
        found = self.stage_as_json(-1, writer)
        found["conditions"] = conditions_as_json(style, self.domain.essential())
        if q:
            entry = partial(self._q, PythonLogic(style))
            found["q"] = {
                state: {action: writer(partial(entry, state, action)) for action in offered}
                for state, offered in self.mdp.transitions.items()
            }
        if horizon is not None:
            lefts = range(horizon, 0, -1)
            found["stages"] = [
                {"steps_left": n, **self.stage_as_json(n - 1, writer)} for n in lefts
            ]
        return found | {"cases": [writer(partial(case.as_json, q)) for case in self.cases]}

    def __repr__(self) -> str:
        values = self.by_state(PythonLogic(self.mdp.style), -1, "values")
        return f"OptimumByCases({dict(values)})"

    def _repr_latex_(self) -> str:
        import sympy

        printer = LatexPrinter(self.mdp.notation)
        rows = (
            f"{printer(V_STAR(s))} &= {sympy.latex(self.values[s])}" for s in self.mdp.transitions
        )
        return aligned(rows, _DISPLAYED_ROWS)


@dataclass(frozen=True, repr=False, eq=False)
class SweepsByCases(ByCases):
    """Of each case, only `domain` and `stages` apply: `stages[k - 1]` is sweep k."""

    start: Mapping[str, Exact]
    order: tuple[str, ...] | None

    @cached_property
    def sweeps(self) -> list[Mapping[str, Any]]:
        """The values at each sweep, entry 0 being the start."""
        logic, count = SympyLogic(self.mdp.symbols), len(self.cases[0].stages)
        later = [self.by_state(logic, stage, "values") for stage in range(count)]
        return [Values(self.mdp, self.start), *later]

    def sweeps_as_json(self) -> dict[str, Any]:
        style, count = self.mdp.style, len(self.cases[0].stages)
        first, writer = {"values": values_as_json(style, self.start)}, case_writer(self.cases)
        return {
            "sweeps": [first, *(self.stage_as_json(k, writer) for k in range(count))],
            "conditions": conditions_as_json(style, self.domain.essential()),
        }


def optimize_by_cases(mdp: MDP) -> Optimum | OptimumByCases:
    if len(names := varying_parameters(mdp)) == 1:
        found = regions(mdp, names[0])
        span = found.regions[0].domain
        # A span with a named end has conditions that would mean nothing outside a document.
        plain = set(span.names) <= {found.name} and set(mdp.domain.names) <= {found.name}
        if len(found.regions) == 1 and not found.points and plain:
            return found.regions[0].optimum
        return OptimumByCases.of(found)
    if mdp.horizon is None:
        base, cases = optimal_policies(mdp)
    else:
        base, cases = mdp.domain, optimal_sweeps(mdp, final_values(mdp), mdp.horizon)
    if len(cases) == 1 and cases[0].domain.conditions == base.conditions and cases[0].is_strict:
        return cases[0].optimum
    return OptimumByCases(mdp, base, cases, None)


def sweeps_by_cases(
    mdp: MDP, start: Mapping[str, Exact], count: int, order: Sequence[str] | None = None
) -> SweepsByCases:
    """So many sweeps of value iteration from `start`, which may hold parameters too."""
    used = {*mdp.free_parameters, *(n for value in start.values() for n in parameters_of(value))}
    steps = tuple(order) if order else None
    if len(used) != 1:
        cases = optimal_sweeps(mdp, start, count, order)
        return SweepsByCases(mdp, mdp.domain, cases, None, start, steps)
    found = regions_by(mdp, used.pop(), sweeping(mdp, start, count, order))
    return SweepsByCases(mdp, mdp.domain, cases_of(found), found, start, steps)
