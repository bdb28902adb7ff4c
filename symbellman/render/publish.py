"""Word, and PDF with no TeX: Markdown through pandoc, from the `publish` extra."""

from __future__ import annotations

import os
import re
import subprocess
import tempfile
from pathlib import Path

from symbellman.errors import InputError
from symbellman.files import PathLike
from symbellman.render.blocks import Figure
from symbellman.render.extras import publishing_library
from symbellman.render.layout import View
from symbellman.render.markdown import Markdown
from symbellman.render.pdf import REPRODUCIBLE
from symbellman.render.templates import blaming, environment
from symbellman.render.web import data_address
from symbellman.syntax.latex_web import PandocPrinter, WordPrinter

_LEADS_IN = re.compile(r"(?<=\n\n)[A-Z].*:(?=\n\n)")
_DOTS = 300
_PNG_WIDTH = slice(16, 20)
_READER = "commonmark+pipe_tables+tex_math_dollars+implicit_figures+attributes"


def _pandoc(markdown: str, purpose: str, *options: str, folder: str | None = None) -> bytes:
    program = publishing_library("pypandoc", purpose).get_pandoc_path()
    done = subprocess.run(
        [program, f"--from={_READER}", *options, "-o-"],
        input=markdown.encode(),
        capture_output=True,
        cwd=folder,
        env=os.environ | REPRODUCIBLE,
    )
    problem = done.stderr.decode(errors="replace")
    if done.returncode or "Could not convert TeX math" in problem:
        raise InputError(f"pandoc stopped: {problem[:300]}")
    return done.stdout


def word_file(markdown: str) -> bytes:
    """A .docx with native equations, from what the format `word` renders."""
    return _pandoc(markdown, "a Word file", "--to=docx")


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
        from symbellman.render.figures.export import png

        image = png(figure.picture.svg(self.notation), _DOTS)
        # Pandoc takes an image with no stated resolution for 72 dots an inch.
        inches = int.from_bytes(image[_PNG_WIDTH], "big") / _DOTS
        return {"address": data_address("png", image), "inches": f"{inches:.2f}"}


class Typst(Markdown):
    flavour = "pandoc"
    dialect = PandocPrinter
    default_width = 38
    widest_table = 42


def typst_pdf(markdown: str, templates: PathLike | None = None) -> bytes:
    """A PDF from what the format `typst` renders."""
    purpose = "a PDF with no TeX"
    typst = publishing_library("typst", purpose)
    with tempfile.TemporaryDirectory() as folder:
        options = ("--to=typst", "--wrap=none", "--extract-media=.")
        body = _pandoc(markdown, purpose, *options, folder=folder).decode()
        with blaming(templates):
            frame = environment(templates).get_template("typst/document.typ.j2")
            text = frame.render(body=_LEADS_IN.sub(r"#block(sticky: true)[\g<0>]", body))
        source = Path(folder) / "document.typ"
        source.write_text(text, encoding="utf-8")
        try:
            return bytes(typst.compile(str(source), root=folder))
        except typst.TypstError as error:
            raise InputError(f"typst stopped: {error}") from None
