"""Markdown, with the spellings that Jupyter, GitHub, MyST and Quarto each need."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

from symbellman.render.blocks import Inline
from symbellman.render.formats.web import Web
from symbellman.syntax.latex_text import printable
from symbellman.syntax.pieces import Pieces, joined

# MathJax looks for its delimiters after Markdown's escapes are gone, but never across an element.
_ESCAPES = {c: "\\" + c for c in "`*_[]{}<>#|&~^@"} | {
    "$": "<span>&#36;</span>",
    "\\": "<span>&#92;</span>",
}
_STARTS_A_BLOCK = re.compile(r"^(\(?\w{1,9}(?=[.)](?: |$))|(?=[-+=:%(]))")


class Markdown(Web):
    template = "markdown/document.md.j2"
    body_template = "markdown/body.md.j2"
    flavour = "jupyter"

    def fill(self, template: str, **variables: Any) -> str:
        return super().fill(template, flavour=self.flavour, **variables).strip("\n") + "\n"

    def escape(self, text: str) -> str:
        return "".join(_ESCAPES.get(c, c) for c in printable(text))

    def emphasise(self, escaped: str) -> str:
        return f"*{escaped.strip()}*"

    def mathematics(self, pieces: Pieces) -> str:
        return f"${joined(pieces).text.strip()}$"

    def paragraph(self, sentences: Sequence[Inline]) -> str:
        return _STARTS_A_BLOCK.sub(r"\1\\", super().paragraph(sentences))


class GitHub(Markdown):
    flavour = "github"

    def mathematics(self, pieces: Pieces) -> str:
        return f"$`{joined(pieces).text.strip()}`$"


class MyST(Markdown):
    flavour = "myst"


class Quarto(Markdown):
    flavour = "quarto"
