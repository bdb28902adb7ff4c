"""Printed mathematics is a list of pieces, between which a line may break."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple


class Piece(NamedTuple):
    """Text that stays on one line. A line may break before it unless `cost` is None."""

    text: str
    width: float
    cost: int | None = None
    height: int = 0
    """0 for a plain line, 1 for a small fraction, 2 for a big operator, 3 for a full fraction."""
    brackets: str = ""
    """The kind of bracket that it opens or holds."""

    def breaking(self, cost: int) -> Piece:
        return Piece(self.text, self.width, cost, self.height, self.brackets)

    def holding(self, brackets: str) -> Piece:
        return Piece(self.text, self.width, self.cost, self.height, brackets)


Pieces = list[Piece]


def joined(pieces: Iterable[Piece]) -> Piece:
    if not (parts := list(pieces)):
        return Piece("", 0)
    texts, widths, _, heights, _ = zip(*parts, strict=True)
    return Piece("".join(texts), sum(widths), None, max(heights))
