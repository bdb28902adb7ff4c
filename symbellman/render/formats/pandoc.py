"""The Markdown from which pandoc makes a Word file, or a PDF with no TeX."""

from __future__ import annotations

import struct

from symbellman.render.blocks import Figure
from symbellman.render.figures.export import png
from symbellman.render.formats.markdown import Markdown
from symbellman.render.formats.web import data_address
from symbellman.render.layout import View
from symbellman.syntax.latex_web import PandocPrinter, WordPrinter

_DOTS = 300
_LARGEST_FIGURE = 6.5
"""In inches. A page has room for that, with the caption."""


class Word(Markdown):
    flavour = "pandoc"
    dialect = WordPrinter
    default_width = 32
    most_rows = 12
    widest_table = 38

    def aligned(self, rows: list[tuple[str, str]]) -> str:
        """A matrix, which LibreOffice can show too, provided that no cell starts with a sign.

        Without the third column, pandoc would write alignment marks that only Word can read.
        """
        unseen = "\\text{\u200b}"
        body = " \\\\\n".join(
            f"{left or unseen} & {unseen}{right.replace(' {}', ' ' + unseen)} & {unseen}"
            for left, right in rows
        )
        return f"\\begin{{array}}{{rll}}\n{body}\n\\end{{array}}"

    def figure(self, figure: Figure) -> View:
        image = png(figure.picture.svg(self.notation, self.prose), _DOTS)
        # Pandoc takes an image with no stated resolution for 72 dots an inch.
        width, height = struct.unpack_from(">II", image, 16)
        inches = width / max(_DOTS, max(width, height) / _LARGEST_FIGURE)
        return {"address": data_address("png", image), "inches": f"{inches:.2f}"}


class Typst(Markdown):
    flavour = "pandoc"
    dialect = PandocPrinter
    default_width = 38
    widest_table = 42
