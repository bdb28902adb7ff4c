"""Whether a relation can hold between two values, given the slack of their digits."""

from __future__ import annotations

from symbellman.checker.values.intervals import Interval
from symbellman.checker.values.totals import UnknownError, Value, entries_of
from symbellman.exact.extended import Divergent
from symbellman.exact.field import Rational

EQUALITIES = ("=", "≈", "←")


def _rank(value: Value) -> tuple[int, Rational]:
    if isinstance(value, Interval):
        return 0, value.mid
    return 1 if value is Divergent.PLUS else -1, Rational(0)


def _relates(left: Value, relation: str, right: Value) -> bool:
    if isinstance(left, Interval) and isinstance(right, Interval):
        if relation in EQUALITIES:
            return left.meets(right)
        if relation == "≠":
            return left.mid != right.mid or not (left.is_exact and right.is_exact)
        low, high = (left, right) if relation in "<≤" else (right, left)
        return low.low < high.high or (relation in "≤≥" and low.low == high.high)
    if relation in (*EQUALITIES, "≠") or left is right:
        return (left is right) == (relation not in "≠<>")
    return (_rank(left) < _rank(right)) == (relation in "<≤")


def relates(left: Value, relation: str, right: Value) -> bool:
    """Whether the relation can hold. Raises UnknownError if the shapes differ."""
    lefts, rights = entries_of(left), entries_of(right)
    if relation == "∈" and len(lefts) == 1 and len(rights) == 2:
        return _relates(rights[0], "≤", left) and _relates(left, "≤", rights[1])
    if len(lefts) != len(rights) or relation == "∈":
        raise UnknownError
    return all(_relates(a, relation, b) for a, b in zip(lefts, rights, strict=True))
