"""What the question banks share: their draws, their images and their XML."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from hashlib import sha256
from typing import TypeVar
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from symbellman.exams.papers.content import notation_for
from symbellman.exams.papers.pen import Pen, writing
from symbellman.exams.variants.parallel import for_each
from symbellman.exams.variants.supply import Posed, Variant
from symbellman.files import PathLike
from symbellman.render.blocks import Figure
from symbellman.syntax.notation import Notation

T = TypeVar("T")
Images = dict[str, bytes]
"""PNG files by name."""


def for_each_draw(
    variants: Sequence[Variant],
    make: Callable[[Posed, str, Pen, Images], T],
    image_folder: str,
    templates: PathLike | None,
) -> list[T]:
    """What `make` gives for each different draw, with the id of the first variant that has it."""
    first: dict[int, tuple[Posed, str]] = {}
    for index in range(len(variants[0].questions)):
        for variant in variants:
            first.setdefault(
                id(variant.questions[index].drawn), (variant.questions[index], variant.id)
            )
    draws = list(first.values())

    def job(index: int) -> T:
        posed, variant = draws[index]
        images: Images = {}

        def address(figure: Figure, notation: Notation) -> str:
            from symbellman.render.figures.export import png

            drawing = figure.picture.svg(notation)
            name = f"{sha256(drawing.encode()).hexdigest()[:16]}.png"
            if name not in images:
                images[name] = png(drawing, dpi=120)
            return f"{image_folder}/{name}"

        with writing("mathjax", notation_for(posed), templates=templates, image=address) as pen:
            return make(posed, variant, pen, images)

    return for_each(job, len(draws), "Writing the question bank")


def child(parent: Element, path: str, text: str | None = None, /, **attributes: str) -> Element:
    """Add the nested elements of a path such as `name/text`, and return the innermost."""
    for tag in path.split("/"):
        parent = SubElement(parent, tag)
    parent.attrib.update(attributes)
    if text is not None:
        # XML cannot hold control characters, even escaped.
        parent.text = "".join(c if c.isprintable() or c == "\n" else " " for c in text)
    return parent


def xml_text(root: Element) -> str:
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, "unicode")}\n'
