"""LaTeX: a whole document, or a fragment to \\input."""

from __future__ import annotations

from functools import cached_property

from symbellman.render.blocks import Display, Figure, Inline, Shown, Table
from symbellman.render.equations import lay_out
from symbellman.render.layout import Format, View
from symbellman.render.prose import Run
from symbellman.syntax.latex import LatexPrinter, text_width
from symbellman.syntax.latex_text import escape_latex
from symbellman.syntax.printer import Piece, joined
from symbellman.syntax.tree import Label

_PAGE_WIDTH = 40
_BOOK_WIDTH = 32
_INDENT = 1.5
_ROWS_ON_A_PAGE = 30


class Latex(Format):
    template = "latex/document.tex.j2"
    body_template = "latex/body.tex.j2"

    def template_name(self) -> str:
        return "latex/fragment.tex.j2" if self.settings.fragment else self.template

    @cached_property
    def width(self) -> float:
        return self.settings.width or (_BOOK_WIDTH if self.settings.fragment else _PAGE_WIDTH)

    @cached_property
    def printer(self) -> LatexPrinter:
        return LatexPrinter(self.notation, self.width * 0.65 - 2)

    def run(self, run: Run) -> Piece:
        if isinstance(run, str):
            return Piece(escape_latex(run), text_width(run))
        if isinstance(run, Label) and self.printer.is_prose(run.text):
            return Piece(rf"\emph{{{escape_latex(run.text)}}}", text_width(run.text))
        piece = joined(self.printer.term(run))
        return piece._replace(text=f"${piece.text}$")

    def cell(self, item: Inline) -> Piece:
        item = item.term if isinstance(item, Shown) else item
        if isinstance(item, Label):
            piece = self.printer.whole(item)
            return piece._replace(text=f"${piece.text}$")
        return self.inline(item)

    def display(self, display: Display) -> View:
        return {"rows": lay_out(display.steps, self.printer, self.width, _INDENT)}

    def table(self, table: Table) -> View:
        parts = [
            part | {"rows": part["rows"][start : start + _ROWS_ON_A_PAGE]}
            for part in self.parts_of(table, self.width * 1.1, padding=1.2)
            for start in range(0, len(table.rows), _ROWS_ON_A_PAGE)
        ]
        return {"parts": parts}

    def figure(self, figure: Figure) -> View:
        return {"tikz": figure.picture.tikz(self.notation)}
