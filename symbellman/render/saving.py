"""Writing a document to a file, through an engine if the format needs one."""

from __future__ import annotations

import re
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from symbellman.errors import InputError
from symbellman.files import PathLike, write_file
from symbellman.render.blocks import Figure
from symbellman.render.prose import Prose
from symbellman.render.suffixes import format_for
from symbellman.render.templates import make_folder
from symbellman.syntax.notation import Notation

if TYPE_CHECKING:
    from symbellman.render.document import Document

# TeX would show these letters as codes, and the font that comes with Typst has them.
_GREEK_OR_CYRILLIC = re.compile(r"\\sbchar\{0(3[7-9A-F]|4)")


def save(document: Document, path: PathLike, format: str | None, **settings: Any) -> None:
    chosen, suffix = format_for(path, format), Path(path).suffix.lower()
    if suffix == ".pdf":
        write_file(path, _pdf(document, format, settings))
    elif suffix == ".docx":
        from symbellman.render.publish import word_file

        write_file(path, word_file(document.render(chosen, **settings)))
    elif suffix in (".md", ".qmd"):
        _markdown(document, Path(path), chosen, settings)
    else:
        write_file(path, document.render(chosen, **settings))


def _pdf(document: Document, format: str | None, settings: dict[str, Any]) -> bytes:
    from symbellman.render import pdf

    if settings.get("fragment"):
        raise InputError("a fragment cannot be compiled alone. Write it to a .tex file.")
    if format is None and not pdf.tex_engine():
        if not find_spec("typst"):
            from symbellman.render.publish import INSTALL_EXTRA

            raise pdf.no_engine(f" Or do without TeX. {INSTALL_EXTRA}")
        format = "typst"
    source = document.render(format or "latex", **settings)
    usual = format is None and not settings.get("templates")
    if usual and _GREEK_OR_CYRILLIC.search(source) and find_spec("typst"):
        return _pdf(document, "typst", settings)
    if format != "typst":
        return pdf.compile_latex(source)
    from symbellman.render.publish import typst_pdf

    return typst_pdf(source, settings.get("templates"))


def _markdown(document: Document, path: Path, format: str, settings: dict[str, Any]) -> None:
    """Figures go in a folder beside the file, since GitHub shows no embedded image."""
    folder = path.with_name(f"{path.stem}-figures")
    drawings: dict[str, str] = {}

    def image(figure: Figure, notation: Notation) -> str:
        name = f"{len(drawings) + 1}-{quote(figure.name, safe='')}.svg"
        drawings[name] = figure.picture.svg(notation, Prose(settings.get("templates")))
        return quote(f"{folder.name}/{name}")

    source = document.render(format, **{"image": image, **settings})
    if drawings:
        make_folder(folder)
    for name, drawing in drawings.items():
        write_file(folder / name, drawing)
    write_file(path, source)
