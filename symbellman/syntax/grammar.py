"""The one grammar, for model expressions, typed working and our own output. It executes nothing."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import replace
from functools import cache, lru_cache
from typing import Any

from symbellman import limits
from symbellman.syntax.tokens import ParseError, Token, literal, tokenize
from symbellman.syntax.tree import (
    BigOperator,
    Call,
    Chain,
    Expr,
    Group,
    Matrix,
    Negation,
    Number,
    Power,
    Product,
    Quotient,
    Special,
    Sum,
    children,
    ungrouped,
)

GRAMMAR = """
?start: sum (RELATION sum)*                 -> chain
?sum: term ((PLUS | MINUS) term)*           -> sum
?term: product | (PLUS | MINUS) term        -> signed
?product: power (power | (TIMES | SLASH) operand)* -> product
?operand: power | (PLUS | MINUS) operand    -> signed
?power: atom | atom CARET operand           -> power
?atom: ATOM                                 -> atom
     | group
     | FUNCTION atom                        -> call
     | FRACTION group group                 -> fraction
group: OPEN sum ((COMMA | SEMICOLON) sum)* CLOSE
%declare ATOM RELATION PLUS MINUS TIMES SLASH CARET OPEN CLOSE COMMA SEMICOLON FUNCTION FRACTION
"""

NEAR_SLASH, FAR_SLASH = "/near", "/far"
"""Values of a SLASH that settle `a/b c`: it divides by b alone, or by b and c."""
OPERAND = Special("operand")
"""The body of a BigOperator that arrives as an ATOM. The rest of its product takes this place."""

_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_PLAIN_NUMBER = re.compile(r"(-?)([0-9]+(?:\.[0-9]+)?)")


def _token(wrapped: Any) -> Token:
    token: Token = wrapped.value
    return token


class _Builder:
    """Lark calls these as it reduces, so no parse tree is built and nothing recurses."""

    def chain(self, items: list[Any]) -> Expr:
        relations = tuple(str(_token(item).value) for item in items[1::2])
        first: Expr = items[0]
        return Chain(tuple(items[::2]), relations) if relations else first

    def sum(self, items: list[Any]) -> Expr:
        terms: list[Expr] = [items[0]]
        terms += [self.signed(items[i : i + 2]) for i in range(1, len(items), 2)]
        return Sum(tuple(terms)) if len(terms) > 1 else terms[0]

    def signed(self, items: list[Any]) -> Expr:
        operand: Expr = items[1]
        return Negation(operand) if _token(items[0]).kind == "MINUS" else operand

    def product(self, items: list[Any]) -> Expr:
        factors: list[Expr] = [items[0]]
        operator = slash = None
        for item in items[1:]:
            if not isinstance(item, Expr):
                operator = _token(item)
                continue
            last = factors[-1]
            if operator and operator.kind == "SLASH":
                factors = [Quotient(ungrouped(_product(factors)), ungrouped(item))]
                slash = operator
            elif slash and not operator and slash.value == FAR_SLASH:
                assert isinstance(last, Quotient)
                factors = [Quotient(last.numerator, Product((last.denominator, item)))]
            elif slash and not operator and slash.value != NEAR_SLASH and not _is_fraction(last):
                raise ParseError(
                    "this could divide by one factor or by both: add brackets or a *",
                    slash.start + 1,
                )
            else:
                factors.append(item)
                slash = None
            operator = None
        return _product(factors)

    def power(self, items: list[Any]) -> Expr:
        return Power(items[0], ungrouped(items[2]))

    def atom(self, items: list[Any]) -> Expr | str:
        return _token(items[0]).value

    def call(self, items: list[Any]) -> Expr:
        inner = ungrouped(items[1])
        several = isinstance(inner, Call) and inner.function == "tuple"
        several |= isinstance(inner, Matrix) and len(inner.rows[0]) == 1
        return Call(str(_token(items[0]).value), tuple(children(inner)) if several else (inner,))

    def fraction(self, items: list[Any]) -> Expr:
        return Quotient(ungrouped(items[1]), ungrouped(items[2]))

    def group(self, items: list[Any]) -> Expr:
        rows: list[list[Expr]] = [[items[1]]]
        for separator, entry in zip(items[2:-1:2], items[3::2], strict=True):
            if _token(separator).kind == "SEMICOLON":
                rows.append([])
            rows[-1].append(entry)
        if len(rows) == 1:
            return Group(rows[0][0]) if len(rows[0]) == 1 else Call("tuple", tuple(rows[0]))
        if len(set(map(len, rows))) > 1:
            raise ParseError("the rows of this matrix differ in length", _token(items[0]).start + 1)
        return Matrix(tuple(map(tuple, rows)))


def _product(factors: list[Expr]) -> Expr:
    for index in range(len(factors) - 2, -1, -1):
        if isinstance(head := factors[index], BigOperator) and head.body == OPERAND:
            body = factors[index + 1 :]
            whole = Product(tuple(body)) if len(body) > 1 else body[0]
            factors[index:] = [replace(head, body=whole)]
    return Product(tuple(factors)) if len(factors) > 1 else factors[0]


def _is_fraction(expr: Expr) -> bool:
    return isinstance(expr, Quotient) and all(isinstance(c, Number) for c in children(expr))


def _is_numeral(value: Expr | str) -> bool:
    return isinstance(value, Expr) and (isinstance(value, Number) or _is_fraction(value))


@cache
def _parser() -> Any:
    from lark import Lark
    from lark import Token as LarkToken
    from lark.lexer import Lexer

    class ReadyTokens(Lexer):
        def __init__(self, _configuration: object) -> None:
            pass

        def lex(self, tokens: Any) -> Any:  # type: ignore[override]
            for token in tokens:
                wrapped = LarkToken(token.kind, "")
                wrapped.value = token
                yield wrapped

    return Lark(GRAMMAR, parser="lalr", lexer=ReadyTokens, transformer=_Builder())


def _check_neighbours(tokens: list[Token]) -> None:
    """Find what a bare 'unexpected token' would explain badly."""
    opened: list[Token] = []
    previous = None
    for token in tokens:
        if token.kind == "OPEN":
            opened.append(token)
        elif token.kind == "CLOSE":
            if not opened or _CLOSERS[str(opened.pop().value)] != token.value:
                raise ParseError(f"'{token.value}' has no matching bracket", token.start + 1)
        elif previous and _is_numeral(previous.value) and _is_numeral(token.value):
            raise ParseError("two numbers have no sign between them", token.start + 1)
        previous = token
    if opened:
        raise ParseError(f"'{opened[-1].value}' is never closed", opened[-1].start + 1)


def _check_depth(expr: Expr) -> None:
    level = [expr]
    for _ in range(limits.NESTING.value):
        if not (level := [child for node in level for child in children(node)]):
            return
    raise limits.NESTING.refusal("the expression")


def parse_tokens(stream: Iterable[Token]) -> Expr:
    """The tree of an expression, or of a chain of relations."""
    from lark import UnexpectedToken

    tokens = list(stream)
    if not tokens:
        raise ParseError("a value is missing", 1)
    _check_neighbours(tokens)
    try:
        expr: Expr = _parser().parse(tokens)
    except UnexpectedToken as error:
        if error.token.type == "$END":
            raise ParseError("the expression stops too soon", tokens[-1].end + 1) from None
        token = _token(error.token)
        shown = f"'{token.value}'" if isinstance(token.value, str) else "this value"
        raise ParseError(f"{shown} is out of place", token.start + 1) from None
    _check_depth(expr)
    return expr


@lru_cache(maxsize=4096)
def parse(text: str) -> Expr:
    # Most scalars are plain numbers, and a model made of them need not load the parser.
    if plain := _PLAIN_NUMBER.fullmatch(text):
        return Negation(literal(plain[2])) if plain[1] else literal(plain[2])
    return parse_tokens(tokenize(text))
