"""The LaTeX that MathJax, KaTeX, pandoc and math-core all read alike.

They disagree about escapes inside \\text, so special characters are set outside it. Commands that
are a backslash and a punctuation mark are avoided, since Markdown would take the backslash away.
"""

from __future__ import annotations

import re
import unicodedata

from symbellman.syntax.latex import LatexPrinter, text_width
from symbellman.syntax.printer import Piece

_OUTSIDE_TEXT = {c: "\\" + c for c in "#$%&_"} | {
    "{": r"{\lbrace}",
    "}": r"{\rbrace}",
    "[": r"{\lbrack}",
    "]": r"{\rbrack}",
    "\\": r"{\backslash}",
    "<": r"{\lt}",
    ">": r"{\gt}",
    "|": r"{\vert}",
    "*": r"{\ast}",
    "~": r"{\sim}",
    "^": r"\text{ˆ}",
    "`": r"\text{ˋ}",
}
_RUNS = re.compile("([" + re.escape("".join(_OUTSIDE_TEXT)) + "])")
_SIGNS = {"<": r" \lt ", ">": r" \gt ", ",": ", ", ";": "; "}


class WebPrinter(LatexPrinter):
    roomy_row_end = r" \\ "
    thin_space = r"\hspace{0.17em}"
    braces = (r"\lbrace ", r"\rbrace ")
    star = r"\ast"

    def text(self, text: str, font: str = "text") -> Piece:
        clean = "".join(c if c.isprintable() else " " for c in unicodedata.normalize("NFC", text))
        runs = [_OUTSIDE_TEXT.get(run) or f"\\{font}{{{run}}}" for run in _RUNS.split(clean) if run]
        return Piece(runs[0] if len(runs) == 1 else "{" + "".join(runs) + "}", text_width(text))

    def sign(self, text: str) -> Piece:
        piece = super().sign(text)
        return piece._replace(text=_SIGNS.get(text, piece.text))

    def operator(self, words: list[str], limits: bool = False) -> str:
        # GitHub refuses \operatorname.
        name = self.thin_space.join(rf"\mathrm{{{word}}}" for word in words)
        return rf"\mathop{{{name}}}" + r"\limits" * limits
