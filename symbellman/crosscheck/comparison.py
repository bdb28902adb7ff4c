"""Measuring how closely mpmath agrees with the exact values. A disagreement is an error."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import mpmath

from symbellman.crosscheck.floating import FloatingModel, Problem, Real
from symbellman.errors import ProofError

Ratio = tuple[int, int]
Claims = Callable[[int], Mapping[Any, Ratio]]
"""The exact values, right to at least so many significant digits."""
Recompute = Callable[[FloatingModel, Mapping[Any, Real]], Mapping[Any, Real]]

_DIGITS_THAT_MAY_BE_LOST = 10
_GUARD_DIGITS = 10


class Agreement(NamedTuple):
    digits: int
    """The precision at which mpmath worked."""
    exponent: int | None
    """Every difference was below 10 to this power. None if there was no difference at all."""


def compare(problem: Problem, claims: Claims, recompute: Recompute, precision: int) -> Agreement:
    """Raises ProofError unless all but a few of the `precision` digits agree.

    An ill-conditioned model loses more, so it is tried again with more digits. Rounding errors
    shrink when that is done, and a true disagreement does not.
    """
    problem_found = "its equations are singular"
    for digits in (precision, precision + 100, precision + 2000):
        with mpmath.workdps(digits + _GUARD_DIGITS):
            exact = {key: mpmath.fdiv(*r) for key, r in claims(digits + _GUARD_DIGITS).items()}
        with mpmath.workdps(digits):
            try:
                model = FloatingModel(problem)
                found = recompute(model, exact)
            except ZeroDivisionError:
                continue
            gaps = {key: abs(found[key] - value) for key, value in exact.items()}
            widest = max(gaps.values(), default=0)
            scale = max([model.scale, *map(abs, exact.values())])
            if widest <= scale * mpmath.mpf(10) ** (_DIGITS_THAT_MAY_BE_LOST - precision):
                exponent = int(mpmath.floor(mpmath.log10(widest))) + 1 if widest else None
                return Agreement(digits, exponent)
            key = max(gaps, key=gaps.__getitem__)
            theirs, ours = (mpmath.nstr(value, precision) for value in (found[key], exact[key]))
            problem_found = f"at {key} it finds {theirs}, and exact arithmetic {ours}"
    raise ProofError(f"the mpmath cross-check disagrees: {problem_found}")
