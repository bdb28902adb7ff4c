"""Totals that are not finite, which arise only at discount 1."""

from __future__ import annotations

from collections.abc import Mapping
from enum import Enum
from typing import TypeAlias

from symbellman.exact.coprime import as_held
from symbellman.exact.field import Exact


class Divergent(Enum):
    """Arithmetic is that of a backup: sums, and products with a positive probability."""

    PLUS = "oo"
    MINUS = "-oo"
    NO_LIMIT = "nan"

    def __add__(self, other: Total) -> Divergent:
        return Divergent.NO_LIMIT if isinstance(other, Divergent) and other is not self else self

    def __mul__(self, positive_weight: Exact) -> Divergent:
        return self

    __radd__ = __add__
    __rmul__ = __mul__

    def __neg__(self) -> Divergent:
        flipped = {Divergent.PLUS: Divergent.MINUS, Divergent.MINUS: Divergent.PLUS}
        return flipped.get(self, self)

    def __sub__(self, other: Total) -> Divergent:
        return self + -other

    def __rsub__(self, other: Total) -> Divergent:
        return -self + other


Total: TypeAlias = Exact | Divergent


def endless_states(values: Mapping[str, Total]) -> list[str]:
    return [state for state, value in as_held(values).items() if isinstance(value, Divergent)]
