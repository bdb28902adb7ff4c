"""The formats by name. Each is imported only when it is used."""

from __future__ import annotations

from importlib import import_module

from symbellman.errors import check_known
from symbellman.render.layout import Format, Settings
from symbellman.syntax.notation import Notation

FORMATS = {
    "text": "text.Text",
    "terminal": "text.Terminal",
    "latex": "latex.Latex",
    "beamer": "beamer.Beamer",
    "macros": "macros.Macros",
    "markdown": "markdown.Markdown",
    "github": "markdown.GitHub",
    "myst": "markdown.MyST",
    "quarto": "markdown.Quarto",
    "html": "html.Html",
    "mathjax": "html.MathJaxHtml",
    "word": "pandoc.Word",
    "typst": "pandoc.Typst",
}
_ENDINGS = {"tex": "latex", "md": "markdown", "qmd": "quarto", "txt": "text"}


def layout_for(format: str, notation: Notation, detail: str, settings: Settings) -> Format:
    format = _ENDINGS.get(format, format)
    check_known("format", format, FORMATS)
    module, _, name = FORMATS[format].partition(".")
    kind: type[Format] = getattr(import_module(f"{__name__}.{module}"), name)
    return kind(notation, detail, settings)
