"""The right side of an equation as a constant and a weight for each unknown."""

from __future__ import annotations

from typing import NamedTuple

from symbellman.errors import InputError
from symbellman.exact.evaluation import BoundedEvaluator
from symbellman.exact.field import ONE, ZERO, Exact
from symbellman.syntax.tree import (
    Call,
    Expr,
    Group,
    Label,
    Negation,
    Number,
    Product,
    Quantity,
    Quotient,
    Sum,
    contains,
    rewrite,
    walk,
)

_exact = BoundedEvaluator()
_CHOICE = Quantity("V", (Label(""),))


class Row(NamedTuple):
    constant: Exact
    weights: dict[str, Exact]

    @property
    def total(self) -> Exact:
        return sum(self.weights.values(), ZERO)

    def scaled(self, factor: Exact) -> Row:
        weights = {state: _exact.multiply(w, factor) for state, w in self.weights.items()}
        return Row(self.constant and _exact.multiply(self.constant, factor), weights)


def has_unknown(expr: Expr) -> bool:
    return contains(expr, Quantity)


def row_of(expr: Expr) -> Row:
    row = _row(expr)
    return Row(row.constant, {state: weight for state, weight in row.weights.items() if weight})


def _row(expr: Expr) -> Row:
    match expr:
        case Quantity(args=(Label(state),)):
            return Row(ZERO, {state: ONE})
        case Number():
            return Row(_exact.number(expr), {})
        case Group(inner):
            return _row(inner)
        case Negation(operand):
            return _row(operand).scaled(-ONE)
        case Sum(terms):
            constant, weights = ZERO, dict[str, Exact]()
            for row in map(_row, terms):
                constant = _exact.add(constant, row.constant) if row.constant else constant
                for state, weight in row.weights.items():
                    weights[state] = (
                        _exact.add(weights[state], weight) if state in weights else weight
                    )
            return Row(constant, weights)
        case Product(factors):
            row, *others = sorted(map(_row, factors), key=lambda part: not part.weights)
            if not any(other.weights for other in others):
                for other in others:
                    row = row.scaled(other.constant)
                return row
        case Quotient(top, bottom) if not has_unknown(bottom):
            return _row(top).scaled(_exact.divide(ONE, _exact(bottom)))
        case _ if not has_unknown(expr):
            return Row(_exact(expr), {})
    raise InputError("it is not linear. An unknown may only be multiplied by a coefficient")


class Choices(NamedTuple):
    """One row for each action. `scale` multiplies the max or min, and must not be negative."""

    rows: list[Row]
    objective: str | None = None
    scale: Exact = ONE


def choices_of(expr: Expr) -> Choices:
    """`1 + 0.9 max(x, y)` gives the rows of `1 + 0.9x` and `1 + 0.9y`."""
    calls = [n for n in walk(expr) if isinstance(n, Call) and n.function in ("max", "min")]
    calls = list(filter(has_unknown, calls))
    if not calls:
        return Choices([row_of(expr)])
    if len(calls) > 1:
        raise InputError("write one max or min, with an entry for each action")

    (call,) = calls

    def taking(option: Expr) -> Row:
        return row_of(rewrite(expr, lambda node: Group(option) if node is call else None))

    scale = taking(_CHOICE).weights.get("", ZERO)
    return Choices(list(map(taking, call.args)), call.function, scale)
