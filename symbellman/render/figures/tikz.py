"""A scene as a tikzpicture, which needs no TikZ library."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import groupby

from symbellman.render.figures.scene import (
    BLACK,
    WHITE,
    Area,
    Box,
    Colour,
    Line,
    Scene,
    Shape,
    Stroke,
    Text,
    Tile,
    short,
)
from symbellman.syntax.latex import LatexPrinter
from symbellman.syntax.latex_text import escape_latex
from symbellman.syntax.notation import Notation
from symbellman.syntax.pieces import Piece, Pieces
from symbellman.syntax.tree import Expr, Negation, Product, Quotient, Sum

_ANCHORS = {0: "base west", 0.5: "base", 1: "base east"}
# Text is set at 10 pt and scaled, so that its width does not depend on the document's font size.
_OPTIONS = r"x=1pt, y=-1pt, line join=round, inner sep=0pt, font=\fontsize{10}{12}\selectfont"
_POINTS_ON_A_LINE = 6


class _OneLinePrinter(LatexPrinter):
    """Fractions take a slash, because a label has room for one line."""

    def term(self, expr: Expr) -> Pieces:
        return self.pieces(expr)

    def factor(self, expr: Expr) -> Pieces:
        return self._operand(expr, (Sum, Negation, Quotient))

    def quotient(self, numerator: Expr, denominator: Expr) -> Pieces:
        top = self._operand(numerator, (Sum, Quotient))
        bottom = self._operand(denominator, (Sum, Negation, Product, Quotient))
        return [*top, Piece("/", 0.5), *bottom]


def tikz(scene: Scene, frame: Box, notation: Notation) -> str:
    printer = _OneLinePrinter(notation)
    lines = [rf"\useasboundingbox {_rectangle(frame)};", *(_shape(s, printer) for s in scene)]
    body = "".join(f"  {line}\n" for line in lines)
    return f"\\begin{{tikzpicture}}[{_OPTIONS}]\n{body}\\end{{tikzpicture}}"


def _colour(colour: Colour) -> str:
    named = {BLACK: "black", WHITE: "white"}
    return named.get(colour) or "{{rgb,255:red,{};green,{};blue,{}}}".format(*colour)


def _paint(fill: Colour | None, stroke: Stroke | None) -> str:
    options = [] if fill is None else [f"fill={_colour(fill)}"]
    if stroke:
        options += [f"draw={_colour(stroke.colour)}", f"line width={short(stroke.width)}pt"]
        if stroke.dashes:
            lengths = (f"{('on', 'off')[i % 2]} {short(d)}pt" for i, d in enumerate(stroke.dashes))
            options.append(f"dash pattern={' '.join(lengths)}")
    return ", ".join(options)


def _point(point: complex) -> str:
    return f"({short(point.real)},{short(point.imag)})"


def _rectangle(box: Box) -> str:
    return " rectangle ".join(map(_point, box.corners[::2]))


def _path(points: Sequence[complex]) -> str:
    starts = range(0, len(points), _POINTS_ON_A_LINE)
    rows = (" -- ".join(map(_point, points[i : i + _POINTS_ON_A_LINE])) for i in starts)
    return "\n    -- ".join(rows)


def _shape(shape: Shape, printer: LatexPrinter) -> str:
    match shape:
        case Line(points, stroke, True):
            course = "{} .. controls {} and {} .. {}".format(*map(_point, points))
            return rf"\path[{_paint(None, stroke)}] {course};"
        case Line(points, stroke, _):
            return rf"\path[{_paint(None, stroke)}] {_path(points)};"
        case Area(rings, fill, stroke):
            outline = " ".join(f"{_path(ring)} -- cycle" for ring in rings)
            return (
                rf"\path[{_paint(fill, stroke)}{', even odd rule' * (len(rings) > 1)}] {outline};"
            )
        case Tile(box, fill, stroke, radius):
            if abs(max(box.width, box.height) - 2 * radius) < 0.01:
                circle = f"{_point(box.centre)} circle[radius={short(radius)}pt]"
                return rf"\path[{_paint(fill, stroke)}] {circle};"
            corners = f", rounded corners={short(radius)}pt" if radius else ""
            return rf"\path[{_paint(fill, stroke)}{corners}] {_rectangle(box)};"
    return _text(shape, printer)


def _text(text: Text, printer: LatexPrinter) -> str:
    parts = []
    for colour, runs in groupby(text.words.runs, key=lambda run: run.colour):
        part = "".join(
            escape_latex(content) if isinstance(content, str) else f"${printer(content)}$"
            for content, _ in runs
        )
        shade = ",".join(map(str, colour))
        parts.append(part if colour == BLACK else rf"\textcolor[RGB]{{{shade}}}{{{part}}}")
    options = f"anchor={_ANCHORS[text.align]}, scale={short(text.words.size / 10)}"
    return rf"\node[{options}] at {_point(text.baseline)} {{{''.join(parts)}}};"
