"""Answers that go by cases, as SymPy objects or as text that SymPy reads."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from symbellman.exact import radicals, roots
from symbellman.exact.algebraic import Real
from symbellman.exact.domain import Domain
from symbellman.exact.extended import Total
from symbellman.exact.field import symbol
from symbellman.exact.spans import Span
from symbellman.exact.writing import Style

_SPELT = {">": ">", "≥": ">=", "≠": "!="}


def _joined(parts: list[str], operator: str) -> str:
    return parts[0] if len(parts) == 1 else f" {operator} ".join(f"({part})" for part in parts)


class PythonLogic:
    """Conditions as text that SymPy reads."""

    def __init__(self, style: Style) -> None:
        self.style = style

    def value(self, value: Total) -> Any:
        return self.style.python(value)

    def root(self, point: Real) -> Any:
        return radicals.as_python(point)

    def relation(self, left: Any, relation: str, right: Any) -> Any:
        if relation in ("==", "!="):
            return f"{'Eq' if relation == '==' else 'Ne'}({left}, {right})"
        return f"{left} {relation} {right}"

    def every(self, parts: list[Any]) -> Any:
        return _joined(parts, "&") or "True"

    def either(self, parts: list[Any]) -> Any:
        return _joined(parts, "|") or "False"

    def label(self, actions: str | list[str]) -> Any:
        return repr(actions)

    def piecewise(self, pieces: list[tuple[Any, Any]]) -> Any:
        return f"Piecewise({', '.join(f'({entry}, {where})' for entry, where in pieces)})"

    def domain(self, domain: Domain, known: Domain) -> Any:
        """Where `domain` is, given that the conditions of `known` hold."""
        if isinstance(domain, Span):
            return self.span(domain)
        own = domain.beyond(known)
        return self.every([self.relation(self.value(v), _SPELT[r], 0) for v, r in own])

    def span(self, span: Span) -> Any:
        if span.low and span.is_point:
            return self._against(span.name, "==", span.low.point)
        sides = [
            self._against(span.name, relation + "=" * end.closed, end.point)
            for end, relation in ((span.low, ">"), (span.high, "<"))
            if end
        ]
        return self.every([*sides, *(self._against(span.name, "!=", h.point) for h in span.holes)])

    def _against(self, name: str, relation: str, point: Real) -> Any:
        x = self.value(symbol(name))
        if point.exact is not None or not isinstance(point.polynomial, roots.OverConstants):
            return self.relation(x, relation, self.root(point))
        # Near its root the polynomial says which side x is on; further off, the interval does.
        rising = radicals.polynomial_of(point, name) * roots.sign_at(point.polynomial, point.high)
        low, high = map(self.value, point.interval)
        near = [self.relation(x, ">=", low), self.relation(x, "<=", high)]
        options = [self.every([*near, self.relation(self.value(rising), relation, 0)])]
        options += [self.relation(x, "<", low)] if relation[0] in "<!" else []
        options += [self.relation(x, ">", high)] if relation[0] in ">!" else []
        return self.either(options)


class SympyLogic(PythonLogic):
    def __init__(self, symbols: Mapping[str, Any]) -> None:
        import sympy

        self.sympy, self.symbols = sympy, symbols

    def value(self, value: Total) -> Any:
        from symbellman.exact.to_sympy import to_sympy

        return to_sympy(value, self.symbols)

    def root(self, point: Real) -> Any:
        return radicals.as_sympy(point)

    def relation(self, left: Any, relation: str, right: Any) -> Any:
        return self.sympy.Rel(left, right, relation, evaluate=False)

    def every(self, parts: list[Any]) -> Any:
        return self.sympy.And(*parts)

    def either(self, parts: list[Any]) -> Any:
        return self.sympy.Or(*parts)

    def label(self, actions: str | list[str]) -> Any:
        if isinstance(actions, str):
            return self.sympy.Symbol(actions)
        return self.sympy.FiniteSet(*map(self.label, actions))

    def piecewise(self, pieces: list[tuple[Any, Any]]) -> Any:
        return self.sympy.Piecewise(*pieces, evaluate=False)
