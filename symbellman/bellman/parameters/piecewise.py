"""Gathering one part of every case into a piecewise answer."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from symbellman.bellman.parameters.cases import Case, Point
from symbellman.bellman.parameters.merging import agree_at
from symbellman.bellman.parameters.regions import Regions
from symbellman.bellman.results import LazyMapping, conditions_as_sympy
from symbellman.exact.domain import Domain
from symbellman.exact.extended import Divergent
from symbellman.exact.field import Exact
from symbellman.exact.logic import PythonLogic
from symbellman.exact.spans import Span, united
from symbellman.exact.to_text import Writer
from symbellman.model.mdp import MDP

Pick = Callable[[Case], Any]


def cases_of(found: Regions) -> list[Case]:
    return [*found.regions, *(point for point in found.points if not point.refusal)]


@dataclass(frozen=True, repr=False, eq=False)
class ByCases:
    mdp: MDP
    domain: Domain
    """What is assumed throughout."""
    cases: Sequence[Case]
    """They cover the domain. With several parameters they may overlap, where they agree."""
    regions: Regions | None
    """With one free parameter."""

    @property
    def conditions(self) -> list[Any]:
        """What is assumed throughout, as SymPy relations."""
        return conditions_as_sympy(self.mdp, self.domain.essential())

    def pieces(self, pick: Pick) -> list[tuple[Any, Domain]]:
        """One part of the answer, with the fewest cases that it needs."""
        if self.regions is None:
            return [(pick(case), case.domain) for case in self.cases]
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
                    yield pick(points[0]), points.pop(0).domain
                yield pick(region), Span(span.name, low, high)
        yield from ((pick(point), point.domain) for point in points)

    def entry(self, logic: PythonLogic, pick: Pick) -> Any:
        pieces = self.pieces(pick)
        first = pieces[0][0]
        is_value = isinstance(first, Exact | Divergent)
        refused = self.regions is not None and any(p.refusal for p in self.regions.points)
        if self.regions is not None and isinstance(first, list) and not refused:
            # Actions that tie at single points only are left to `cases`, as on any border.
            usual = [pick(region) for region in self.regions.regions]
            if all(e == usual[0] for e in usual) and all({*usual[0]} <= {*e} for e, _ in pieces):
                return usual[0]
        if all(each == first for each, _ in pieces) and not refused:
            return logic.value(first) if is_value else first
        written = logic.value if is_value else logic.label
        return logic.piecewise([(written(e), logic.domain(d, self.domain)) for e, d in pieces])

    def _of_state(self, logic: PythonLogic, stage: int, part: str, state: str) -> Any:
        return self.entry(logic, lambda case: getattr(case.settled[stage], part)[state])

    def by_state(self, logic: PythonLogic, stage: int, part: str) -> Mapping[str, Any]:
        """A stage's `values`, `policy` or `greedy`."""
        states = self.mdp.states if part == "values" else [*self.mdp.transitions]
        return LazyMapping(states, partial(self._of_state, logic, stage, part))

    def stage_as_json(self, stage: int, writer: Writer) -> dict[str, Any]:
        logic = PythonLogic(self.mdp.style)
        value = partial(self._of_state, logic, stage, "values")
        return {
            "values": {state: writer(partial(value, state)) for state in self.mdp.states},
            "optimal_actions": dict(self.by_state(logic, stage, "greedy")),
            "policy": dict(self.by_state(logic, stage, "policy")),
        }


def _covers(piece: tuple[Any, Span], entry: Any, span: Span) -> bool:
    """Whether a piece's entry is also right on a neighbouring span."""
    if span.low and span.is_point and isinstance(entry, Exact | Divergent):
        return agree_at(span.low.point, piece[0], entry)
    return bool(piece[0] == entry)
