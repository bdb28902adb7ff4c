"""Trees into pieces of text. Brackets and signs are decided here, once, for every dialect."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

from symbellman.syntax.notation import Notation
from symbellman.syntax.tree import (
    BigOperator,
    Call,
    Chain,
    Expectation,
    Expr,
    Group,
    Label,
    Matrix,
    Name,
    Negation,
    Number,
    Power,
    Product,
    Quantity,
    Quotient,
    Special,
    Sum,
    ungrouped,
)


class Piece(NamedTuple):
    """Text that stays on one line. A line may break before it unless `cost` is None."""

    text: str
    width: float
    cost: int | None = None
    height: int = 0
    """0 for a plain line, 1 for a small fraction, 2 for a big operator, 3 for a full fraction."""
    brackets: str = ""
    """The kind of bracket that it opens or holds."""


Pieces = list[Piece]

FENCES = {
    "abs": "||",
    "norm": "‖‖",
    "set": "{}",
    "tuple": "()",
    "ceil": "⌈⌉",
    "floor": "⌊⌋",
}
_CHOICES = {"max", "min"}
_REMEMBERED = 4096
_CELL = re.compile(r"\((-?[0-9]+(?:,-?[0-9]+)+)\)")


def joined(pieces: Iterable[Piece]) -> Piece:
    if not (parts := list(pieces)):
        return Piece("", 0)
    texts, widths, _, heights, _ = zip(*parts, strict=True)
    return Piece("".join(texts), sum(widths), None, max(heights))


def _leading(expr: Expr) -> Expr:
    """What the reader meets first."""
    match expr:
        case Product((first, *_)) | Power(first, _):
            return _leading(first)
    return expr


class Printer(ABC):
    """A dialect supplies the spelling of each kind of node."""

    def __init__(self, notation: Notation | None = None) -> None:
        self.notation = notation or Notation()
        self._quantities: dict[Quantity, Piece] = {}

    def __call__(self, expr: Expr) -> str:
        return self.whole(expr).text

    def whole(self, expr: Expr) -> Piece:
        return joined(self.pieces(expr))

    def pieces(self, expr: Expr) -> Pieces:
        match expr:
            case Number(digits):
                return [self.number(digits)]
            case Name(text):
                return [self.parameter(text)]
            case Label(text):
                return [self.label(text)]
            case Special(text):
                return [self.sign(text)]
            case Quantity():
                if (piece := self._quantities.get(expr)) is None:
                    if len(self._quantities) >= _REMEMBERED:
                        self._quantities.clear()
                    piece = self._quantities[expr] = self._quantity(self.notation.restyle(expr))
                return [piece]
            case Sum(terms):
                return self._sum(terms)
            case Negation(operand):
                return [self.sign("neg"), *self._operand(operand, (Sum, Negation))]
            case Product(factors):
                return self._product(factors)
            case Quotient(numerator, denominator):
                return self.quotient(numerator, denominator)
            case Power(base, exponent):
                return self.power(self._base(base), exponent)
            case Group(inner):
                inner = self._sole_argument(inner)
                return self.bracket(self.pieces(inner))
            case Call(function, args):
                return self.call(function, args)
            case Matrix(rows):
                return self.matrix(rows)
            case BigOperator():
                return [self.big_operator(expr), *self._operand(expr.body, (Sum, Negation))]
            case Expectation(body, given, sub):
                head = self.scripted(self.sign("E"), sub, None)
                return [
                    head._replace(brackets="E"),
                    *self.fence("[]", self._conditional((body,), given)),
                ]
            case Chain(terms):
                found = self.pieces(terms[0])
                for _, relation, term in expr.links():
                    found += [self.sign(relation)._replace(cost=0), *self.pieces(term)]
                return found
        raise TypeError(f"cannot print {expr!r}")

    def bracket(self, inner: Pieces) -> Pieces:
        """Round brackets, square ones around those, and larger round ones around square ones."""
        kinds = {piece.brackets for piece in inner}
        pair = "[]" if "()" in kinds and "[]" not in kinds else "()"
        opening, *rest = self.fence(pair, inner, least_height=bool(kinds & {"[]", "E"}))
        return [opening._replace(brackets=pair), *rest]

    def fence(self, pair: str, inner: Pieces, least_height: int = 0) -> Pieces:
        opening, closing = self.delimiters(pair, max([least_height, *(p.height for p in inner)]))
        deeper = [p if p.cost is None else p._replace(cost=p.cost + 2) for p in inner]
        return [opening, *deeper, closing]

    def listed(self, items: Iterable[Expr], comma: str = ",") -> Pieces:
        found: Pieces = []
        for item in items:
            first, *rest = self.term(item)
            found += [self.sign(comma), first._replace(cost=0), *rest] if found else [first, *rest]
        return found

    def call(self, function: str, args: tuple[Expr, ...]) -> Pieces:
        if function == "indices":
            letters = all(isinstance(arg, Quantity) for arg in args)
            return self.pieces(Product(args)) if letters else self.listed(args)
        # Beside decimal commas, the items of a list are separated by semicolons.
        numeric = self.notation.decimal == "comma" and not all(isinstance(a, Label) for a in args)
        items = self.listed(args, ";" if numeric else ",")
        if function in FENCES:
            return self.fence(FENCES[function], items)
        pair = "{}" if function in _CHOICES else "()"
        return [self.function(function), *self.fence(pair, items)]

    def remark(self, expr: Expr) -> Pieces:
        """An aside at the end of a line: `(fast)`, or `(fast, slow)` for a set."""
        items = expr.args if isinstance(expr, Call) and expr.function == "set" else (expr,)
        return [self.sign("aside"), *self.fence("()", self.listed(items))]

    def term(self, expr: Expr) -> Pieces:
        """A part of something larger, which a dialect may set more compactly."""
        return self.pieces(expr)

    def factor(self, expr: Expr) -> Pieces:
        return self._operand(expr, (Sum, Negation))

    def _operand(self, expr: Expr, bracketed: tuple[type, ...]) -> Pieces:
        return self.bracket(self.pieces(expr)) if isinstance(expr, bracketed) else self.term(expr)

    def _base(self, base: Expr) -> Pieces:
        compound = isinstance(base, Sum | Negation | Product | Quotient | Power | BigOperator)
        shown = self._restyled(base)
        raised = isinstance(shown, Quantity) and shown.sup is not None and not shown.args
        raised |= isinstance(base, Call) and base.function == "exp"
        scientific = isinstance(base, Number) and "e" in base.digits
        pieces = self.pieces(base)
        return self.bracket(pieces) if compound or raised or scientific else pieces

    def _sum(self, terms: tuple[Expr, ...]) -> Pieces:
        first = terms[0]
        if isinstance(first, Group) and isinstance(first.inner, Negation):
            first = first.inner
        found = self.term(first)
        for term in terms[1:]:
            if isinstance(term, Negation):
                sign, rest = "-", self._operand(term.operand, (Sum, Negation))
            else:
                sign, rest = "+", self._operand(term, (Sum,))
            found += [self.sign(sign)._replace(cost=1), *rest]
        return found

    def _product(self, factors: tuple[Expr, ...]) -> Pieces:
        found = self.factor(factors[0])
        for left, right in pairwise(factors):
            pieces = self.factor(right)
            numeric = isinstance(_leading(right), Number | Quotient | Special)
            if numeric or self.needs_sign(left, right):
                found += [self.times(), *pieces]
            else:
                found += [self.gap(self._restyled(left), self._restyled(right)), *pieces]
        return found

    def _restyled(self, expr: Expr) -> Expr:
        match expr:
            case Quantity():
                return self.notation.restyle(expr)
            case Name(text) if text in self.notation.renamed:
                return Name(self.notation.renamed[text])
            case Power(base, exponent):
                return Power(self._restyled(base), exponent)
        return expr

    def times(self) -> Piece:
        return self.sign("×" if self.notation.product == "times" else "*")._replace(cost=4)

    def parameter(self, text: str) -> Piece:
        return self.name(self.notation.renamed.get(text, text))

    def _conditional(self, args: tuple[Expr, ...], given: tuple[Expr, ...]) -> Pieces:
        if not given:
            return self.listed(args)
        return [
            *self.listed(args),
            joined([self.sign("given"), *self.listed(given)])._replace(cost=2),
        ]

    def _quantity(self, quantity: Quantity) -> Piece:
        head = self.scripted(self.letter(quantity), quantity.sub, quantity.sup)
        if not quantity.args:
            return head
        args = quantity.args
        if len(args) == 1 and not quantity.given:
            args = (self._sole_argument(args[0]),)
        arguments = self.fence("()", self._conditional(args, quantity.given))
        return joined([head, *arguments])._replace(brackets="()")

    def _sole_argument(self, expr: Expr) -> Expr:
        """The cell (1,1) needs no second pair of brackets in V(1,1)."""
        if isinstance(expr, Label) and expr.text not in self.notation.labels:
            return Label(cell[1]) if (cell := _CELL.fullmatch(expr.text)) else expr
        return expr

    def letter(self, quantity: Quantity) -> Piece:
        return self.name(quantity.letter)

    def needs_sign(self, left: Expr, right: Expr) -> bool:
        """Whether two factors side by side could be misread, as `V(1 - p)` could."""
        applied = isinstance(left, Quantity) and left.letter in "VQ" and not left.args
        return applied and isinstance(ungrouped(right), Sum | Negation)

    @abstractmethod
    def number(self, digits: str) -> Piece: ...

    @abstractmethod
    def name(self, text: str) -> Piece: ...

    @abstractmethod
    def label(self, text: str) -> Piece: ...

    @abstractmethod
    def sign(self, text: str) -> Piece: ...

    @abstractmethod
    def function(self, name: str) -> Piece: ...

    @abstractmethod
    def gap(self, left: Expr, right: Expr) -> Piece:
        """What stands between two factors written side by side."""

    @abstractmethod
    def delimiters(self, pair: str, height: int) -> tuple[Piece, Piece]: ...

    @abstractmethod
    def scripted(self, base: Piece, sub: Expr | None, sup: Expr | None) -> Piece: ...

    @abstractmethod
    def power(self, base: Pieces, exponent: Expr) -> Pieces: ...

    @abstractmethod
    def quotient(self, numerator: Expr, denominator: Expr) -> Pieces: ...

    @abstractmethod
    def matrix(self, rows: tuple[tuple[Expr, ...], ...]) -> Pieces: ...

    @abstractmethod
    def big_operator(self, expr: BigOperator) -> Piece: ...
