"""What plain text, LaTeX and each other dialect must know how to spell."""

from __future__ import annotations

from abc import ABC, abstractmethod

from symbellman.syntax.pieces import Piece, Pieces
from symbellman.syntax.tree import BigOperator, Expr


class Dialect(ABC):
    """The same arguments must always give the same piece, since a printer remembers them."""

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
