"""The optimum of a model with free parameters, as piecewise values and actions."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from symbellman.bellman.branching import optimal_policies, optimal_sweeps
from symbellman.bellman.cases import Case, Point
from symbellman.bellman.control import Optimum, decided_optimum, final_values, varying_parameters
from symbellman.bellman.merging import agree_at
from symbellman.bellman.regions import Regions, regions, regions_by, sweeping
from symbellman.bellman.results import conditions_as_json, conditions_as_sympy
from symbellman.exact.domain import Domain
from symbellman.exact.extended import Divergent
from symbellman.exact.field import Exact, parameters_of
from symbellman.exact.logic import PythonLogic, SympyLogic
from symbellman.exact.spans import Span, united
from symbellman.model.entries import name_of
from symbellman.model.mdp import MDP

Pick = Callable[[Optimum], Any]


class _Lazy(Mapping[str, Any]):
    def __init__(self, keys: Sequence[str], make: Callable[[str], Any]) -> None:
        self._keys, self._make = keys, make
        self._made: dict[str, Any] = {}

    def __getitem__(self, key: Any) -> Any:
        if (name := name_of(key)) not in self._made:
            self._made[name] = self._make(name)
        return self._made[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._keys)

    def __len__(self) -> int:
        return len(self._keys)

    def __repr__(self) -> str:
        return repr(dict(self))


@dataclass(frozen=True, repr=False, eq=False)
class OptimumByCases:
    """Whatever differs between the cases is a SymPy `Piecewise`, with actions as symbols."""

    mdp: MDP
    domain: Domain
    """What is assumed throughout."""
    cases: Sequence[Case]
    """They cover the domain. With several parameters they may overlap, where they agree."""
    regions: Regions | None = None
    """With one free parameter."""

    @classmethod
    def of(cls, found: Regions) -> OptimumByCases:
        cases: list[Case] = [*found.regions, *(p for p in found.points if not p.refusal)]
        return cls(found.mdp, found.mdp.domain, cases, found)

    def at(self, values: Mapping[Any, Any] | None = None, /, **named: Any) -> Optimum:
        """The optimum once the parameters have these values."""
        return decided_optimum(self.mdp.with_values(values, **named))

    def pieces(self, pick: Pick) -> list[tuple[Any, Domain]]:
        """One part of the answer, with the fewest cases that it needs."""
        if self.regions is None:
            return [(pick(case.optimum), case.domain) for case in self.cases]
        found: list[tuple[Any, Span]] = []
        for entry, span in self._cut(pick):
            whole = united(found[-1][1], span) if found else None
            if whole and _covers(found[-1], entry, span):
                found[-1] = found[-1][0], whole
            elif whole and _covers((entry, span), *found[-1]):
                found[-1] = entry, whole
            else:
                found.append((entry, span))
        return list(found)

    def _cut(self, pick: Pick) -> Iterator[tuple[Any, Span]]:
        """The regions, split at their ties, and the points, all in ascending order."""
        assert self.regions is not None
        points = [case for case in self.cases if isinstance(case, Point)]
        for region in self.regions.regions:
            span = region.domain
            for low, high in zip([span.low, *span.holes], [*span.holes, span.high], strict=True):
                while points and low and points[0].end.point <= low.point:
                    yield pick(points[0].optimum), points.pop(0).domain
                yield pick(region.optimum), Span(span.name, low, high)
        yield from ((pick(point.optimum), point.domain) for point in points)

    def _entry(self, logic: PythonLogic, pick: Pick) -> Any:
        pieces = self.pieces(pick)
        first = pieces[0][0]
        is_value = isinstance(first, Exact | Divergent)
        refused = self.regions is not None and any(p.refusal for p in self.regions.points)
        if self.regions is not None and isinstance(first, list) and not refused:
            # Actions that tie at single points only are left to `cases`, as on any border.
            usual = [pick(region.optimum) for region in self.regions.regions]
            if all(e == usual[0] for e in usual) and all({*usual[0]} <= {*e} for e, _ in pieces):
                return usual[0]
        if all(entry == first for entry, _ in pieces) and not refused:
            return logic.value(first) if is_value else first
        written = logic.value if is_value else logic.label
        return logic.piecewise([(written(e), logic.domain(d, self.domain)) for e, d in pieces])

    def _part(self, logic: PythonLogic, part: str) -> Mapping[str, Any]:
        """`exact`, `policy` or `optimal_actions`, by state."""

        def entry(state: str) -> Any:
            return self._entry(logic, lambda optimum: getattr(optimum, part)[state])

        return _Lazy(self.mdp.states if part == "exact" else list(self.mdp.transitions), entry)

    def _q(self, logic: PythonLogic) -> dict[str, Mapping[str, Any]]:
        def row(state: str) -> Mapping[str, Any]:
            actions = list(self.mdp.transitions[state])
            return _Lazy(actions, lambda a: self._entry(logic, lambda o: o.exact_q[state][a]))

        return {state: row(state) for state in self.mdp.transitions}

    @cached_property
    def values(self) -> Mapping[str, Any]:
        return self._part(SympyLogic(self.mdp.symbols), "exact")

    @cached_property
    def policy(self) -> Mapping[str, Any]:
        return self._part(SympyLogic(self.mdp.symbols), "policy")

    @cached_property
    def optimal_actions(self) -> Mapping[str, Any]:
        return self._part(SympyLogic(self.mdp.symbols), "optimal_actions")

    @cached_property
    def q(self) -> dict[str, Mapping[str, Any]]:
        return self._q(SympyLogic(self.mdp.symbols))

    @property
    def conditions(self) -> list[Any]:
        return conditions_as_sympy(self.mdp, self.domain.essential())

    def as_json(self, q: bool = False) -> dict[str, Any]:
        logic = PythonLogic(self.mdp.style)
        found: dict[str, Any] = {
            "values": dict(self._part(logic, "exact")),
            "conditions": conditions_as_json(self.mdp.style, self.domain.essential()),
            "optimal_actions": dict(self._part(logic, "optimal_actions")),
            "policy": dict(self._part(logic, "policy")),
        }
        if q:
            found["q"] = {state: dict(row) for state, row in self._q(logic).items()}
        if self.mdp.horizon is not None:
            found["stages"] = [self._stage(logic, n) for n in range(self.mdp.horizon, 0, -1)]
        return found | {"cases": [case.as_json(q) for case in self.cases]}

    def _stage(self, logic: PythonLogic, left: int) -> dict[str, Any]:
        def part(states: Sequence[str], pick: Callable[[Any, str], Any]) -> dict[str, Any]:
            def entry(state: str) -> Any:
                return self._entry(logic, lambda o: pick(o.exact_stages[left - 1], state))

            return {state: entry(state) for state in states}

        acting = list(self.mdp.transitions)
        return {
            "steps_left": left,
            "values": part(self.mdp.states, lambda stage, s: stage.values[s]),
            "optimal_actions": part(acting, lambda stage, s: stage.greedy[s]),
            "policy": part(acting, lambda stage, s: stage.greedy[s][0]),
        }

    def __repr__(self) -> str:
        return f"OptimumByCases({dict(self._part(PythonLogic(self.mdp.style), 'exact'))})"

    def _repr_latex_(self) -> str:
        import sympy

        from symbellman.syntax.latex import LatexPrinter
        from symbellman.syntax.notation import V_STAR

        rows = [
            f"{LatexPrinter()(V_STAR(state))} &= {sympy.latex(self.values[state])}"
            for state in list(self.mdp.transitions)[:10]
        ]
        rows += [r"&\ \ \vdots"] * (len(self.mdp.transitions) > len(rows))
        return r"$\begin{aligned}" + r" \\ ".join(rows) + r"\end{aligned}$"


def _covers(piece: tuple[Any, Span], entry: Any, span: Span) -> bool:
    """Whether a piece's entry is also right on a neighbouring span."""
    if span.low and span.is_point and isinstance(entry, Exact | Divergent):
        return agree_at(span.low.point, piece[0], entry)
    return bool(piece[0] == entry)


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
    return OptimumByCases(mdp, base, cases)


def sweeps_by_cases(
    mdp: MDP, start: Mapping[str, Exact], count: int, order: Sequence[str] | None = None
) -> OptimumByCases:
    """So many sweeps of value iteration from `start`, which may hold parameters too.

    Only each case's `domain` and `stages` describe the sweeps; `stages[k - 1]` is sweep k.
    """
    used = {*mdp.free_parameters, *(n for value in start.values() for n in parameters_of(value))}
    if len(used) == 1:
        return OptimumByCases.of(regions_by(mdp, used.pop(), sweeping(mdp, start, count, order)))
    return OptimumByCases(mdp, mdp.domain, optimal_sweeps(mdp, start, count, order))
