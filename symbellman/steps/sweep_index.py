"""Which sweep a subscript names. The letter k stands for every sweep from the first on."""

from __future__ import annotations

from functools import lru_cache
from typing import Any, NamedTuple

from symbellman.exact.evaluation import Evaluator
from symbellman.exact.field import Exact, Rational, symbol
from symbellman.steps.records import require
from symbellman.syntax.notation import SWEEP
from symbellman.syntax.tree import Expr

ANY_SWEEP = symbol("#k")
"""No parameter can have this name, and nothing is assumed of it."""


class SweepIndex(NamedTuple):
    """Sweep number `steps`, or if `general` that many after sweep k - 1."""

    steps: int
    general: bool = False

    @classmethod
    def of(cls, value: Exact) -> SweepIndex:
        general = not isinstance(value, Rational)
        steps = value - ANY_SWEEP + 1 if general else value
        require(
            isinstance(steps, Rational) and steps.q == 1 and steps >= 0, "there is no such sweep"
        )
        assert isinstance(steps, Rational)
        return cls(int(steps), general)

    @property
    def before(self) -> SweepIndex:
        require(self.steps, "there may be no sweep before this one")
        return SweepIndex(self.steps - 1, self.general)


START = SweepIndex(0)


class _InK(Evaluator):
    def other(self, expr: Expr) -> Any:
        return ANY_SWEEP if expr == SWEEP else super().other(expr)


@lru_cache(maxsize=256)
def sweep_named(subscript: Expr | None) -> SweepIndex | None:
    return None if subscript is None else SweepIndex.of(_InK()(subscript))
