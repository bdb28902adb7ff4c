"""Exact values as SymPy objects. SymPy is slow to import, so this is imported only when needed."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import sympy

from symbellman.exact import constants
from symbellman.exact.domain import Condition
from symbellman.exact.extended import Divergent, Total
from symbellman.exact.field import Polynomial, RationalFunction

_DIVERGENT = {Divergent.PLUS: sympy.oo, Divergent.MINUS: -sympy.oo, Divergent.NO_LIMIT: sympy.nan}
_RELATIONS = {">": sympy.Gt, "≥": sympy.Ge, "≠": sympy.Ne}


def _generator(name: str, symbols: Mapping[str, Any]) -> Any:
    if constants.is_constant(name):
        function, argument = constants.parts_of(name)
        return getattr(sympy, function)(to_sympy(argument, symbols))
    return symbols[name] if name in symbols else sympy.Symbol(name)


def to_sympy(value: Total, symbols: Mapping[str, Any]) -> Any:
    """`symbols` holds the caller's own SymPy symbols, by name."""
    if isinstance(value, Divergent):
        return _DIVERGENT[value]
    if not isinstance(value, RationalFunction):
        return sympy.Rational.from_coprime_ints(int(value.p), int(value.q))
    generators = [_generator(name, symbols) for name in value.ring.names]

    def expanded(polynomial: Polynomial) -> Any:
        return sympy.Add(
            *(
                sympy.Mul(int(c), *(g ** int(n) for g, n in zip(generators, p, strict=True) if n))
                for p, c in polynomial.terms()
            )
        )

    # Rising powers from a positive constant give 1/(1 - γ), not -1/(γ - 1).
    flip = -1 if value.bottom.coefficient(len(value.bottom) - 1) < 0 else 1
    return expanded(value.top * flip) / expanded(value.bottom * flip)


def condition_to_sympy(condition: Condition, symbols: Mapping[str, Any]) -> Any:
    return _RELATIONS[condition.relation](to_sympy(condition.value, symbols), 0, evaluate=False)
