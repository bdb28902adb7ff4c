"""Breaking printed mathematics into lines."""

from __future__ import annotations

from symbellman.syntax.pieces import Piece, Pieces, joined


def break_lines(pieces: Pieces, width: float, indent: float = 0) -> list[Piece]:
    """Fill lines of `width`, less `indent` after the first, breaking outside brackets if it can."""
    lines: list[Piece] = []
    start = 0
    while start < len(pieces):
        end = _line_end(pieces, start, width - (indent if lines else 0))
        lines.append(joined(pieces[start:end]))
        start = end
    return lines


def _line_end(pieces: Pieces, start: int, width: float) -> int:
    used, best, least = 0.0, None, float("inf")
    for index in range(start, len(pieces)):
        piece = pieces[index]
        if index > start and piece.cost is not None:
            # One level of brackets weighs as much as leaving half of the line empty.
            badness = piece.cost + 4 * (1 - used / width)
            if badness <= least:
                best, least = index, badness
        used += piece.width
        if used > width and best is not None:
            return best
    return len(pieces)
