"""`iterate`, and its results. The documents are imported only when they are asked for."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, cast

from symbellman.bellman.convergence.iteration import Iteration, Row, Scheme
from symbellman.bellman.convergence.runs import run_until, scheme_of, stated_terminals, tolerance_of
from symbellman.bellman.sweeps import Sweep, limited
from symbellman.errors import InputError, excerpt
from symbellman.exact.numbers import UndecidedError
from symbellman.files import PathLike
from symbellman.limits import Limit
from symbellman.model.entries import whole_number
from symbellman.model.mdp import MDP, PolicyLike
from symbellman.syntax.text import TextPrinter

if TYPE_CHECKING:
    from symbellman.bellman.parameters.by_cases import SweepsByCases
    from symbellman.derivations.agreement import Measured
    from symbellman.render.document import Document

SWEEPS_BY_CASES = Limit("SWEEPS_BY_CASES", 100, "sweeps by cases")


class Documented(ABC):
    """A result that can write itself out, and that displays as its document in Jupyter."""

    @abstractmethod
    def document(self, **options: Any) -> Document:
        """`options`: digits, detail, precision."""

    def save(self, path: PathLike, **settings: Any) -> None:
        self.document().save(path, **settings)

    def _repr_html_(self) -> str:
        return self.document()._repr_html_()

    def _repr_markdown_(self) -> str:
        return self.document()._repr_markdown_()


@dataclass(frozen=True, eq=False, repr=False)
class IterationTable(Iteration, Documented):
    horizon: int | None = None
    """The model's horizon, which was set aside."""

    def document(self, rows: Iterable[int] | None = None, **options: Any) -> Document:
        """`rows` chooses the sweeps to show. `options`: digits, detail, precision."""
        from symbellman.derivations.convergence.iteration import iteration_document
        from symbellman.derivations.convergence.swept import Swept
        from symbellman.derivations.working import Options

        chosen = None if rows is None else sorted(set(rows))
        if chosen is not None and not (chosen and 0 <= chosen[0] <= chosen[-1] <= self.count):
            raise InputError(f"the rows must be sweeps from 0 to {self.count}.")
        return iteration_document(Swept.of(self, Options(**options)), chosen, self.horizon)

    def as_json(self, precision: int = 50) -> dict[str, Any]:
        from symbellman.derivations.agreement import check_sweeps

        found = super().as_json()
        measured = check_sweeps(self, range(len(self)), precision)
        return found | {"cross_check": measured.as_json() if measured else None}


@dataclass(frozen=True, eq=False, repr=False)
class IterationByCases(Documented):
    """Sweeps whose maxima depend on the parameters. The values are SymPy `Piecewise`."""

    cases: SweepsByCases

    @property
    def sweeps(self) -> list[Row]:
        return [Row(values, {}, None, None) for values in self.cases.sweeps]

    def __getitem__(self, k: int) -> Row:
        return self.sweeps[k]

    @property
    def values(self) -> Mapping[str, Any]:
        return self.cases.sweeps[-1]

    def _cross_check(self, precision: int) -> Measured | None:
        from symbellman.derivations.agreement import check_sweeps, worst

        found, checks = self.cases, []
        for case in found.cases:
            scheme = Scheme(found.mdp, None, found.start, found.order, within=case.domain)
            run = Iteration.of(scheme, (Sweep(cast(Any, s.values), {}) for s in case.stages))
            checks.append(check_sweeps(run, range(len(run)), precision))
        return worst(checks)

    def document(self, rows: Iterable[int] | None = None, **options: Any) -> Document:
        """Every sweep of every case, whatever `rows` is. `options`: digits, detail, precision."""
        from symbellman.derivations.agreement import agreement
        from symbellman.derivations.parameters.by_cases import sweeps_document
        from symbellman.derivations.working import Options
        from symbellman.render.blocks import Section, paragraph, say

        chosen = Options(**options)
        document = sweeps_document(self.cases, chosen)
        checked = paragraph(agreement(self._cross_check(chosen.precision)))
        document.sections += (Section("check", say("iteration.cross_check_heading"), [checked]),)
        return document

    def as_json(self, precision: int = 50) -> dict[str, Any]:
        measured = self._cross_check(precision)
        return self.cases.sweeps_as_json() | {
            "cross_check": measured.as_json() if measured else None
        }

    def __repr__(self) -> str:
        return f"IterationByCases({len(self.cases.cases)} cases)"


def iterate(
    mdp: MDP,
    policy: PolicyLike | None = None,
    *,
    sweeps: int | None = None,
    until: Any = None,
    initial: Any = None,
    in_place: bool = False,
    order: Iterable[Any] | str | None = None,
    q: bool = False,
    modified: int = 1,
) -> IterationTable | IterationByCases:
    """Exact sweeps of a policy's backup or, without one, of value iteration.

    Give `sweeps`, or `until`, which stops at the first sweep whose largest change is below it.
    `initial` is one value, a mapping or a list. `order` is that of sweeps in place, and implies
    them. `q` iterates on action values. `modified=m` is modified policy iteration, with m sweeps
    for each greedy policy.
    """
    if (sweeps is None) == (until is None):
        raise InputError(
            "give either a number of sweeps (--sweeps N) or a tolerance (--until EPS)."
        )
    if order is None and in_place:
        order = list(mdp.transitions)
    scheme = scheme_of(mdp, policy, initial, order, q, whole_number(modified, ("modified",)))
    for state in stated_terminals(mdp, initial):
        problem = f"'{excerpt(state)}' is terminal, so it holds its own value from the start."
        raise InputError(f"{problem} Leave it out, or change its value in the model.")
    start = Sweep(dict(scheme.start), {})
    if sweeps is None:
        tolerance = tolerance_of(mdp, until, "the tolerance")
        return IterationTable(
            scheme, [start, *run_until(scheme, tolerance)], tolerance, mdp.horizon
        )
    count = whole_number(sweeps, ("sweeps",))
    try:
        return IterationTable(scheme, [start, *limited(scheme.sweeps(), count)], None, mdp.horizon)
    except UndecidedError as error:
        if not scheme.parameters:
            raise
        if q or scheme.period > 1:
            lead = excerpt(TextPrinter()(scheme.style(error.value)), 200)
            raise InputError(
                f"which action is best depends on the sign of {lead}. State it under 'assume', "
                "give values with --set, or use plain value iteration, which goes by cases."
            ) from None
    advice = "Give the parameters values with --set"
    SWEEPS_BY_CASES.check(count, f"a run of {count:,} sweeps whose best actions vary", advice)
    from symbellman.bellman.parameters.by_cases import sweeps_by_cases

    return IterationByCases(sweeps_by_cases(scheme.mdp, scheme.start, count, scheme.order))
