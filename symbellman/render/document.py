"""A document, which cannot exist unless every step in it has been proved."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from symbellman.errors import InputError, suggestion
from symbellman.files import PathLike, write_file
from symbellman.render.blocks import Inline, Section, steps_in
from symbellman.render.latex import Latex
from symbellman.render.layout import Format, Settings
from symbellman.render.templates import blaming
from symbellman.render.text import Terminal, Text
from symbellman.steps.records import Step
from symbellman.steps.verifier import verify
from symbellman.syntax.notation import Notation

FORMATS: dict[str, type[Format]] = {"latex": Latex, "text": Text, "terminal": Terminal}
SUFFIXES = {".tex": "latex", ".pdf": "latex", ".txt": "text"}


def format_for(path: PathLike) -> str:
    suffix = Path(path).suffix.lower()
    if suffix not in SUFFIXES:
        raise InputError(f"{path}: the file's ending must be one of {', '.join(SUFFIXES)}.")
    return SUFFIXES[suffix]


class Document:
    def __init__(
        self, title: Inline, sections: Sequence[Section], notation: Notation, detail: str = "normal"
    ) -> None:
        self.title, self.sections = title, tuple(sections)
        self.notation, self.detail = notation, detail
        self.steps: tuple[Step, ...] = tuple(dict.fromkeys(steps_in([title, self.sections])))
        """Every step that is shown, in order."""
        verify(self.steps)

    def render(self, format: str = "text", **settings: Any) -> str:
        """The document as a string. The keywords are the fields of `Settings`."""
        if format not in FORMATS:
            raise InputError(f"there is no format '{format}'. {suggestion(format, FORMATS)}")
        chosen = Settings(**settings)
        with blaming(chosen.templates):
            layout = FORMATS[format](self.notation, self.detail, chosen)
            return layout.render(self.title, self.sections)

    def save(self, path: PathLike, **settings: Any) -> None:
        """Write the format that the file's ending names. A failure leaves an old file as it was."""
        source = self.render(format_for(path), **settings)
        if Path(path).suffix.lower() != ".pdf":
            write_file(path, source)
            return
        if settings.get("fragment"):
            raise InputError("a fragment cannot be compiled alone. Write it to a .tex file.")
        from symbellman.render.pdf import compile_latex

        write_file(path, compile_latex(source))

    def __str__(self) -> str:
        return self.render()
