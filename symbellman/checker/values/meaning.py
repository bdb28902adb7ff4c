"""The value of a typed expression, given what its quantities and its digits stand for."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import reduce
from operator import mul

from symbellman.checker.references import (
    ANY_ACTION,
    ANY_NEXT,
    ANY_STATE,
    Ref,
    bound,
    is_list,
    is_whole,
    refs_in,
)
from symbellman.checker.values.intervals import NUMBER_DIGITS, Interval, applied, enclosed
from symbellman.checker.values.matrices import matrix_function, whole
from symbellman.checker.values.totals import Lookup, UnknownError, Value, best, entries_of, finite
from symbellman.checker.values.truth import Truth
from symbellman.errors import InputError
from symbellman.exact.evaluation import Evaluator
from symbellman.exact.extended import Divergent
from symbellman.exact.field import Rational
from symbellman.limits import Limit
from symbellman.model.mdp import MDP
from symbellman.steps.forms import Array
from symbellman.steps.records import UnprovedError
from symbellman.syntax.tree import (
    BigOperator,
    Expr,
    Group,
    Label,
    Matrix,
    Negation,
    Number,
    Power,
    Product,
    Quotient,
    Sum,
    children,
    integer,
    rewrite,
    terms_of,
    ungrouped,
    walk,
)

SUMMED_TERMS = Limit("WORK_SUM", 20_000, "terms")

_COUNTED_TERMS = 1_000

Digits = Callable[[Number], Interval]
Steady = dict[int, tuple[Expr, Value]]
"""The parts of a term that hold no quantity, by identity, since a term is evaluated many times."""


def exactly(number: Number) -> Interval:
    return Interval(Rational(*number.ratio))


def terms_over(mdp: MDP, index: str, body: Expr) -> tuple[Expr, ...]:
    """The terms of a sum or a maximum over s, s' or a."""
    if is_list(body := ungrouped(body)):
        return tuple(children(body))
    # A model may call one of its own states s, or an action a.
    marks = (index, index[1:])
    users = [ref for ref in refs_in(body) if any(mark in ref.names for mark in marks)]
    if not users:
        raise UnknownError
    actions = mdp.transitions.get(users[0].names[0], ())
    names = {ANY_STATE: mdp.transitions, ANY_NEXT: mdp.states, ANY_ACTION: actions}[index]
    SUMMED_TERMS.check(len(names), "the sum")
    return tuple(bound(body, dict.fromkeys(marks, name)) for name in names)


class Meaning(Evaluator):
    def __init__(
        self,
        truth: Truth | None,
        lookup: Lookup,
        digits: Digits = exactly,
        recalled: Mapping[Expr, Value] | None = None,
        trace: list[Value] | None = None,
        steady: Steady | None = None,
    ) -> None:
        """`recalled` gives whole expressions a value, and `trace` collects every part's value."""
        self.truth, self.lookup, self.digits = truth, lookup, digits
        self.recalled, self.trace, self.steady = recalled, trace, steady
        self.summed = self.reads = 0

    def __call__(self, expr: Expr) -> Value:
        steady, reads = self.steady, self.reads
        if type(expr) is Number:
            value = self.number(expr)
        elif steady and id(expr) in steady:
            return steady[id(expr)][1]
        elif self.recalled and expr in self.recalled:
            self.reads += 1
            return self.recalled[expr]
        else:
            try:
                value = self._worked_out(expr)
            except UnprovedError:
                raise UnknownError from None
            if steady is not None and self.reads == reads:
                steady[id(expr)] = expr, value
        if self.trace is not None:
            self.trace.append(value)
        return value

    def _worked_out(self, expr: Expr) -> Value:
        if type(expr) is Product:
            return reduce(self.multiply, map(self, expr.factors))
        if type(expr) is Sum:
            return reduce(self.add, map(self, expr.terms))
        if type(expr) is Ref:
            self.reads += 1
            return whole(self.model, expr, self.lookup) if is_whole(expr) else self.lookup(expr)
        return self(expr.inner) if type(expr) is Group else super().__call__(expr)

    @property
    def model(self) -> Truth:
        if self.truth is None:
            raise UnknownError
        return self.truth

    def number(self, literal: Number) -> Interval:
        if len(literal.digits) > 100 or "e" in literal.digits:
            NUMBER_DIGITS.check(len(literal.digits) + abs(literal.places), "the number")
        return self.digits(literal)

    def name(self, text: str) -> Interval:
        return self.model.parameter(text)

    def add(self, left: Value, right: Value) -> Value:
        if (type(left) is Array) != (type(right) is Array):
            raise UnknownError
        return self._sized(left + right)

    def multiply(self, left: Value, right: Value) -> Value:
        if type(left) is Divergent or type(right) is Divergent:
            total, weight = (left, right) if isinstance(left, Divergent) else (right, left)
            if not isinstance(weight, Interval):
                raise UnknownError
            return weight if not weight else total if weight.mid > 0 else -total
        return self._sized(left * right)

    def _sized(self, value: Value) -> Value:
        if isinstance(value, Interval) and (bits := value.high.height_bits()) > 1000:
            NUMBER_DIGITS.check(bits * 0.3, "the result")
        return value

    def divide(self, top: Value, bottom: Value) -> Value:
        if not isinstance(bottom, Interval):
            raise UnknownError
        return self.multiply(top, 1 / bottom)

    def power(self, base: Value, exponent: Value) -> Value:
        if not isinstance(exponent, Interval) or isinstance(base, Divergent):
            raise UnknownError
        if isinstance(base, Interval):
            return base**exponent
        if exponent.mid != -1:
            raise UnknownError
        return matrix_function("inv", base)

    def call(self, function: str, args: tuple[Expr, ...]) -> Value:
        if function in ("oo", "nan"):
            return Divergent(function)
        if function == "cut" and isinstance(number := args[0], Number):
            unit, shown = Rational(10) ** -number.places, exactly(number).mid
            return Interval(shown, shown - unit / 2, shown + unit)
        if function == "within":
            return Interval(self._written(args[0])).widened(self._written(args[1]))
        values = [self(arg) for arg in args]
        if function == "tuple":
            return self._array([entries_of(value) for value in values])
        if function in ("det", "adj", "inv"):
            return matrix_function(function, values[0])
        entries = [entry for value in values for entry in entries_of(value)]
        if function in ("max", "min"):
            return best(entries, 1 if function == "max" else -1)
        if not all(isinstance(entry, Interval) for entry in entries):
            raise UnknownError
        if function == "mean":
            return sum(entries) / len(entries)
        if function in ("abs", "norm"):
            return best(list(map(abs, entries)), 1)
        if len(entries) != 1:
            raise InputError(f"{function} takes one number")
        return applied(function, entries[0])

    def _written(self, expr: Expr) -> Rational:
        return finite(Meaning(self.truth, self.lookup)(expr)).mid

    def _array(self, rows: list[list[Value]]) -> Array:
        if len(set(map(len, rows))) > 1 or any(isinstance(e, Array) for row in rows for e in row):
            raise UnknownError
        return Array(rows)

    def other(self, expr: Expr) -> Value:
        match expr:
            case Matrix(rows):
                return self._array([[self(entry) for entry in row] for row in rows])
            case BigOperator(operator, (Label(index),), body):
                written = terms_over(self.model.mdp, index, body)
                self._count_terms(len(written))
                terms = list(map(self, written))
                if any(isinstance(term, Array) for term in terms):
                    raise UnknownError
                if operator == "sum":
                    return reduce(self.add, terms)
                return best(terms, 1 if operator == "max" else -1)
            case BigOperator("sum", (counter,), body, Number(first), Number(last)):
                counts = range(int(first), int(last) + 1)
                if len(counts) <= _COUNTED_TERMS:
                    self._count_terms(len(counts))
                    return reduce(self.add, (self._term(body, counter, k) for k in counts))
            case BigOperator("sum", (counter,), body, Number(first)):
                ratio = self._ratio(body, counter)
                if abs(ratio.mid) < 1:
                    return self.divide(self._term(body, counter, int(first)), 1 - ratio)
        raise UnknownError

    def _term(self, body: Expr, counter: Expr, count: int) -> Value:
        value = integer(count)
        return self(rewrite(body, lambda node: value if node == counter else None))

    def _ratio(self, term: Expr, counter: Expr) -> Interval:
        """What each term of a geometric series is multiplied by to give the next."""
        if counter not in walk(term):
            return enclosed(1)
        match term:
            case Group(inner) | Negation(inner):
                return self._ratio(inner, counter)
            case Product(factors):
                return reduce(mul, (self._ratio(factor, counter) for factor in factors))
            case Quotient(top, bottom):
                return self._ratio(top, counter) / self._ratio(bottom, counter)
            case Power(base, exponent) if counter not in walk(base):
                parts = terms_of(exponent)
                if [part for part in parts if counter in walk(part)] == [counter]:
                    return finite(self(base))
        raise UnknownError

    def _count_terms(self, count: int) -> None:
        self.summed += count
        SUMMED_TERMS.check(self.summed, "the sum")
        if not count:
            raise UnknownError
