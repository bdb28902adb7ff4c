"""For the manifest: how each answer may be worked out from the student's other answers."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from symbellman.exact.field import Exact, substituted
from symbellman.exact.writing import Style
from symbellman.exams.tasks.blanks import Blank, Form, Route
from symbellman.exams.tasks.task import Task
from symbellman.syntax.text import PythonPrinter
from symbellman.syntax.tree import Expr, Name, substitute

_python, _style = PythonPrinter(), Style()
_Columns = Mapping[tuple[Any, Exact], str]
"""The column of each quantity. With its right value, a quantity means the same in every part."""


class Source(NamedTuple):
    column: str
    task: Task
    blank: Blank


def following(task: Task, blank: Blank, question: Sequence[Source]) -> dict[str, Any]:
    """An answer can follow from those about the same values, up to the end of its own part."""
    known = [
        each
        for each in question
        if each.task.part.letter <= task.part.letter
        and each.blank is not blank
        and task.builds_on(each.task)
    ]
    found: dict[str, Any] = {"routes": _routes(task, blank, known)}
    if blank.form is Form.PICK:
        found["sense"] = task.mdp.dynamics.sense
    if blank.form is Form.FORMULA:
        return found | _special_case(task, blank, known)
    return found | (_solves(task, blank, known) if blank.form is Form.NUMBER else {})


def _solves(task: Task, blank: Blank, known: Sequence[Source]) -> dict[str, Any]:
    equations = {s.blank.label: s.column for s in known if s.blank.form is Form.EQUATION}
    if task.mdp.horizon is not None or not isinstance(blank.label, Expr):
        return {}
    if blank.label not in equations or len(equations) < len(task.mdp.transitions):
        return {}
    return {"solves": {"own": equations[blank.label], "equations": list(equations.values())}}


def _special_case(task: Task, blank: Blank, known: Sequence[Source]) -> dict[str, Any]:
    """The earlier answers that a formula should give, with the paper's number put in."""
    numeric = [s for s in known if s.blank.form is not Form.FORMULA]
    numeric = [s for s in numeric if s.task.mdp is numeric[-1].task.mdp]
    if not numeric:
        return {}
    same = [s.column for s in numeric if s.blank.numeric and s.blank.label == blank.label]
    at = {name: _style.python(value) for name, value in _point(task, numeric[0].task).items()}
    return {"at": at, "gives": same} | _solves(task, blank, numeric)


def _point(symbolic: Task, numeric: Task) -> dict[str, Exact]:
    values = numeric.mdp.values
    discount = numeric.mdp.dynamics.discount  # One that was a plain number has no name.
    return {name: values.get(name, discount) for name in symbolic.mdp.free_parameters}


def _routes(task: Task, blank: Blank, known: Sequence[Source]) -> list[dict[str, Any]]:
    numbers = {
        (s.task.quantity_of(s.blank), s.blank.value): s.column
        for s in known
        if s.blank.form is Form.NUMBER and isinstance(s.task.quantity_of(s.blank), Expr)
    }
    formulas = [s for s in known if s.blank.form is Form.FORMULA]
    if not numbers and not formulas:
        return []
    routes = task.routes(blank)
    if blank.form is Form.FORMULA or any("root" in route.then for route in routes):
        whole = {(s.blank.label, s.blank.value): s.column for s in formulas}
        return [found for route in routes if (found := _route(route, whole))]
    again = []
    if blank.form is Form.NUMBER and isinstance(own := task.quantity_of(blank), Expr):
        again = [Route({"": own}, {own: blank.value})]
    # A value that was asked for to fewer places cannot stand for itself.
    precise = {s.column for s in known if s.task.part.places >= task.part.places}
    listed = [_route(route, numbers) for route in routes]
    listed += [_route(r, {q: c for q, c in numbers.items() if c in precise}) for r in again]
    for symbolic in dict.fromkeys(s.task for s in formulas):
        point, columns = _point(symbolic, task), {}
        for source in (s for s in formulas if s.task is symbolic):
            with suppress(ZeroDivisionError):
                columns[source.blank.label, substituted(source.blank.value, point)] = source.column
        at = {"at": {name: _style.python(value) for name, value in point.items()}}
        listed += [found | at for r in (*again, *routes) if (found := _route(r, columns))]
    return list(filter(None, listed))


def _route(route: Route, columns: _Columns) -> dict[str, Any]:
    """A quantity that the student gave becomes a name, and any other its right value."""
    if columns.keys().isdisjoint(route.truth.items()):
        return {}
    inputs: dict[str, str] = {}

    def put_in(node: Expr) -> Expr | None:
        if node not in route.truth:
            return None
        if (column := columns.get((node, route.truth[node]))) is None:
            return _style(route.truth[node])
        return Name(inputs.setdefault(column, f"given_{len(inputs)}"))

    formulas = {key: _python(substitute(each, put_in)) for key, each in route.formulas.items()}
    names = {name: column for column, name in inputs.items()}
    return {"formulas": formulas, "inputs": names, **route.then} if inputs else {}
