"""The formats by name. Each is imported only when it is used."""

from __future__ import annotations

from collections.abc import Iterable
from importlib import import_module
from typing import Any

from symbellman.errors import InputError, suggestion
from symbellman.render.blocks import Block, Inline, Section, steps_in
from symbellman.render.layout import Format, Settings
from symbellman.render.templates import blaming
from symbellman.steps.verifier import verify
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
    "word": "publish.Word",
    "typst": "publish.Typst",
}
_ENDINGS = {"tex": "latex", "md": "markdown", "qmd": "quarto", "txt": "text"}


def layout_for(format: str, notation: Notation, detail: str, settings: Settings) -> Format:
    format = _ENDINGS.get(format, format)
    if format not in FORMATS:
        raise InputError(f"there is no format '{format}'. {suggestion(format, FORMATS)}")
    module, _, name = FORMATS[format].partition(".")
    kind: type[Format] = getattr(import_module(f"symbellman.render.{module}"), name)
    return kind(notation, detail, settings)


class Writer:
    """Proves and renders parts, for a document whose frame is made elsewhere, such as an exam.

    The keywords are the fields of `Settings`.
    """

    def __init__(
        self, format: str, notation: Notation, detail: str = "normal", **settings: Any
    ) -> None:
        self.layout = layout_for(format, notation, detail, Settings(**settings))

    def body(self, parts: Iterable[Block | Section]) -> str:
        sections = [p if isinstance(p, Section) else Section("", None, [p]) for p in parts]
        verify(steps_in(sections))
        with blaming(self.layout.settings.templates):
            views = self.layout.sections(sections)
            body = self.layout.fill(self.layout.body_template, title="", sections=views)
        return body.strip("\n")

    def inline(self, item: Inline) -> str:
        verify(steps_in(item))
        with blaming(self.layout.settings.templates):
            return self.layout.heading(item)
