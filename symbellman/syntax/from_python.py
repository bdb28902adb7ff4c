"""Python and SymPy values as written mathematics."""

from __future__ import annotations

import math
import numbers
from decimal import Decimal
from typing import Any

from symbellman.errors import InputError, excerpt
from symbellman.syntax.grammar import parse
from symbellman.syntax.tokens import canonical_name
from symbellman.syntax.tree import ONE, Call, Chain, Expr, Name, add, integer, multiply

_RELATIONS = {"<": "<", "<=": "≤", ">": ">", ">=": "≥", "!=": "≠", "==": "="}


def expression(value: Any, symbols: dict[str, Any] | None = None) -> Expr:
    """The tree of a string, number or SymPy object. A float means the decimal that it prints as.

    SymPy symbols met on the way are put in `symbols`, so that results can use the caller's own.
    """
    if isinstance(value, str):
        return parse(value.strip())
    if isinstance(value, Expr):
        return value
    if hasattr(value, "free_symbols"):
        return _from_sympy(value, {} if symbols is None else symbols)
    if not isinstance(value, bool):
        if isinstance(value, numbers.Rational):
            return _fraction(int(value.numerator), int(value.denominator))
        if isinstance(value, numbers.Real | Decimal) and math.isfinite(value):
            return parse(str(value).removesuffix(".0"))
    raise InputError(f"expected a number or an expression, not {excerpt(repr(value))}")


def _fraction(numerator: int, denominator: int) -> Expr:
    size = integer(abs(numerator)) / integer(denominator)
    return -size if numerator < 0 else size


def _from_sympy(value: Any, symbols: dict[str, Any]) -> Expr:
    import sympy

    def convert(node: Any) -> Expr:
        if node.is_Symbol:
            name = canonical_name(node.name)
            if not name.isidentifier() or parse(name) != Name(name):
                raise InputError(
                    f"rename the symbol '{excerpt(node.name)}': use letters and digits"
                )
            if symbols.setdefault(name, node) != node:
                raise InputError(f"two different SymPy symbols are both named '{name}'")
            return Name(name)
        if node.is_Rational:
            return _fraction(node.p, node.q)
        if node.is_Float:
            return parse(sympy.sstr(node, full_prec=False).removesuffix(".0"))
        if node.is_Relational:
            return Chain((convert(node.lhs), convert(node.rhs)), (_RELATIONS[node.rel_op],))
        if node.is_Add:
            terms = sorted(node.as_ordered_terms(), key=lambda t: t.could_extract_minus_sign())
            return add(map(convert, terms))
        if node.is_Mul and node.could_extract_minus_sign():
            return -convert(-node)
        if node is sympy.E or isinstance(node, sympy.exp):
            return Call("exp", (convert(node.args[0]) if node.args else ONE,))
        if isinstance(node, sympy.log):
            return Call("log", (convert(node.args[0]),))
        if node.is_Mul or node.is_Pow:
            top, bottom = sympy.fraction(node)
            if bottom != 1:
                return convert(top) / convert(bottom)
            if node.is_Mul:
                return multiply(map(convert, node.as_ordered_factors()))
            if node.exp == sympy.S.Half:
                return Call("sqrt", (convert(node.base),))
            return convert(node.base) ** convert(node.exp)
        raise InputError(f"{excerpt(str(node))} is not an expression that can be kept exact")

    return convert(value)
