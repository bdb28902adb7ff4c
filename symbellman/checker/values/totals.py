"""The value of an expression, which may be infinite, a matrix, or not known at all."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeAlias

from symbellman.checker.references import Ref
from symbellman.checker.values.intervals import Interval, enclosed, extreme
from symbellman.exact.extended import Divergent, Total
from symbellman.steps.forms import Array

Value: TypeAlias = Any
"""An Interval, a Divergent total, or an Array of intervals."""
Lookup: TypeAlias = Callable[[Ref], Value]


class UnknownError(Exception):
    """Something has no one value, so what holds it cannot be checked."""


def lifted(value: Total | Interval) -> Value:
    return value if isinstance(value, Divergent) else enclosed(value)


def finite(value: Value) -> Interval:
    if not isinstance(value, Interval):
        raise UnknownError
    return value


def entries_of(value: Value) -> list[Value]:
    return list(map(lifted, value.entries())) if isinstance(value, Array) else [value]


def is_exact(value: Value) -> bool:
    return all(not isinstance(entry, Interval) or entry.is_exact for entry in entries_of(value))


def best(options: list[Value], sense: int) -> Value:
    winner, loser = (Divergent.PLUS, Divergent.MINUS)[::sense]
    if Divergent.NO_LIMIT in options:
        raise UnknownError
    finite = [option for option in options if isinstance(option, Interval)]
    return winner if winner in options else extreme(finite, sense) if finite else loser


def overridden(base: Lookup, values: dict[Ref, Interval]) -> Lookup:
    return lambda ref: values[ref] if ref in values else base(ref)
